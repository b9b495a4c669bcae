"""The CSV tables beside the ``.nc`` files. A folder's recordings share each table."""

import codecs
import csv
import io
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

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


def write_tables(results: Iterable[Path], folder: Path, *, profiles: bool = False) -> bool:
    """Replace the rows of these ``.nc`` files in `folder`'s tables, and keep all others.

    A ``profiles.csv`` that is already there is updated too, so that it never goes stale. Rows are
    made as `results` come. With none, nothing is written, and the answer is false.
    """
    tables, stems = _tables(folder, profiles), []
    with ExitStack() as stack:
        fresh: dict[str, IO[bytes]] = {}
        for result in results:
            fresh = fresh or {t: stack.enter_context(TemporaryFile(dir=folder)) for t in tables}
            stems.append(result.relative_to(folder).as_posix().removesuffix(".nc"))
            for table, rows in _rows(tables, result):
                rows = rows.assign(recording=stems[-1])[list(columns_of(table))]
                fresh[table].write(csv_of(rows, header=False))
        if stems:
            _merge(fresh, stems, folder, profiles)
    return bool(stems)


def drop_rows(stems: list[str], folder: Path) -> None:
    _merge({table: io.BytesIO() for table in _tables(folder, False)}, stems, folder, False)


def _merge(fresh: dict[str, IO[bytes]], stems: list[str], folder: Path, profiles: bool) -> None:
    # A spreadsheet that saves the table again turns 001 into 1.
    numbers = [str(int(stem)) for stem in stems if stem.isdecimal()]
    stems = stems + [number for number in numbers if not (folder / f"{number}.nc").exists()]
    names = {name.encode() for name in as_text(pd.Series(stems))}
    # Jobs on a cluster may share one folder.
    with FileLock(folder / ".tables.lock"):
        refuse_foreign_tables(folder, profiles=profiles)
        for table, rows in fresh.items():
            with (
                replacing(path := folder / f"{table}.csv") as temporary,
                temporary.open("wb") as file,
            ):
                file.write(_header(table) + b"\n")
                file.writelines(_other_rows(path, names))
                rows.seek(0)
                shutil.copyfileobj(rows, file)
        with replacing(folder / "dictionary.csv") as temporary:
            temporary.write_bytes(csv_of(data_dictionary()))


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


def _rows(tables: list[str], path: Path) -> Iterator[tuple[str, pd.DataFrame]]:
    with open_results(path) as result:
        who = {name: result.attrs.get(name, "") for name in ("speaker", "visit")}
        tokens = tokens_of(result)
        frames = frame_table(result, tokens)
        yield "frames", frames.assign(**who)
        if len(tokens):
            yield "tokens", token_table(result, tokens).assign(**who)
        for first in range(0, len(frames) * ("profiles" in tables), PROFILE_FRAMES):
            part = slice(first, first + PROFILE_FRAMES)
            yield "profiles", profile_table(result.isel(time=part), frames[part]).assign(**who)
