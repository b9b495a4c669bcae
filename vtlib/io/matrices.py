"""Recordings that are a bare array: NumPy, HDF5 and MAT files."""

import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from vtlib.io.stack import MAX_SIDE_PX, Stack, check_loaded
from vtlib.schema import PRESETS, InputError

SUFFIXES = (".npy", ".npz", ".mat", ".h5", ".hdf5")
_BLOCK = 64


def open_matrix(path: Path, axes: str | None, variable: str | None) -> Stack:
    with _variables(path) as (found, reverse):
        name = _chosen(path, found, variable)
        stored = found[name].shape
        # Those of the array itself, or else of the nearest group that holds it.
        owners = [name.rsplit("/", up)[0] + "/" for up in range(name.count("/") + 1)] + [""]
        settings = {
            k: np.ravel(found[o + k])
            for o in owners[::-1]
            for k in ("pixel_mm", "fps")
            if o + k in found
        }
    kept = [axis for axis in range(len(stored)) if stored[axis] > 1][:: -1 if reverse else 1]
    shape, by_columns = [stored[axis] for axis in kept], False
    if len(shape) == 2 and any(map(_is_flat_frame, shape)):
        time, by_columns = _flat_layout(path, shape, axes)
        order, count = [kept[time], kept[1 - time]], [shape[time]]
        height = width = math.isqrt(shape[1 - time])
    else:
        letters = axes_of(path, shape, axes)
        order = [kept[letters.index(letter)] for letter in "tyx" if letter in letters]
        *count, height, width = (stored[axis] for axis in order)

    def frames() -> Iterator[np.ndarray]:
        with _variables(path) as (found, _):
            for first in range(0, count[0] if count else 1, _BLOCK):
                part = [slice(None)] * len(stored)
                if count:
                    part[order[0]] = slice(first, first + _BLOCK)
                block = np.moveaxis(np.asarray(found[name][tuple(part)]), order, range(len(order)))
                if block.dtype.names:  # MATLAB's complex numbers
                    block = block["real"] + 1j * block["imag"]
                block = abs(block) if np.iscomplexobj(block) else block
                block = block.reshape(-1, height, width).astype(block.dtype.newbyteorder("="))
                yield from block.transpose(0, 2, 1).copy() if by_columns else block

    sides = np.resize(settings["pixel_mm"], 2).tolist() if "pixel_mm" in settings else None
    fps = float(settings["fps"][0]) if "fps" in settings else None
    return Stack(
        count[0] if count else 1, (height, width), frames, [path], sides and tuple(sides), fps
    )


def _is_flat_frame(length: int) -> bool:
    """Whether it is too long for a frame's side, and could be all the pixels of a square frame."""
    return length > MAX_SIDE_PX and math.isqrt(length) ** 2 == length


def _flat_layout(path: Path, shape: list[int], given: str | None) -> tuple[int, bool]:
    """For square frames that are each one row or column of a matrix: the axis of time, and whether
    a frame's pixels are listed column by column, as MATLAB's ``reshape`` lists them.
    """
    is_mat = path.suffix.lower() == ".mat"
    usc = [n in (preset.size**2 for preset in PRESETS.values()) for n in shape]
    letters = (given or "").lower()
    if not letters and is_mat and any(usc):
        letters = "tyx" if usc[1] else "yxt"
    fitting = ["tyx", "txy"] * _is_flat_frame(shape[1]) + ["yxt", "xyt"] * _is_flat_frame(shape[0])
    if letters not in fitting:
        by_rows, by_columns = fitting[1::-1] if is_mat else fitting[:2]
        raise InputError(
            f"{path} has the shape {tuple(shape)}, so it seems to hold flattened square frames. "
            f"Give --axes {by_columns} if their pixels are listed column by column, as by MATLAB "
            f"and the USC toolbox, or --axes {by_rows} if row by row, as by NumPy."
        )
    return int(letters[0] != "t"), ("yx" in letters) == is_mat


def axes_of(path: Path, shape: list[int], given: str | None) -> str:
    """The letters t, y and x in the order of `shape`. Square frames show which axis is time."""
    letters = {2: "yx", 3: "tyx"}.get(len(shape))
    if letters is None:
        raise InputError(f"{path} has the shape {tuple(shape)}. Expected one slice over time.")
    if given is not None:
        if sorted(given.lower()) != sorted(letters):
            raise InputError(
                f"{path} has the shape {tuple(shape)}, so --axes must order {letters}."
            )
        return given.lower()
    if len(shape) == 2 or shape[0] != shape[1] == shape[2]:
        return letters
    if shape[0] == shape[1] != shape[2]:
        return "yxt"
    raise InputError(
        f"{path} has the shape {tuple(shape)}, and does not say which axis is time. "
        "Give --axes, such as tyx or yxt, where y runs down and x across."
    )


def read_mat(path: Path) -> dict[str, Any]:
    """All of a MAT file of any version. A struct array becomes a dict of lists."""
    import pymatreader  # slow to import

    with readable(path):
        check_loaded(path, path.stat().st_size)
        return pymatreader.read_mat(path)


def _chosen(path: Path, found: dict[str, Any], variable: str | None) -> str:
    arrays = {
        name: sum(n > 1 for n in getattr(value, "shape", ()))
        for name, value in found.items()
        if hasattr(value, "dtype")
        and (value.dtype.kind in "fiuc" or value.dtype.names == ("real", "imag"))
    }
    if variable in arrays:
        return str(variable)
    most = max([2, *arrays.values()])
    names = [name for name, count in arrays.items() if count == most]
    if not names:
        raise InputError(f"{path} holds no array of images.")
    if variable is not None or len(names) > 1:
        raise InputError(f"Choose an array of {path} with --variable: {', '.join(names[:10])}.")
    return names[0]


@contextmanager
def _variables(path: Path) -> Iterator[tuple[dict[str, Any], bool]]:
    """A file's arrays, lazy where its format allows, and whether their axes are stored reversed."""
    from scipy.io import matlab  # slow to import

    suffix = path.suffix.lower()
    with readable(path):
        if suffix == ".npy":
            yield {"": np.load(path, mmap_mode="r")}, False
        elif suffix == ".npz":
            with zipfile.ZipFile(path) as archive:
                check_loaded(path, sum(entry.file_size for entry in archive.infolist()))
            with np.load(path) as arrays:
                plain = {}
                for name in arrays:
                    with suppress(ValueError):  # a pickle
                        plain[name] = arrays[name]
                yield plain, False
        elif suffix == ".mat" and not h5py.is_hdf5(path):
            check_loaded(path, sum(8 * np.prod(s, dtype=float) for _, s, _ in matlab.whosmat(path)))
            yield dict(_flattened(read_mat(path))), False
        else:
            with h5py.File(path) as file:
                found = dict(file.attrs)
                file.visititems(
                    lambda name, item: found.update(
                        {name: item, **dict(_flattened(dict(item.attrs), f"{name}/"))}
                    )
                )
                yield found, suffix == ".mat"


@contextmanager
def readable(path: Path) -> Iterator[None]:
    from scipy.io import matlab

    try:
        yield
    except InputError:
        raise
    except (
        OSError,
        EOFError,
        ValueError,
        IndexError,
        zlib.error,
        zipfile.BadZipFile,
        matlab.MatReadError,
    ) as error:
        raise InputError(f"{path} is cut off, damaged, or holds no plain array.") from error


def _flattened(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}/")
        else:
            yield prefix + name, value
