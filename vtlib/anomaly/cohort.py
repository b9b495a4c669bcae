"""A cohort: each recording's speaker, phrase, motion and sound."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from vtlib.anomaly import audio
from vtlib.io.fields import read_field
from vtlib.io.manifest import Row, read_manifest, refuse
from vtlib.io.sound import read_sound
from vtlib.schema import InputError

COLUMNS = {
    **{"file": Path, "speaker": str, "axes": str, "units": str},
    **{"voxel_mm": float, "variable": str, "audio": Path, "phrase": str},
}


class Case(NamedTuple):
    speaker: str
    phrase: str
    read_motion: Callable[[], xr.DataArray]
    """Called whenever the field is needed, so that a cohort need not fit in memory."""
    samples: np.ndarray | None = None
    """The sound, as from `audio.samples_of`."""


class _FieldFile(NamedTuple):
    path: Path
    options: dict[str, Any]
    checksum: int  # so that a cached task knows the content, and not only the name

    def __call__(self) -> xr.DataArray:
        return read_field(self.path, **self.options)


def read_cohort(manifest: str | Path) -> list[Case]:
    """Check every file of a manifest, one at a time, and keep no field. See docs/anomaly.md."""
    cases, problems, first = [], [], None
    lines: dict[int, int] = {}
    for row in read_manifest(manifest, COLUMNS, required=["file", "speaker", "axes", "units"]):
        try:
            file, grid = _checked(row)
            first = first or (grid, file.path.name)
            if grid != first[0]:
                raise InputError(f"{file.path} has {grid}, but {first[1]} has {first[0]}.")
            if lines.setdefault(file.checksum, row["line"]) != row["line"]:
                raise InputError(f"{file.path} is a copy of line {lines[file.checksum]}'s field.")
            samples = row["audio"] and audio.samples_of(read_sound(row["audio"]), row["audio"])
            cases.append(Case(row["speaker"], (row["phrase"] or "").casefold(), file, samples))
        except InputError as error:
            problems.append(f"line {row['line']}: {error}")
    refuse(manifest, problems)
    return cases


def _checked(row: Row) -> tuple[_FieldFile, str]:
    options = {name: row[name] for name in ("axes", "units", "voxel_mm", "variable")}
    motion = read_field(row["file"], **options)
    return _FieldFile(row["file"], options, zlib.crc32(motion.values.data)), grid_of(motion)


def grid_of(motion: xr.DataArray) -> str:
    """In words, all that must agree between the fields that one detector sees."""
    counts = " × ".join(str(motion.sizes[dim]) for dim in "xyz")
    sides = " × ".join(f"{float(motion[dim][1] - motion[dim][0]):.3g}" for dim in "xyz")
    towards = f", towards {way}" if (way := motion.attrs.get("orientation")) else ""
    return f"{motion.sizes['time']} frames of {counts} voxels of {sides} mm{towards}"


def motion_on(case: Case, grid: str) -> xr.DataArray:
    motion = case.read_motion()
    if grid_of(motion) != grid:
        name = motion.attrs.get("source", case.speaker)
        raise InputError(f"{name} has {grid_of(motion)}, but the healthy cohort has {grid}.")
    return motion
