"""The CSV tables of a results folder, which are rebuilt from the results that it holds."""

import codecs
import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

from vtlib.articulation import tables
from vtlib.io.atomic import replacing
from vtlib.io.netcdf import open_results
from vtlib.io.recording import digest_of_files
from vtlib.io.spreadsheet import csv_of
from vtlib.io.versions import VERSIONS, check_version
from vtlib.pipeline.folder import set_aside
from vtlib.schema import InputError
from vtlib.study.results import Result

ROWS_AT_ONCE = 50_000
PROFILE_FRAMES = 512


def write_tables(
    results: Sequence[Result], folder: Path, made_from: str, *, profiles: bool
) -> list[str]:
    """Write the tables that are not yet `made_from` these results. Returns notes for the user.

    The dictionary holds two hashes for each table: of what it was made from, and of its content.
    """
    checksums, notes = _checksums(folder), []
    for table in tables_in(folder, profiles):
        path = folder / f"{table}.csv"
        source, _, content = checksums.get(path.name, "").partition("-")
        edited = path.exists() and (found := _digest(path)) != content
        if path.exists() and not edited and source == made_from[:12]:
            continue
        with replacing(path) as temporary:
            with temporary.open("wb") as file:
                file.write(_header(table) + b"\n")
                for parts in _batches(_parts(table, results)):
                    file.write(csv_of(tables.joined(table, parts), header=False))
            written = _digest(temporary)
            if edited and found != written:
                notes.append(set_aside(path, found, "The table may have been edited"))
        checksums[path.name] = f"{made_from[:12]}-{written}"
    dictionary = tables.data_dictionary().assign(format_version=VERSIONS["tables"])
    with replacing(folder / "dictionary.csv") as temporary:
        temporary.write_bytes(
            csv_of(dictionary.assign(checksum=dictionary["table"].map(checksums)))
        )
    return notes


def refuse_foreign_tables(folder: Path, *, profiles: bool) -> None:
    """A file with a table's name and other columns is the user's, and must not be replaced."""
    for row in _dictionary(folder):
        check_version(folder / "dictionary.csv", "tables", row.get("format_version"))
    for table in [*tables_in(folder, profiles), "dictionary"]:
        if (path := folder / f"{table}.csv").exists() and not is_ours(path):
            raise InputError(
                f"{path} exists, and its header is not the one that vtlib writes. "
                "Rename it, or choose another --out."
            )


def tables_in(folder: Path, profiles: bool) -> list[str]:
    """A ``profiles.csv`` that is there already is kept up to date."""
    return ["frames", "tokens"] + ["profiles"] * (profiles or is_ours(folder / "profiles.csv"))


def is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        # As Excel or R saves it again, too.
        line = file.readline(10_000).removeprefix(codecs.BOM_UTF8).replace(b'"', b"")
    return line.rstrip().removesuffix(b",format_version,checksum") == _header(path.stem)


def _header(table: str) -> bytes:
    columns = tables.data_dictionary() if table == "dictionary" else tables.joined(table, [])
    return ",".join(columns).encode()


def _dictionary(folder: Path) -> list[dict[str, str]]:
    if not (path := folder / "dictionary.csv").is_file():
        return []
    return list(csv.DictReader(path.read_text("utf-8-sig", "replace").splitlines()))


def _checksums(folder: Path) -> dict[str, str]:
    return {row["table"]: row.get("checksum") or "" for row in _dictionary(folder)}


def _digest(path: Path) -> str:
    return digest_of_files([path])[:12]


def _parts(table: str, results: Sequence[Result]) -> Iterator[tables.Columns]:
    for result in results:
        if table == "profiles":
            with open_results(result.path) as stored:
                for first in range(0, stored.sizes["time"], PROFILE_FRAMES):
                    part = stored.isel(time=slice(first, first + PROFILE_FRAMES))
                    yield tables.columns_of(table, result.name, part, first)
        elif table == "frames" or "token" in result.summary.dims:
            yield tables.columns_of(table, result.name, result.summary)


def _batches(parts: Iterator[tables.Columns]) -> Iterator[list[tables.Columns]]:
    """pandas takes as long over a small table as over thousands of rows."""
    batch, rows = [], 0
    for part in parts:
        batch.append(part)
        if (rows := rows + len(part["token"].values)) >= ROWS_AT_ONCE:
            yield batch
            batch, rows = [], 0
    yield batch
