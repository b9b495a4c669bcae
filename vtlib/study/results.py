"""The results in a folder, and which of them may stand in one table."""

import csv
import json
import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import xarray as xr

from vtlib.io import places
from vtlib.io.netcdf import NotAResultError, read_summary
from vtlib.io.spreadsheet import unescaped
from vtlib.io.stack import natural_key
from vtlib.schema import InputError
from vtlib.study.options import Options
from vtlib.study.recording import Recording

REPLACED = "replaced"  # the folder for what would otherwise be overwritten
_SET_ASIDE = re.compile(rf"(.*/)?{REPLACED}/[^/]*-[0-9a-f]{{8}}\+*")


@dataclass(frozen=True)
class Result:
    name: str
    path: Path
    summary: xr.Dataset
    """As from `read_summary`."""

    @property
    def attrs(self) -> dict[str, Any]:
        return self.summary.attrs

    @property
    def segmenter(self) -> tuple[str, str]:
        return self.attrs.get("method", ""), self.attrs.get("weights_sha256", "")

    @cached_property
    def file(self) -> Path | None:
        """Its recording, if that can be found."""
        routes = json.loads(self.attrs.get("files", "{}")).get("recording", [])
        file = places.follow(routes, self.path.parent)
        # A link such as "latest" may lead to another recording by now.
        led_away = (
            file
            and file.is_symlink()
            and places.place_digest(file) != self.attrs.get("source_place_sha256")
        )
        return None if led_away else file

    @cached_property
    def place(self) -> str | None:
        return places.place_digest(self.file) if self.file else None

    def recording(self) -> Recording:
        options = Options.of_result(self.attrs, self.path, self.file)
        # A user may have corrected the names in the result itself.
        names = {name: self.attrs.get(name) for name in ("speaker", "visit")}
        return Recording(self.name, self.file, replace(options, **names), result=self.path)


class ResultsFolder:
    """A file is read again only when it has changed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._read: dict[tuple[Path, int, int], Result] = {}

    def result(self, name: str) -> Result:
        path = self.path / f"{name}.nc"
        status = path.stat()
        if (key := (path, status.st_ino, status.st_ctime_ns)) not in self._read:
            self._read[key] = Result(name, path, read_summary(path))
        return self._read[key]

    def known(self, name: str) -> Result | None:
        """That result, if it exists and can be read."""
        with suppress(InputError, OSError):
            return self.result(name)
        return None

    def scan(self) -> tuple[list[Result], dict[str, str]]:
        """The results, and for each that cannot be read, the reason."""
        results, unreadable = [], {}
        for name in result_names_in(self.path):
            try:
                results.append(self.result(name))
            except NotAResultError:
                continue
            except (InputError, OSError) as error:
                unreadable[name] = str(error)
        return results, unreadable

    def is_apart(self, result: Result) -> bool:
        """Whether it is in a subfolder with tables of its own, which may hold a trial."""
        between = result.path.parents[: result.name.count("/")]
        return any((folder / "dictionary.csv").exists() for folder in between)

    def in_tables(self) -> list[str]:
        """The name of the first result in the tables, whose method and weights all others share."""
        with (
            suppress(OSError),
            (self.path / "frames.csv").open(encoding="utf-8", errors="replace") as file,
        ):
            return [unescaped(row[0]) for row in islice(csv.reader(file), 1, 2) if row]
        return []


def result_names_in(folder: Path) -> list[str]:
    """Of the ``.nc`` files in it and in its subfolders, apart from hidden and replaced ones."""
    paths = sorted(folder.rglob("*.nc"), key=natural_key)
    names = (path.relative_to(folder).as_posix().removesuffix(".nc") for path in paths)
    return [name for name in names if "/." not in f"/{name}" and not _SET_ASIDE.fullmatch(name)]


def pooled(
    results: Sequence[Result], voters: Collection[str], preferred: Collection[str] = ()
) -> tuple[list[Result], dict[str, str]]:
    """The results that may share a table, and for each of the others, the reason.

    The `voters` choose the method and weights. Of two copies, a `preferred` one is taken.
    """
    if not results:
        return [], {}
    usual, left_out = usual_result(results, voters), {}
    first_of: dict[tuple[str, str], str] = {}
    for result in sorted(results, key=lambda each: (each.name not in preferred, len(each.name))):
        place = result.attrs.get("source_place_sha256", result.name)
        if result.segmenter != usual.segmenter:
            what = "weights" if result.segmenter[0] == usual.segmenter[0] else "method"
            left_out[result.name] = (
                f"It differs from {usual.name} in its {what}, which can change widths by 3 mm. "
                "Analyse both with the same options."
            )
        elif (key := (result.attrs.get("source_sha256", ""), place)) in first_of:
            left_out[result.name] = f"It is of the same recording as {first_of[key]}. Delete one."
        else:
            first_of[key] = result.name
    return [result for result in results if result.name not in left_out], left_out


def usual_result(results: Sequence[Result], names: Collection[str]) -> Result:
    """One of those named, with their commonest method and weights. In a tie, the newest decides."""
    voters = [result for result in results if result.name in names] or results
    counts = Counter(result.segmenter for result in voters)
    newest = max(voters, key=lambda each: (counts[each.segmenter], each.path.stat().st_mtime_ns))
    return next(result for result in voters if result.segmenter == newest.segmenter)
