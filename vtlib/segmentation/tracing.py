"""A tracing, paired with the frame that it was drawn on."""

import itertools
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import xarray as xr

from vtlib.io.grids import SAGITTAL
from vtlib.io.pixels import Sides, squared, with_square_pixels
from vtlib.io.recording import open_stack
from vtlib.io.stack import Stack
from vtlib.io.tracing import checked_regions, has_grid, read_tracing
from vtlib.schema import (
    INFERIOR,
    POSTERIOR,
    RECORDING_DIMS,
    REGION_DIMS,
    InputError,
    pixel_size,
    with_dims,
)
from vtlib.segmentation.frames import cleaned, shows_anatomy

CHIN_TO_PHARYNX_MM = (50.0, 160.0)
EDGE_MM = 6.0
MIN_BRIGHTER = 0.7  # the chance that a pixel just inside the outline outshines one just outside

TracingSource = str | Path | np.ndarray | xr.DataArray
RecordingSource = str | Path | xr.DataArray | Stack


class Tracing(NamedTuple):
    frame: np.ndarray
    regions: np.ndarray


def load_tracing(
    tracing: TracingSource, traced_on: RecordingSource, traced_frame: int | None, sides: Sides
) -> Tracing:
    """Read and check a tracing, for recordings whose own pixels have `sides`. It is made square."""
    pixel_mm = min(sides)
    if isinstance(traced_on, str | Path):
        traced_on = open_stack(Path(traced_on).expanduser())
    frame = _traced_frame(traced_on, traced_frame, pixel_mm)
    if isinstance(traced_on, xr.DataArray):  # which is square already
        sides = pixel_mm, pixel_mm
    frames = cleaned(squared(frame, sides, cubic=True)[None])
    if not shows_anatomy(frames, pixel_mm)[0]:
        raise InputError(f"The traced frame {traced_frame or 0} is blank. Frames count from 0.")
    name = "The tracing"
    if isinstance(tracing, str | Path):
        name, path = f"The tracing {tracing}", Path(tracing).expanduser()
        placement = traced_on.placement if isinstance(traced_on, Stack) else None
        if placement is None and has_grid(path):
            placement = _best_placement(path, frame, traced_frame, pixel_mm)
        tracing = read_tracing(path, frame.shape, traced_frame, placement)
    elif isinstance(tracing, xr.DataArray) and {"y", "x"} <= set(tracing.dims):
        tracing = with_dims(tracing, REGION_DIMS if "region" in tracing.dims else RECORDING_DIMS)
        if "region" in tracing.dims and isinstance(traced_on, xr.DataArray):
            tracing = with_square_pixels(tracing)  # a stored frame is on the file's own pixels
        tracing = tracing.squeeze()
    regions = squared(checked_regions(np.asarray(tracing), frame.shape, pixel_mm, name), sides)
    _check_scale(regions, pixel_mm)
    if _fit(frames[0], regions, pixel_mm) < MIN_BRIGHTER:
        raise InputError(
            f"{name} does not fit the traced frame: its tongue and jaw do not lie on that frame's. "
            "Check --traced-on and --traced-frame, and that it is not mirrored or shifted."
        )
    return Tracing(frames[0], regions)


def _best_placement(
    path: Path, frame: np.ndarray, number: int | None, pixel_mm: float
) -> np.ndarray | None:
    """An array does not say whether it was turned upright when read, so the fit has to tell."""

    def fit(placement: np.ndarray | None) -> float:
        with suppress(InputError):
            return _fit(frame, read_tracing(path, frame.shape, number, placement), pixel_mm)
        return 0

    return max((None, *SAGITTAL), key=fit)


def _check_scale(regions: np.ndarray, pixel_mm: float) -> None:
    inferior, posterior = regions[[INFERIOR, POSTERIOR]] > 0.5
    rows = inferior.any(axis=1) & posterior.any(axis=1)
    across = [
        abs(np.flatnonzero(jaw)[:, None] - np.flatnonzero(wall)).min(axis=1).max()
        for jaw, wall in zip(inferior[rows], posterior[rows], strict=True)
    ]
    low, high = CHIN_TO_PHARYNX_MM
    if across and not low <= max(across) * pixel_mm <= high:
        raise InputError(
            f"At {pixel_mm:.3g} mm per pixel, the traced chin is {max(across) * pixel_mm:.0f} mm "
            f"from the pharyngeal wall, and people have {low:.0f} to {high:.0f}. "
            "Check the pixel size."
        )


def _fit(frame: np.ndarray, regions: np.ndarray, pixel_mm: float) -> float:
    """The tongue and jaw are bright against the air in any scan, so their tracing must be too."""
    inferior, air = regions[INFERIOR] > 0.5, regions.max(axis=0) <= 0.5

    def near(mask: np.ndarray) -> np.ndarray:
        gap = cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
        return gap * pixel_mm <= max(EDGE_MM, pixel_mm)

    inside, outside = frame[inferior & near(air)], np.sort(frame[air & near(inferior)])
    return np.searchsorted(outside, inside).sum() / max(inside.size * outside.size, 1)


def _traced_frame(
    traced_on: Stack | xr.DataArray, index: int | None, pixel_mm: float
) -> np.ndarray:
    if isinstance(traced_on, Stack):
        return next(
            itertools.islice(traced_on.frames(), _frame_number(index, traced_on.count), None)
        )
    frames = with_dims(traced_on, RECORDING_DIMS)
    if not np.isclose(pixel_size(frames), pixel_mm, rtol=1e-3):
        raise InputError(
            f"The traced recording has pixels of {pixel_size(frames):.3g} mm, and this one "
            f"of {pixel_mm:.3g} mm. Trace a frame of the same acquisition."
        )
    return frames[_frame_number(index, len(frames))].values


def _frame_number(given: int | None, count: int) -> int:
    if given is None and count != 1:
        raise InputError("Say which frame was traced, with --traced-frame. Frames count from 0.")
    if (given or 0) not in range(count):
        raise InputError(f"The traced recording has no frame {given}, only 0 to {count - 1}.")
    return int(given or 0)
