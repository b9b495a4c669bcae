"""A tracing, paired with the frame that it was drawn on."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import xarray as xr

from vtlib.io.recording import read_frame
from vtlib.io.tracing import checked_regions, read_labels
from vtlib.io.video import read_header
from vtlib.schema import RECORDING_DIMS, REGION_DIMS, InputError, pixel_size, with_dims
from vtlib.segmentation.frames import shows_anatomy

TracingSource = str | Path | np.ndarray | xr.DataArray
RecordingSource = str | Path | xr.DataArray


class Tracing(NamedTuple):
    frame: np.ndarray
    regions: np.ndarray


def load_tracing(
    tracing: TracingSource, traced_on: RecordingSource, traced_frame: int | None, pixel_mm: float
) -> Tracing:
    """Read and check a tracing, for use on recordings with pixels of `pixel_mm`."""
    frame = _traced_frame(traced_on, traced_frame, pixel_mm)
    if not shows_anatomy(frame[None], pixel_mm)[0]:
        raise InputError(f"The traced frame {traced_frame} is blank. Frames count from 0.")
    name = "The tracing"
    if isinstance(tracing, str | Path):
        name, tracing = f"The tracing {tracing}", read_labels(tracing)
    elif isinstance(tracing, xr.DataArray) and "region" in tracing.dims:
        tracing = with_dims(tracing, REGION_DIMS).squeeze()
    return Tracing(frame, checked_regions(np.asarray(tracing), frame.shape, pixel_mm, name))


def _traced_frame(traced_on: RecordingSource, index: int | None, pixel_mm: float) -> np.ndarray:
    if isinstance(traced_on, xr.DataArray):
        frames = with_dims(traced_on, RECORDING_DIMS)
        if not np.isclose(pixel_size(frames), pixel_mm, rtol=1e-3):
            raise InputError(
                f"The traced recording has pixels of {pixel_size(frames):.3g} mm, and this one "
                f"of {pixel_mm:.3g} mm. Trace a frame of the same acquisition."
            )
        index = _frame_number(index, len(frames))
        if not 0 <= index < len(frames):
            raise InputError(f"There is no frame {index}: the frames are 0 to {len(frames) - 1}.")
        return frames[index].values
    return read_frame(traced_on, _frame_number(index, read_header(Path(traced_on)).frames))


def _frame_number(given: int | None, count: int | None) -> int:
    if given is None and count != 1:
        raise InputError("Say which frame was traced, with --traced-frame. Frames count from 0.")
    return given or 0
