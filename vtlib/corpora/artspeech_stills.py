"""One frame of each of five ArtSpeech speakers, from another scanner, with named contours."""

from typing import NamedTuple

import numpy as np
import roifile
import xarray as xr
from PIL import Image

from vtlib.corpora.store import checked_file
from vtlib.schema import InputError, make_recording

NAME = "artspeech-stills"
STEMS = {
    "P1": "1612_P1_S16_F0952",
    "P2": "1617_P2_S9_F1478",
    "P3": "1618_P3_S14_F1556",
    "P4": "1628_P4_S4_F0196",
    "P5": "1635_P5_S6_F0324",
}
SPEAKERS = tuple(STEMS)
PIXEL_MM = 136 * 1.62 / 480  # enlarged from 136 px of 1.62 mm


class Still(NamedTuple):
    """One frame, and its contours as (point, 2) arrays under the source's own names."""

    recording: xr.DataArray
    contours: dict[str, np.ndarray]


def load(speaker: str) -> Still:
    """The speaker's frame. The files do not say which contours are open: none is closed here."""
    if speaker not in STEMS:
        raise InputError(f"{NAME} has the speakers {', '.join(SPEAKERS)}, not {speaker}.")
    stem = STEMS[speaker]
    with Image.open(checked_file(NAME, f"VTLN/data/{stem}.png")) as image:
        frame = np.array(image.getchannel("G"))  # red and blue are the neighbouring frames
    rois = roifile.roiread(checked_file(NAME, f"VTLN/data/{stem}.zip"))
    assert isinstance(rois, list)
    contours = {
        # ImageJ counts from a pixel's corner.
        roi.name.removeprefix(f"{stem}_"): (np.asarray(roi.coordinates()) - 0.5) * PIXEL_MM
        for roi in rois
    }
    # A single frame is at time 0 whatever the rate.
    return Still(make_recording(frame[None], pixel_mm=PIXEL_MM, fps=1), contours)
