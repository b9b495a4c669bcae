"""USC-TIMIT sentences with a mask of each region on every frame."""

from pathlib import Path

import numpy as np
import scipy.io
import xarray as xr

from vtlib.corpora.store import checked_file
from vtlib.io import read_recording
from vtlib.schema import make_regions

NAME = "timit-masks"
SPEAKERS = ("F1", "F2", "F3", "F5", "M1", "M2", "M3", "M4")
SENTENCES = (342, 391, 392, 393, 394, 395, 397, 398, 399, 406, 413)


def video_path(speaker: str, sentence: int) -> Path:
    """The clip's video. Some headers claim 30 frames/s: read it with the preset ``usc-68``."""
    return checked_file(NAME, f"Videos/{speaker}/{speaker}_{sentence}.avi")


def load(speaker: str, sentence: int) -> xr.Dataset:
    """One clip: `recording` (time, y, x) and its reference `regions` (time, region, y, x)."""
    recording = read_recording(video_path(speaker, sentence), preset="usc-68")
    frames = scipy.io.loadmat(checked_file(NAME, f"Masks/{speaker}/{sentence}.mat"))["masks"]
    masks = np.array([[frame[f"mask{k}"] for k in (1, 2, 3)] for frame in frames.flat])
    return xr.Dataset(
        {"recording": recording, "regions": make_regions(masks, like=recording)},
        attrs={"corpus": NAME, "speaker": speaker, "sentence": sentence},
    )
