"""Automatic 180-point tracks for clips of `timit_masks` and `timit_polygons`."""

import numpy as np
import xarray as xr

from vtlib.corpora.registry import CORPORA
from vtlib.corpora.store import checked_file
from vtlib.schema import InputError, pixel_size

NAME = "timit-contours"
ENLARGEMENT = 4  # the points lie on a 272 px grid
# File number minus frame number. Estimated from motion, so each may be a frame out.
OFFSETS = {
    "F1": {1: 40, 14: 319, 33: 257},
    "F5": {
        **{5: 338, 33: 243, 342: 128, 391: 23, 392: 102, 393: 246, 394: 325},
        **{395: 460, 397: 154, 398: 270, 399: 369, 406: 22, 413: 218},
    },
}
# Points per contour, in order. Model-labelled from overlays: the source names none.
POINT_COUNTS = {
    "epiglottis": 10,
    "tongue": 20,
    "incisor": 10,
    "lower_lip": 10,
    "jaw": 15,
    "trachea": 10,
    "pharynx": 30,
    "image_border": 20,
    "palate": 10,
    "velum": 15,
    "nasal_cavity": 10,
    "nose": 10,
    "upper_lip": 10,
}


def clips() -> list[tuple[str, int]]:
    """Every (speaker, sentence) that has tracks."""
    return [(speaker, sentence) for speaker in OFFSETS for sentence in OFFSETS[speaker]]


def load(clip: xr.Dataset) -> xr.Dataset:
    """The tracked frames of a `timit_masks` or `timit_polygons` clip, with `points` added.

    `points` is (time, point, axis), and the coordinate `contour` names each point's articulator.
    About a tenth of the frames have a gross jump in some points.
    """
    speaker, sentence = clip.attrs["speaker"], clip.attrs["sentence"]
    if (speaker, sentence) not in clips():
        raise InputError(f"{NAME} has no tracks for {speaker}, sentence {sentence}: see clips().")
    first = sentence - (sentence - 1) % 5  # five sentences were recorded at a time
    frames = np.rint(clip["time"].values * clip["recording"].attrs["fps"]).astype(int)
    paths = [
        f"{speaker}/{first:03}_{first + 4:03}/{number}.pts"
        for number in frames + OFFSETS[speaker][sentence]
    ]
    tracked = [index for index, path in enumerate(paths) if path in CORPORA[NAME].files]
    rows_columns = np.array(
        [np.loadtxt(checked_file(NAME, paths[i]), skiprows=3, comments="}") for i in tracked]
    )
    points = (rows_columns[..., ::-1] / ENLARGEMENT - 0.5) * pixel_size(clip)
    contour = np.repeat(list(POINT_COUNTS), list(POINT_COUNTS.values()))
    return (
        clip.isel(time=tracked)
        .drop_dims("point", errors="ignore")  # the polygons number their points differently
        .assign(points=(("time", "point", "axis"), points, {"units": "mm"}))
        .assign_coords(contour=("point", contour), axis=["x", "y"])
    )
