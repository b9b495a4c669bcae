"""A track of the Bresch-Narayanan segmenter, and three of the templates that it starts from."""

from typing import NamedTuple

import numpy as np
import scipy.io
import xarray as xr

from vtlib.corpora.store import checked_file
from vtlib.schema import PRESETS, make_recording

NAME = "span-tracks"
# The files state no scale, so that of the other 84 px recordings from USC is presumed.
PRESET = PRESETS["usc-84"]
# The sections of each segment, in order. None is an image border.
SEGMENTS = (
    ("epiglottis", "tongue", "incisor", "lower_lip", "jaw", "trachea"),
    ("pharynx", None, None, None),
    ("palate", "velum", "nasal_cavity", "nose", "upper_lip"),
)


class Template(NamedTuple):
    """One frame, and its 12 contours as (point, 2) arrays."""

    recording: xr.DataArray
    contours: dict[str, np.ndarray]


def load() -> xr.DataArray:
    """The track as (time, point, axis). The coordinate `contour` names each point's articulator."""
    file = checked_file(NAME, "functions/tract_variables/cs_aba_track.mat")
    frames = scipy.io.loadmat(file, simplify_cells=True)["trackdata"]
    segments = [frame["contours"]["segment"][: len(SEGMENTS)] for frame in frames]
    points = np.array([np.concatenate([segment["v"] for segment in frame]) for frame in segments])
    names = [
        sections[section - 1]
        for sections, segment in zip(SEGMENTS, segments[0], strict=True)
        for section in segment["i"]
    ]
    time = (np.array([frame["frameNo"] for frame in frames]) - 1) / PRESET.fps
    track = xr.DataArray(
        _to_mm(points * [1, -1]),  # a track's y points up
        {"time": ("time", time, {"units": "s"}), "contour": ("point", names), "axis": ["x", "y"]},
        ("time", "point", "axis"),
        name="points",
        attrs={"units": "mm"},
    )
    return track.isel(point=[name is not None for name in names])


def templates() -> list[Template]:
    file = checked_file(NAME, "demo_files/template_struct.mat")
    names = [name for sections in SEGMENTS for name in sections]
    found = []
    for entry in scipy.io.loadmat(file, simplify_cells=True)["template_struct"]:
        frame = np.rint(entry["template"]["MRI"] * 255).astype(np.uint8)
        curves = zip(names, entry["template"]["curves"], strict=True)
        contours = {name: _to_mm(curve["position"]) for name, curve in curves if name}
        found.append(
            Template(
                make_recording(frame[None], pixel_mm=PRESET.pixel_mm, fps=PRESET.fps), contours
            )
        )
    return found


def _to_mm(from_centre: np.ndarray) -> np.ndarray:
    return (from_centre + (PRESET.size - 1) / 2) * PRESET.pixel_mm
