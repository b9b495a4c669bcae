"""Tables read as people and spreadsheets save them, and written safely for spreadsheets."""

import csv
import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from vtlib.io import workbook
from vtlib.schema import InputError

SUFFIXES = (".csv", ".tsv", *workbook.SUFFIXES)
DELIMITERS = ",;\t|"
MAX_TITLE_ROWS = 20
MAX_CELL_LINES = 100
_SECONDS = re.compile(r"(?:(?:(\d+):)?(\d+):|([-+]))?((?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?) ?s?")
_UNIT = re.compile(r"[(\[]?(-|s|sec|seconds|mm|px|fps|hz|frames?(/s)?|)[)\]]?", re.IGNORECASE)
_FAILED_FORMULA = re.compile(r"#(N/A|NAME\?|(DIV/0|NULL|NUM|REF|VALUE|SPILL|CALC)!)")

Record = tuple[int, list[str]]
"""The number of a row's first line, and its cells."""


class NoHeaderError(InputError):
    """No row names the required columns, so the file may be a table of something else."""


class Layout(NamedTuple):
    """What a kind of table holds."""

    columns: Mapping[str, Sequence[str]]
    """The headings that each column may have, as from `plain_heading`."""
    required: Sequence[str]
    is_row: Callable[[dict[str, str]], bool]
    """Whether these cells could be a row. A quote that would swallow a row is a stray one."""
    telling: Sequence[str] = ()
    """A table with one of these columns is of this kind, even if its header is at fault."""

    def names(self, header: Sequence[str]) -> list[str]:
        """The column of each heading; empty for an unknown one."""
        known = {heading: name for name, headings in self.columns.items() for heading in headings}
        return [known.get(plain_heading(heading), "") for heading in header]


def plain_heading(heading: str) -> str:
    """In lower case, with spaces for punctuation: "Start_time (s)" is "start time s"."""
    return re.sub(r"[\W_]+", " ", heading.lower()).strip()


def read_text(path: Path) -> str:
    """UTF-8, or the UTF-16 of Praat and Excel. `cells_of` refuses a byte that is neither."""
    data = path.read_bytes()
    return data.decode(json.detect_encoding(data), "replace")


def read_lines(path: Path) -> list[str]:
    return re.split(r"\r\n?|\n", read_text(path))


def read_table(path: Path, layout: Layout) -> pd.DataFrame:
    """The cells of the known columns, as text, indexed by their line in the file.

    The header is the first row with the required columns, which also settles the delimiter or
    the sheet. The table's ``attrs["header"]`` has all of its headings as written.
    """
    if path.suffix.lower() in workbook.SUFFIXES:
        sheets = workbook.sheets_of(path)
        heads = {name: list(enumerate(rows[:MAX_TITLE_ROWS], 1)) for name, rows in sheets.items()}
        headers = _headers(path, heads, layout)
        if len(headers) > 1:
            raise InputError(
                f"{path} has such a table on more than one sheet: {', '.join(headers)}. "
                "Save the sheet that you mean as a file of its own."
            )
        ((sheet, (line, header)),) = headers.items()
        records: Iterable[Record] = enumerate(sheets[sheet][line:], line + 1)
    else:
        lines = read_lines(path)
        top = [line[:10_000] for line in lines[:MAX_TITLE_ROWS]]
        headers = _headers(path, {d: _head(top, d, layout) for d in DELIMITERS}, layout)
        delimiter, (line, header) = min(headers.items(), key=lambda item: item[1][0])
        records = _body(path, lines, line, header, delimiter, layout)
    table = cells_of(path, records, layout.names(header))
    if len(table) and all(map(_UNIT.fullmatch, table.iloc[0])) and table.index[0] == line + 1:
        table = table.iloc[1:]  # a row of units below the header
    table.attrs["header"] = header
    return table


def cells_of(path: Path, records: Iterable[Record], names: Sequence[str]) -> pd.DataFrame:
    """The rows that are not empty. A column whose name is empty is left out."""
    kept = [name for name in names if name]
    if repeated := [name for name in kept if kept.count(name) > 1]:
        raise InputError(f"{path} has more than one column for {repeated[0]}. Keep one.")
    rows = {}
    for line, cells in records:
        padded = [*cells, *[""] * len(names)]
        named = [cell.strip() for name, cell in zip(names, padded, strict=False) if name]
        if "\ufffd" in "".join(named):
            raise InputError(f"{path}, line {line}, is not UTF-8 text. Save it as CSV UTF-8.")
        if failed := [cell for cell in named if _FAILED_FORMULA.fullmatch(cell)]:
            raise InputError(f"{path}, line {line}, holds the error {failed[0]}. Retype that cell.")
        if any(named):
            rows[line] = named
    return pd.DataFrame(list(rows.values()), list(rows), kept, dtype="str")


def _headers(path: Path, heads: Mapping[str, list[Record]], layout: Layout) -> dict[str, Record]:
    """The header among each of these sets of first rows, where there is one."""
    headers: dict[str, Record] = {}
    seen: set[str] = set()
    for key, records in heads.items():
        for line, cells in records:
            names = set(layout.names(cells))
            seen |= names
            if names >= set(layout.required):
                headers.setdefault(key, (line, cells))
    if not headers:
        error = InputError if seen & set(layout.telling) else NoHeaderError
        wanted = " and ".join(layout.required)
        raise error(f"{path} has no header row with the columns {wanted}. Add or rename them.")
    return headers


def _head(lines: Sequence[str], delimiter: str, layout: Layout) -> list[Record]:
    """The first rows. A stray quote in a title must not swallow the header."""

    def is_header(cells: list[str]) -> bool:
        return set(layout.names(cells)) >= set(layout.required)

    return [(line, cells) for line, cells, _ in _records(lines, 0, delimiter, is_header)]


def _body(
    path: Path,
    lines: list[str],
    header_line: int,
    header: list[str],
    delimiter: str,
    layout: Layout,
) -> Iterator[Record]:
    names = layout.names(header)

    def is_row(cells: list[str]) -> bool:
        return layout.is_row({n: c.strip() for n, c in zip(names, cells, strict=False)})

    # Praat and tab-separated files leave a quote as it is, and SAMPA marks stress with one.
    is_literal = delimiter == "\t" or "tmin" in header
    first = header_line + "".join(header).count("\n")
    for line, cells, is_regular in _records(lines, first, delimiter, is_row):
        named = (cell for name, cell in zip(names, cells, strict=False) if name)
        if not (is_regular or is_literal) and any(re.fullmatch('"[^"]*', cell) for cell in named):
            raise InputError(
                f"{path}, line {line}, opens a quote and does not close it. Check its quotes."
            )
        if any(cell.strip() for cell in cells[len(names) :]):
            raise InputError(
                f"{path}, line {line}, has more cells than there are columns. "
                f"Quote any value that holds a {delimiter!r}."
            )
        yield line, cells


def _records(
    lines: Sequence[str], first: int, delimiter: str, is_row: Callable[[list[str]], bool]
) -> Iterator[tuple[int, list[str], bool]]:
    """Each row's line and cells, and whether its quotes follow the rules of CSV."""
    at = first
    while at < len(lines):
        ahead = (line + "\n" for line in lines[at : at + MAX_CELL_LINES])
        reader = csv.reader(ahead, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            cells = next(reader)
            swallowed = lines[at + 1 : at + reader.line_num]
            is_regular = not any(is_row(_split(line, delimiter)) for line in swallowed)
        except csv.Error:
            is_regular = False
        yield at + 1, cells if is_regular else _split(lines[at], delimiter), is_regular
        at += reader.line_num if is_regular else 1


def _split(line: str, delimiter: str) -> list[str]:
    """The cells of one line. A quote that does not enclose a whole cell is only a character."""
    cells = re.findall(
        rf' *(?:"((?:[^"]|"")*)" *|([^{delimiter}]*))[{delimiter}]', line + delimiter
    )
    return [quoted.replace('""', '"') or bare for quoted, bare in cells]


def match_seconds(cell: str) -> re.Match[str] | None:
    return _SECONDS.fullmatch(unicodedata.normalize("NFKC", cell).lower().replace("−", "-"))


def seconds_of(path: Path, cells: pd.Series) -> list[float]:
    """Times such as 61.5, 61,5, 1:01.5 or 0:01:01.5."""
    seconds = []
    for line, cell in cells.items():
        if not (match := match_seconds(cell)):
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
    """On one line, with an apostrophe before whatever a spreadsheet would run as a formula.

    Such a text that starts with apostrophes of its own gets one more, so that it can be undone.
    """
    texts = pd.Series(cells.unique()).astype("str")
    safe = texts.str.replace(r"[\r\n]", " ", regex=True)
    safe = safe.str.replace(r"^('*\s*[-+=@].)", r"'\1", regex=True)
    return cells.map(dict(zip(texts, safe, strict=True)))


def unescaped(text: str) -> str:
    """Undo the apostrophe of `as_text`."""
    return re.sub(r"^'(?='*\s*[-+=@].)", "", text)
