"""Excel and OpenDocument workbooks, with each cell as the text that a CSV file would hold."""

import datetime
import zipfile
from pathlib import Path

import pandas as pd

from vtlib.schema import InputError

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
MAX_UNPACKED_MB = 200


def sheets_of(path: Path) -> dict[str, list[list[str]]]:
    """The rows of each visible sheet, from its first row on."""
    from python_calamine import CalamineError, SheetVisibleEnum

    try:
        _check_size(path)
        with pd.ExcelFile(path, engine="calamine") as book:
            listed = book.book.sheets_metadata
            hidden = {sheet.name for sheet in listed if sheet.visible != SheetVisibleEnum.Visible}
            return {name: _rows(book, name) for name in book.sheet_names if name not in hidden}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path} cannot be read as a workbook ({error}). Save it again, without a password."
        ) from error


def _check_size(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_MB * 1e6:
                raise InputError(f"{path} unpacks to over {MAX_UNPACKED_MB} MB. Save it as CSV.")


def _rows(book: pd.ExcelFile, sheet: str) -> list[list[str]]:
    cells = book.parse(sheet, header=None, dtype=object, na_filter=False).to_numpy(copy=True)
    # A cell that is merged down a column, such as a speaker's name, holds for all of its rows.
    for (top, left), (bottom, _) in book.book.get_sheet_by_name(sheet).merged_cell_ranges or ():
        if top < cells.shape[0] and left < cells.shape[1]:
            cells[top : bottom + 1, left] = cells[top, left]
    return [[_text(cell) for cell in row] for row in cells]


def _text(cell: object) -> str:
    match cell:
        case bool():
            return str(cell).upper()
        case float():
            return f"{cell:.15g}"  # as a spreadsheet shows it
        case datetime.timedelta():
            return str(cell.total_seconds())
        case datetime.datetime():
            return cell.isoformat(" ").removesuffix(" 00:00:00")
    return str(cell)
