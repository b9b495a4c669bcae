"""Displacement fields, from NIfTI, NumPy or MAT files."""

import re
from pathlib import Path

import nibabel
import numpy as np
import xarray as xr

from vtlib.io import volumes
from vtlib.io.matrices import read_mat, readable
from vtlib.io.stack import visible_files
from vtlib.schema import InputError

DIMS = ("time", "component", "x", "y", "z")
LETTERS = "tcxyz"
MAX_MOVE_MM = 60.0
MIN_MOVE_MM = 0.2
UNITS = ("mm", "voxels")
_SUFFIXES = (".nii", ".nii.gz", ".npy", ".mat")


def read_field(
    path: str | Path,
    *,
    axes: str,
    units: str,
    voxel_mm: float | None = None,
    variable: str | None = None,
) -> xr.DataArray:
    """A ``(time, component, x, y, z)`` displacement in mm, from one file or a folder of frames.

    Parameters
    ----------
    axes
        The order of a file's axes, such as ``"xyztc"``: t is time, and c the three components,
        along x, y and z. Axes of length 1 do not count, so a file of one frame has no t.
    units
        Of the values: ``"mm"`` or ``"voxels"``.
    voxel_mm
        The side of a voxel, for formats that do not store it.
    variable
        The array to take from a MAT file that has several.
    """
    path, axes, units = Path(path).expanduser(), re.sub(r"[\W_]", "", axes.lower()), units.lower()
    letters = LETTERS[path.is_dir() :]
    if sorted(axes) != sorted(letters):
        raise InputError(f"{path}: axes must give the order of the letters {letters}, not {axes}.")
    if units not in UNITS:
        raise InputError(f"{path}: units must be {' or '.join(UNITS)}, not {units}.")
    files, grids = _frames_in(path) if path.is_dir() else [path], set()
    for index, file in enumerate(files):
        stored, sides, orientation = _read(file, axes, voxel_mm, variable)
        stored = stored.transpose([axes.index(letter) for letter in letters])
        grids.add((stored.shape, tuple(sides.round(3)), orientation))
        if len(grids) > 1:
            raise InputError(f"{file} is on another grid than {files[0].name}.")
        if not index:
            if len(files) * stored.size > volumes.MAX_VOXELS:
                raise InputError(f"{path} has over {volumes.MAX_VOXELS:,} values. Crop it.")
            field = np.empty((len(files), *stored.shape), np.float32)
        with np.errstate(over="ignore"):
            field[index] = stored
    field = field if path.is_dir() else field[0]
    if field.shape[1] != 3 or len(field) < 2:
        raise InputError(
            f"With the axes {axes}, {path} has {len(field)} frames of {field.shape[1]} components. "
            "Expected several frames of 3."
        )
    _check_values(path, field, sides.max() if units == "voxels" else 1)
    if units == "voxels":
        field *= sides.astype(np.float32)[:, None, None, None]
    places = {d: np.arange(n) * s for d, n, s in zip("xyz", field.shape[2:], sides, strict=True)}
    attrs = {"units": "mm", "orientation": orientation, "source": str(path)}
    return xr.DataArray(field, {"component": list("xyz"), **places}, DIMS, "motion", attrs)


def _check_values(path: Path, field: np.ndarray, mm_per_unit: float) -> None:
    largest = np.maximum(field.max(axis=(1, 2, 3, 4)), -field.min(axis=(1, 2, 3, 4)))
    if np.isnan(largest).any():
        raise InputError(
            f"{path} holds NaN, first in frame {np.isnan(largest).argmax()}. Set what is outside "
            "the tongue to 0."
        )
    most = float(largest.max()) * mm_per_unit
    if not MIN_MOVE_MM <= most <= MAX_MOVE_MM:
        raise InputError(
            f"The largest displacement in {path} is {most:.3g} mm, and a tongue's is "
            f"{MIN_MOVE_MM} to {MAX_MOVE_MM:.0f}. Check its units, and that it holds no positions "
            "or fill values."
        )


def _frames_in(folder: Path) -> list[Path]:
    files = [file for file in visible_files(folder) if file.name.lower().endswith(_SUFFIXES)]
    if len({re.sub(r"\d+", "", file.name) for file in files}) != 1:
        raise InputError(f"{folder} must hold one numbered series of {', '.join(_SUFFIXES)} files.")
    return files


def _read(
    path: Path, axes: str, voxel_mm: float | None, variable: str | None
) -> tuple[np.ndarray, np.ndarray, str]:
    """The values without axes of length 1, the voxel's sides, and which way the axes point."""
    if volumes.is_nifti(path):
        if not axes.startswith("xyz"):
            raise InputError(f"{path} is NIfTI, whose axes start with xyz, not as in {axes}.")
        with volumes.opened_nifti(path) as image:
            values, sides = np.asarray(image.dataobj), volumes.voxel_mm(image)
            orientation = "".join(map(str, nibabel.aff2axcodes(image.affine)))
        if voxel_mm is not None and not np.allclose(sides, voxel_mm, rtol=0.01):
            raise InputError(f"{path} says that its voxels are {sides} mm, not {voxel_mm}.")
    elif not (voxel_mm or 0) > 0:
        raise InputError(f"{path} does not store its voxel size. Give voxel_mm.")
    else:
        values, sides, orientation = _array_in(path, variable), np.full(3, voxel_mm), ""
    values = values.squeeze()
    if values.ndim != len(axes) or values.dtype.kind not in "fiu":
        raise InputError(f"{path} holds {values.dtype} of shape {values.shape}, not axes {axes}.")
    return values, sides, orientation


def _array_in(path: Path, variable: str | None) -> np.ndarray:
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{path} is none of {', '.join(_SUFFIXES)}.")
    if path.suffix.lower() == ".npy":
        with readable(path):
            return np.load(path, mmap_mode="r")
    arrays = {k: v for k, v in read_mat(path).items() if getattr(v, "ndim", 0) >= 4}
    if variable in arrays or (variable is None and len(arrays) == 1):
        return arrays[variable or next(iter(arrays))]
    raise InputError(
        f"Name the variable to take from {path}. Its fields: {list(arrays) or 'none'}."
    )
