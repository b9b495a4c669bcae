"""The CSV tables beside the ``.nc`` files. A folder's recordings share each table."""

import codecs
import csv
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pandas as pd
from filelock import FileLock

from vtlib.analysis.dictionary import columns_of, data_dictionary
from vtlib.analysis.labelling import tokens_of
from vtlib.articulation.tables import frame_table, profile_table, token_table
from vtlib.io.atomic import replacing
from vtlib.io.netcdf import open_results
from vtlib.io.spreadsheet import as_text, csv_of
from vtlib.schema import InputError

PROFILE_FRAMES = 512


def write_tables(results: Sequence[Path], *, profiles: bool = False) -> list[Path]:
    """Replace the rows of these ``.nc`` files in their folder's tables, and keep all others.

    A ``profiles.csv`` that is already there is updated too, so that it never goes stale.
    """
    folder, results = results[0].parent, list(dict.fromkeys(results))
    stems = [path.stem for path in results]
    # A spreadsheet that saves the table again turns 001 into 1.
    numbers = [str(int(stem)) for stem in stems if stem.isdecimal()]
    stems += [number for number in numbers if not (folder / f"{number}.nc").exists()]
    names = {name.encode() for name in as_text(pd.Series(stems))}
    # Jobs on a cluster may share one folder.
    with FileLock(folder / ".tables.lock"):
        refuse_foreign_tables(folder, profiles=profiles)
        paths = [folder / f"{table}.csv" for table in _tables(folder, profiles)]
        for path in paths:
            with replacing(path) as temporary, temporary.open("wb") as file:
                file.write(_header(path.stem) + b"\n")
                file.writelines(_other_rows(path, names))
                for result in results:
                    for rows in _rows(path.stem, result):
                        rows = rows.assign(recording=result.stem)[list(columns_of(path.stem))]
                        file.write(csv_of(rows, header=False))
        with replacing(folder / "dictionary.csv") as temporary:
            temporary.write_bytes(csv_of(data_dictionary()))
    return [*paths, folder / "dictionary.csv"]


def refuse_foreign_tables(folder: Path, *, profiles: bool) -> None:
    """A file with a table's name and other columns is the user's, and must not be replaced."""
    for table in [*_tables(folder, profiles), "dictionary"]:
        if (path := folder / f"{table}.csv").exists() and not _is_ours(path):
            raise InputError(
                f"{path} exists, and its header is not the one that vtlib writes. "
                "Rename it, or choose another --out."
            )


def _tables(folder: Path, profiles: bool) -> list[str]:
    earlier = folder / "profiles.csv"
    return ["frames", "tokens"] + ["profiles"] * (
        profiles or (earlier.exists() and _is_ours(earlier))
    )


def _header(table: str) -> bytes:
    return ",".join(data_dictionary() if table == "dictionary" else columns_of(table)).encode()


def _is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        # As Excel or R saves it again, too.
        line = file.readline(10_000).removeprefix(codecs.BOM_UTF8).replace(b'"', b"")
        return line.rstrip() == _header(path.stem)


def _other_rows(path: Path, names: set[bytes]) -> Iterator[bytes]:
    if not path.exists():
        return
    with path.open("rb") as file:
        next(file)
        for line in file:
            if _recording_of(line) not in names:
                yield line.rstrip(b"\r\n") + b"\n"


def _recording_of(line: bytes) -> bytes:
    if line.startswith(b'"'):
        return next(csv.reader([line.decode(errors="replace")]))[0].encode()
    return line.partition(b",")[0]


def _rows(table: str, path: Path) -> Iterable[pd.DataFrame]:
    with open_results(path) as result:
        tokens = tokens_of(result)
        if table == "tokens":
            if len(tokens):
                yield token_table(result, tokens)
        elif table == "frames":
            yield frame_table(result, tokens)
        else:
            frames = frame_table(result, tokens)
            for first in range(0, len(frames), PROFILE_FRAMES):
                part = slice(first, first + PROFILE_FRAMES)
                yield profile_table(result.isel(time=part), frames[part])
