"""Manifests: tables with a row for each of a user's files."""

import difflib
import logging
import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from vtlib.io import spreadsheet
from vtlib.schema import InputError

logger = logging.getLogger(__name__)

MAX_MB = 20
MAX_LISTED = 20
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)

# Every reader of manifests takes all of these, so that one table can serve them all.
COLUMNS: dict[str, type] = {
    **dict.fromkeys(("file", "labels", "audio", "tracing", "traced_on", "track", "masks"), Path),
    **dict.fromkeys(("speaker", "visit", "phone", "phrase", "phone_tier", "word_tier"), str),
    **dict.fromkeys(("pixel_mm", "preset", "axes", "variable", "units"), str),
    **dict.fromkeys(("fps", "audio_offset", "voxel_mm"), float),
    "traced_frame": int,
}
ACQUISITION = ("pixel_mm", "fps", "preset", "axes", "variable")

# What people write for the columns whose absence would change a result without an error.
_OTHER_NAMES = {
    "fps": r"fps|frames?(rate|per|sec)|^(rate|hz|framess)$",
    "pixel_mm": r"pixel|^(px|pix)(mm|size)?$|mm(per)?px|^(spatial|inplane)?resolution|^spacing",
    "voxel_mm": r"voxel",
    "audio_offset": r"offset|(audio|sound)(delay|lag|shift)",
    "audio": r"^(sound|wav)$",
    "labels": r"^textgrids?$",
}
_ORDINARY = {"phase", "task", "tasks", "present", "ages", "tract", "training"}  # not misspellings
_FILLERS = {"id", "name", "no", "nr", "number", "code", "file", "path"}

Row = dict[str, Any]


def read_manifest(path: str | Path, *, required: Sequence[str]) -> list[Row]:
    """The rows, with their ``line``, and the names of their ``empty`` cells, which are None.

    All problems are told at once.
    Paths count from the manifest's folder. No file may be listed twice.
    """
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"The manifest {path} does not exist.")
    if path.stat().st_size > MAX_MB * 1e6:
        raise InputError(f"{path} is over {MAX_MB} MB, which is too large for a manifest.")
    headings = {name: [name.replace("_", " ")] for name in COLUMNS}
    layout = spreadsheet.Layout(headings, required, lambda cells: _names_a_file(cells, path.parent))
    table = spreadsheet.read_table(path, layout)
    header = table.attrs.pop("header")
    other = [h for h, name in zip(header, layout.names(header), strict=True) if h and not name]
    _check_other_columns(path, other, absent=[name for name in COLUMNS if name not in table])
    rows, problems = [], []
    first_lines: dict[object, int] = {}
    for line, cells in table.iterrows():
        row: Row = {"line": line}
        for name, kind in COLUMNS.items():
            try:
                cell = cells.get(name, "")
                missing = cell == "NA" and name not in ("speaker", "phone")  # as R writes it
                row[name] = None if missing else _value(cell, kind, path.parent)
                if row[name] is None and name in required:
                    raise InputError("is empty")
            except InputError as error:
                problems.append(f"line {line}: {name} {error}.")
        key = row.get("file") and row["file"].resolve()
        if key is not None and first_lines.setdefault(key, line) != line:
            problems.append(f"line {line}: file repeats that of line {first_lines[key]}.")
        rows.append(row | {"empty": [name for name in table if row.get(name) is None]})
    refuse(path, [*problems, *_spelt_twice(rows, "speaker")])
    if not rows:
        raise InputError(f"{path} has a header, but no rows.")
    return rows


def refuse(path: str | Path, problems: Sequence[str]) -> None:
    """Raise one error for all of a manifest's `problems`, if it has any."""
    if problems:
        more = [f"and {len(problems) - MAX_LISTED} more."] if len(problems) > MAX_LISTED else []
        raise InputError("\n  ".join([f"{path} cannot be used:", *problems[:MAX_LISTED], *more]))


def _names_a_file(cells: dict[str, str], folder: Path) -> bool:
    cell = cells.get("file", "")
    # `os.path` says no to a name that is too long, where `Path` raises an error.
    is_there = bool(cell) and os.path.exists(folder / cell.replace("\\", "/"))  # noqa: PTH110
    return is_there or bool(re.search(r"\w\.[A-Za-z]\w{1,3}$", cell))


def _check_other_columns(path: Path, headings: Sequence[str], *, absent: Sequence[str]) -> None:
    """Other columns are the user's own, unless one looks like a column that is `absent`."""
    for heading in headings:
        if meant := _meant_by(heading, absent):
            raise InputError(
                f"{path} has the unknown column {heading!r}, which looks like {meant}. Rename it "
                f"to {meant}, or else to something unlike it, such as 'notes', to have it ignored."
            )
    if headings:
        logger.info("%s: ignoring the columns %s.", path, ", ".join(headings))


def _meant_by(heading: str, names: Sequence[str]) -> str | None:
    words = spreadsheet.plain_heading(re.sub(r"\(.*\)|\[.*\]", "", heading[:100])).split()
    whole, core = "".join(words), "".join(word for word in words if word not in _FILLERS)
    letters = {name.replace("_", ""): name for name in names}
    for spelling in sorted({whole, core} - _ORDINARY):
        swapped = [known for known in letters if sorted(known) == sorted(spelling)]
        if close := swapped or difflib.get_close_matches(spelling, letters, 1, 0.75):
            return letters[close[0]]
    renamed = (name for name, pattern in _OTHER_NAMES.items() if re.search(pattern, core))
    return next((name for name in renamed if name in names), None)


def _value(cell: str, kind: type, folder: Path) -> Any:
    if not cell:
        return None
    if re.search(r"[\0\n\x1b]", cell):
        raise InputError(f"is {cell[:40]!r}, which has a line break or a control character")
    if kind is int and re.fullmatch(r"\d{1,3}[.,]000", cell):
        raise InputError(f"is {cell!r}, which may be in thousands. Write it as plain digits")
    if kind in (float, int):
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
        number = float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else np.nan
        if not np.isfinite(number) or number != kind(number):
            raise InputError(f"is {cell[:40]!r}, which is not a {'whole ' * (kind is int)}number")
        return kind(number)
    if kind is Path:
        # macOS stores accents apart from their letters, and Windows has its own separator.
        spellings = cell, *(unicodedata.normalize(form, cell) for form in ("NFC", "NFD"))
        files = (folder / Path(text.replace("\\", "/")).expanduser() for text in spellings)
        if (file := next((file for file in files if file.exists()), None)) is None:
            raise InputError(f"{cell} does not exist, counting from {folder}")
        return Path(os.path.abspath(file))  # noqa: PTH100  # a link keeps its own name
    return unicodedata.normalize("NFC", cell)


def _spelt_twice(rows: list[Row], column: str) -> list[str]:
    """One person under two spellings would be on both sides of a split."""
    spellings: dict[str, set[str]] = {}
    for name in filter(None, (row.get(column) for row in rows)):
        spellings.setdefault(re.sub(r"\s|(?<!\d)0+(?=\d)", "", name.casefold()), set()).add(name)
    return [
        f"the {column}s {' and '.join(sorted(names))} look like one. Spell each in one way."
        for names in spellings.values()
        if len(names) > 1
    ]
