"""A track of the Bresch-Narayanan segmenter, and three of the templates that it starts from."""

from typing import NamedTuple

import numpy as np
import scipy.io
import xarray as xr

from vtlib.corpora.store import checked_file
from vtlib.io.tracks import SEGMENTS, track_in_pixels
from vtlib.schema import PRESETS, make_recording

NAME = "span-tracks"
# The files state no scale, so that of the other 84 px recordings from USC is presumed.
PRESET = PRESETS["usc-84"]


class TracedFrame(NamedTuple):
    """One frame, and its 12 contours as (point, 2) arrays."""

    recording: xr.DataArray
    contours: dict[str, np.ndarray]


def load() -> xr.DataArray:
    """The track as (time, point, axis). The coordinate `contour` names each point's articulator."""
    track = track_in_pixels(checked_file(NAME, "functions/tract_variables/cs_aba_track.mat"))
    time = ("time", track["frame"].values / PRESET.fps, {"units": "s"})
    track = track.copy(data=_to_mm(track.values)).rename(frame="time")
    return track.assign_coords(time=time).assign_attrs(units="mm")


def templates() -> list[TracedFrame]:
    file = checked_file(NAME, "demo_files/template_struct.mat")
    names = [*SEGMENTS[0], *SEGMENTS[1], None, None, None, *SEGMENTS[2]]  # None is a border
    found = []
    for entry in scipy.io.loadmat(file, simplify_cells=True)["template_struct"]:
        frame = np.rint(entry["template"]["MRI"] * 255).astype(np.uint8)
        curves = zip(names, entry["template"]["curves"], strict=True)
        contours = {name: _to_mm(curve["position"]) for name, curve in curves if name}
        found.append(
            TracedFrame(
                make_recording(frame[None], pixel_mm=PRESET.pixel_mm, fps=PRESET.fps), contours
            )
        )
    return found


def _to_mm(from_centre: np.ndarray) -> np.ndarray:
    return (from_centre + (PRESET.size - 1) / 2) * PRESET.pixel_mm
