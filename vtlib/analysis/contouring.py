"""`detect_contours`: a recording in, named contours out."""

from typing import Any

import xarray as xr

from vtlib.contours.naming import name_outlines
from vtlib.schema import InputError
from vtlib.segmentation import segment


def detect_contours(recording: xr.DataArray, **options: Any) -> xr.DataArray:
    """Twelve named contours of the articulators in every frame. See docs/contours.md.

    Parameters
    ----------
    recording
        ``(time, y, x)`` frames, or their regions from `vtlib.segment` or `vtlib.analyse`.
    **options
        As in `vtlib.segment`, such as a `tracing`.

    Returns
    -------
    DataArray
        ``(time, contour, point, axis)``: 50 ordered points of each, as (x, y) in mm, or NaN where
        it was not found. The coordinate ``quality`` is the segmenter's.
    """
    if "region" not in getattr(recording, "dims", ()):
        recording = segment(recording, **options)
    elif options:
        raise InputError(f"These are regions already, so {', '.join(options)} can have no effect.")
    contours = name_outlines(recording)
    if "quality" in recording.coords:
        flags = recording["quality"]
        contours.coords["quality"] = "time", flags.values.reshape(-1), flags.attrs
    return contours
