"""A user's cohort, from a manifest of fields and sounds."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import xarray as xr

from vtlib.anomaly import audio
from vtlib.anomaly.case import Case, grid_of
from vtlib.io.fields import read_field
from vtlib.io.manifest import Row, read_manifest, refuse
from vtlib.io.sound import read_sound
from vtlib.schema import InputError


@dataclass(frozen=True)
class _FieldFile:
    path: Path
    options: dict[str, Any]
    checksum: int  # so that a cached task knows the content, and not only the name

    def __call__(self) -> xr.DataArray:
        return read_field(self.path, **self.options)


def read_cohort(manifest: str | Path) -> list[Case]:
    """Check every file of a manifest, one at a time, and keep no field. See docs/anomaly.md."""
    cases, problems, first = [], [], None
    lines: dict[int, int] = {}
    for row in read_manifest(manifest, required=["file", "speaker", "axes", "units"]):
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
