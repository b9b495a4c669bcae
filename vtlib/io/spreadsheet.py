"""Tables read as people and spreadsheets save them, and written safely for spreadsheets."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from vtlib.schema import InputError

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", *WORKBOOKS)
DELIMITERS = ",;\t|"
MAX_TITLE_ROWS = 20
_SECONDS = re.compile(r"(?:(?:(\d+):)?(\d+):|([-+]))?((?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?) ?s?")


class NoHeaderError(InputError):
    """No row names the required columns, so the file may be a table of something else."""


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from error


def read_table(
    path: Path,
    columns: Mapping[str, Sequence[str]],
    *,
    required: Sequence[str],
    only_other: Sequence[str] | None = None,
) -> pd.DataFrame:
    """The cells of the `columns` that are present, as text, indexed by their line in the file.

    `columns` gives the headings that each may have. The header is the first row with the
    `required` ones, which also settles the delimiter. Other columns are left out, or are an error
    unless they are among `only_other`.
    """
    known = {heading: name for name, headings in columns.items() for heading in headings}
    lines = io.StringIO(read_text(path)).readlines()
    for number, line in enumerate(lines[:MAX_TITLE_ROWS]):
        for delimiter in DELIMITERS:
            header = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True))
            names = [known.get(re.sub(r"[\W_]+", " ", h.lower()).strip(), "") for h in header]
            if set(required) <= set(names):
                unknown = [h for h, n in zip(header, names, strict=True) if not n]
                unknown = [h for h in unknown if h.strip().lower() not in ("", *(only_other or ()))]
                if only_other is not None and unknown:
                    raise InputError(
                        f"{path} has the unknown column {unknown[0]!r}. Rename or remove it. "
                        f"The columns are: {', '.join(columns)}."
                    )
                return cells_of(path, lines[number + 1 :], names, delimiter, first_line=number + 2)
    wanted = " and ".join(required)
    raise NoHeaderError(f"{path} has no header row with the columns {wanted}. Add or rename them.")


def cells_of(
    path: Path, lines: Sequence[str], names: Sequence[str], delimiter: str, *, first_line: int
) -> pd.DataFrame:
    """The rows that are not empty. A column whose name is empty is left out."""
    kept = [name for name in names if name]
    if repeated := [name for name in kept if kept.count(name) > 1]:
        raise InputError(f"{path} has more than one column for {repeated[0]}. Keep one.")
    reader, rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), {}
    try:
        for row in reader:
            line, cells = first_line + reader.line_num - 1, [cell.strip() for cell in row]
            if any(cells[len(names) :]):
                raise InputError(
                    f"{path}, line {line}, has more cells than there are columns. "
                    f"Quote any value that holds a {delimiter!r}."
                )
            cells += [""] * len(names)
            named = [cell for name, cell in zip(names, cells, strict=False) if name]
            if any("\n" in cell for cell in named):
                raise InputError(
                    f"{path}, line {line}, ends a cell of several lines. Check its quotes."
                )
            if any(named):
                rows[line] = named
    except csv.Error as error:
        raise InputError(f"{path}, line {first_line + reader.line_num - 1}: {error}.") from error
    return pd.DataFrame(list(rows.values()), list(rows), kept, dtype="str")


def seconds_of(path: Path, cells: pd.Series) -> list[float]:
    """Times such as 61.5, 61,5, 1:01.5 or 0:01:01.5."""
    seconds = []
    for line, cell in cells.items():
        if not (match := _SECONDS.fullmatch(cell.lower().replace("−", "-"))):
            raise InputError(
                f"{path}, line {line}: {cells.name} is {cell[:40]!r}, which is not a time. "
                "Give seconds, such as 61.5 or 1:01.5."
            )
        hours, minutes, sign, rest = match.groups("")
        whole = 3600 * float(hours or 0) + 60 * float(minutes or 0)
        seconds.append(whole + float(sign + rest.replace(",", ".")))
    return seconds


def csv_of(table: pd.DataFrame, *, header: bool = True) -> bytes:
    """UTF-8, a line for each row. Times keep four decimals, and other numbers two."""
    text = {name: as_text(table[name]) for name in table.select_dtypes(["object", "str"])}
    decimals = {n: 4 if n.endswith("_s") and "per_s" not in n else 2 for n in table}
    rounded = table.assign(**text).round(decimals)
    return rounded.to_csv(index=False, header=header, lineterminator="\n").encode()


def as_text(cells: pd.Series) -> pd.Series:
    """On one line, with an apostrophe before whatever a spreadsheet would run as a formula."""
    texts = pd.Series(cells.unique()).astype("str")
    safe = texts.str.replace(r"[\r\n]", " ", regex=True)
    safe = safe.str.replace(r"^(\s*[-+=@].)", r"'\1", regex=True)
    return cells.map(dict(zip(texts, safe, strict=True)))
