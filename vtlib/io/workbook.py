"""Excel and OpenDocument workbooks, with each cell as the text that a CSV file would hold."""

import datetime
import re
import zipfile
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from vtlib.schema import InputError

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
MAX_UNPACKED_MB = 200
MAX_CELLS = 20_000_000


def sheets_of(path: Path) -> dict[str, list[list[str]]]:
    """The rows of each visible sheet, from its first row on."""
    try:
        if zipfile.is_zipfile(path):
            _check_size(path)
        # Pandas' own reader of this library turns a cell's error, such as #REF!, into a blank.
        with CalamineWorkbook.from_path(path) as book:
            shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            merges = path.suffix.lower() != ".ods"  # the library cannot tell them in that format
            return {n: _rows(book, n, merges=merges) for n in shown}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path} cannot be read as a workbook ({error}). Save it again, without a password."
        ) from error


def _check_size(path: Path) -> None:
    """A sheet takes memory for every cell up to its furthest one, however small the file is."""
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_MB * 1e6:
            raise InputError(f"{path} unpacks to over {MAX_UNPACKED_MB} MB. Save it as CSV.")
        for part in archive.namelist():
            filled = re.findall(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^/>]*>', archive.read(part))
            width = max(map(_column_number, {column for column, _ in filled}), default=0)
            if width * max((int(row) for _, row in filled), default=0) > MAX_CELLS:
                raise InputError(f"{path} spans over {MAX_CELLS:,} cells. Clear the distant ones.")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**n for n, letter in enumerate(reversed(letters)))


def _rows(book: CalamineWorkbook, name: str, *, merges: bool) -> list[list[str]]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
    cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [[_text(cell) for cell in row] for row in cells]
    # A cell that is merged down a column, such as a speaker's name, holds for all of its rows.
    for (top, left), (bottom, _) in (merges and sheet.merged_cell_ranges) or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _text(cell: object) -> str:
    match cell:
        case bool():
            return str(cell).upper()
        case CellError():
            return cell.value
        case float():
            return f"{cell:.15g}"  # as a spreadsheet shows it
        case datetime.timedelta():
            return str(cell.total_seconds())
        case datetime.datetime():
            return cell.isoformat(" ").removesuffix(" 00:00:00")
    return str(cell)
