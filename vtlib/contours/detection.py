"""`detect_contours`: a recording in, named contours out."""

from pathlib import Path

import xarray as xr

from vtlib.contours.naming import name_outlines
from vtlib.schema import InputError
from vtlib.segmentation import segment
from vtlib.segmentation.tracing import RecordingSource, TracingSource


def detect_contours(
    recording: xr.DataArray,
    *,
    method: str = "network",
    tracing: TracingSource | None = None,
    traced_on: RecordingSource | None = None,
    traced_frame: int | None = None,
    weights: str | Path | None = None,
    progress: bool = False,
) -> xr.DataArray:
    """Twelve named contours of the articulators in every frame. See docs/contours.md.

    Parameters
    ----------
    recording
        ``(time, y, x)`` frames, or their regions from `vtlib.segment` or `vtlib.analyse`.
    method, tracing, traced_on, traced_frame, weights, progress
        As in `vtlib.segment`, for frames.

    Returns
    -------
    DataArray
        ``(time, contour, point, axis)``: 50 ordered points of each, as (x, y) in mm, or NaN where
        it was not found. The coordinate ``quality`` is the segmenter's.

    Examples
    --------
    >>> contours = vtlib.detect_contours(vtlib.read_recording("talk.avi", preset="usc-68"))
    >>> contours.sel(contour="tongue")[0].shape
    (50, 2)
    """
    traced = {"tracing": tracing, "traced_on": traced_on, "traced_frame": traced_frame}
    if "region" not in getattr(recording, "dims", ()):
        recording = segment(recording, method=method, weights=weights, progress=progress, **traced)  # type: ignore[arg-type]
    elif method != "network" or any(each is not None for each in (*traced.values(), weights)):
        raise InputError(
            "These are regions already, so a method, tracing or weights can have no effect."
        )
    contours = name_outlines(recording)
    if "quality" in recording.coords:
        flags = recording["quality"]
        contours.coords["quality"] = "time", flags.values.reshape(-1), flags.attrs
    return contours
