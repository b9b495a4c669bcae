"""A user's cohort, from a manifest of fields and sounds."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import xarray as xr

from vtlib.anomaly import audio
from vtlib.anomaly.case import Case, grid_of
from vtlib.io.fields import read_field
from vtlib.io.sound import read_sound
from vtlib.schema import InputError
from vtlib.study.collection import Study
from vtlib.study.recording import Recording


@dataclass(frozen=True)
class _FieldFile:
    path: Path
    options: dict[str, Any]
    checksum: int  # so that a cached task knows the content, and not only the name

    def __call__(self) -> xr.DataArray:
        return read_field(self.path, **self.options)


def read_cohort(manifest: str | Path) -> list[Case]:
    """Check every file of a manifest of tongue motion, one at a time. See docs/anomaly.md.

    Parameters
    ----------
    manifest
        A table whose rows have ``file``, ``speaker``, ``axes`` and ``units``.

    Returns
    -------
    list of Case
        A case reads its displacement field, in mm, only when a detector needs it.

    Examples
    --------
    >>> [case.speaker for case in vtlib.anomaly.read_cohort("new.csv")]
    ['S8']
    """
    grids: dict[str, str] = {}
    lines: dict[int, int] = {}

    def case_of(recording: Recording) -> Case:
        row = recording.cells
        file, grid = _checked(row)
        grids.setdefault(grid, file.path.name)
        if grid != (first := next(iter(grids))):
            raise InputError(f"{file.path} has {grid}, but {grids[first]} has {first}.")
        if lines.setdefault(file.checksum, row["line"]) != row["line"]:
            raise InputError(f"{file.path} is a copy of line {lines[file.checksum]}'s field.")
        samples = row["audio"] and audio.samples_of(read_sound(row["audio"]), row["audio"])
        return Case(recording.speaker, (row["phrase"] or "").casefold(), file, samples)

    return Study(manifest, required=["speaker", "axes", "units"]).map(case_of)


def _checked(row: Mapping[str, Any]) -> tuple[_FieldFile, str]:
    options = {name: row[name] for name in ("axes", "units", "voxel_mm", "variable")}
    motion = read_field(row["file"], **options)
    return _FieldFile(row["file"], options, zlib.crc32(motion.values.data)), grid_of(motion)
