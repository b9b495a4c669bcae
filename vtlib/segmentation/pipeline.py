"""`segment`: checks, blank frames and chunking around a segmentation method."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import cv2
import numpy as np
import xarray as xr
from tqdm.auto import tqdm

from vtlib.schema import (
    RECORDING_DIMS,
    REGIONS,
    InputError,
    Quality,
    chunks_of,
    make_regions,
    pixel_size,
    quality_attrs,
    with_dims,
)
from vtlib.segmentation.frames import shows_anatomy
from vtlib.segmentation.levelset import LevelSet
from vtlib.segmentation.tracing import RecordingSource, Tracing, TracingSource, load_tracing

METHODS = ("levelset",)
FIELD_OF_VIEW_MM = (80.0, 600.0)


def segment(
    recording: xr.DataArray,
    *,
    method: str = "levelset",
    tracing: TracingSource | None = None,
    traced_on: RecordingSource | None = None,
    traced_frame: int | None = None,
    progress: bool = False,
) -> xr.DataArray:
    """Find the superior, inferior and posterior regions in every frame.

    Parameters
    ----------
    recording
        ``(time, y, x)``, as from `vtlib.read_recording`.
    method
        ``"levelset"``, which needs a tracing.
    tracing
        One frame of this speaker: a label PNG or array (0 air, 1 superior, 2 inferior,
        3 posterior), or ``(region, y, x)`` memberships.
    traced_on, traced_frame
        The recording that was traced (by default this one), and the frame, counted from 0.

    Returns
    -------
    DataArray
        ``(time, region, y, x)`` memberships on the recording's grid; the 0.5 level is the
        outline. A blank frame is NaN, and is flagged in the coordinate ``quality``.
    """
    recording = with_dims(recording, RECORDING_DIMS)
    pixel_mm = pixel_size(recording)
    loaded = checked_setup(
        recording.shape[1:],
        pixel_mm,
        method=method,
        tracing=tracing,
        traced_on=recording if traced_on is None else traced_on,
        traced_frame=traced_frame,
    )
    parts = []
    with tqdm(total=len(recording), unit="frame", disable=not progress) as bar:
        for part in segment_chunks(chunks_of(recording), method, loaded):
            parts.append(part)
            bar.update(len(part))
    return xr.concat(parts, "time")


def checked_setup(
    shape: tuple[int, ...],
    pixel_mm: float,
    *,
    method: str,
    tracing: TracingSource | None,
    traced_on: RecordingSource,
    traced_frame: int | None,
) -> Tracing | None:
    """Refuse what cannot work before any frame is segmented, and load the tracing."""
    if method not in METHODS:
        raise InputError(f"Unknown method {method!r}. The methods are {', '.join(METHODS)}.")
    low, high = FIELD_OF_VIEW_MM
    if min(shape) * pixel_mm < low or max(shape) * pixel_mm > high:
        raise InputError(
            f"At {pixel_mm:.3g} mm per pixel the frames are {shape[1] * pixel_mm:.0f} × "
            f"{shape[0] * pixel_mm:.0f} mm, and a side must be {low:.0f} to {high:.0f} mm. "
            "Check the pixel size."
        )
    if tracing is None:
        raise InputError(
            "The level set needs one traced frame of the speaker: give --tracing and "
            "--traced-frame."
        )
    loaded = load_tracing(tracing, traced_on, traced_frame, pixel_mm)
    if loaded.frame.shape != shape:
        raise InputError(
            f"The traced frame is {loaded.frame.shape[1]} × {loaded.frame.shape[0]} px, but this "
            f"recording is {shape[1]} × {shape[0]}. Trace a frame of the same acquisition."
        )
    return loaded


def segment_chunks(
    chunks: Iterable[xr.DataArray], method: str, tracing: Tracing | None
) -> Iterator[xr.DataArray]:
    """The regions of each chunk of one recording. The first with a head sets the method up."""
    segmenter = None
    for chunk in chunks:
        frames, pixel_mm = chunk.values, pixel_size(chunk)
        regions = np.full((len(frames), len(REGIONS), *frames.shape[1:]), np.nan, np.float32)
        with _one_opencv_thread():
            shown = shows_anatomy(frames, pixel_mm)
            if shown.any():
                assert tracing is not None
                segmenter = segmenter or LevelSet(*tracing, frames[shown], pixel_mm)
                regions[shown] = segmenter(frames[shown])
        quality = np.where(shown, 0, Quality.BLANK_FRAME).astype(np.uint16)
        yield make_regions(regions, like=chunk).assign_coords(
            quality=("time", quality, quality_attrs())
        )


@contextmanager
def _one_opencv_thread() -> Iterator[None]:
    """On images this small, OpenCV's threads spend more time waking than working."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(before)
