"""USC-TIMIT sentences with sub-pixel outlines of the regions, and five landmarks."""

from pathlib import Path

import numpy as np
import scipy.io
import xarray as xr

from vtlib.corpora.registry import CORPORA
from vtlib.corpora.store import checked_file
from vtlib.io import read_recording
from vtlib.schema import REGIONS, pixel_size

NAME = "timit-polygons"
# AVR suggests the alveolar ridge, but marks the bottom of the cleft behind the lower lip.
LANDMARKS = {
    "upper_lip": "UL",
    "lower_lip": "LL",
    "velum_tip": "VEL",
    "lower_lip_cleft": "AVR",
    "low_pharyngeal_wall": "GLTB",
}


def clips() -> list[tuple[str, int]]:
    """Every (speaker, sentence). Nine are in `timit_masks` too: mind them in a split."""
    stems = (Path(path).stem.split("_") for path in CORPORA[NAME].files if path.endswith(".avi"))
    return [(speaker, int(sentence)) for speaker, sentence in stems]


def video_path(speaker: str, sentence: int) -> Path:
    return checked_file(NAME, f"dataset/{speaker}_{sentence:03}.avi")


def load(speaker: str, sentence: int) -> xr.Dataset:
    """One clip: `recording`, `polygons`, `landmarks` and `traced`.

    `polygons` is (time, region, point, axis), padded with NaN after each outline's last point, and
    `landmarks` is (time, landmark, axis). A frame that was not `traced` is all NaN.
    """
    recording = read_recording(video_path(speaker, sentence), preset="usc-68")
    file = checked_file(NAME, f"dataset/{speaker}_{sentence:03}.mat")
    frames = scipy.io.loadmat(file, simplify_cells=True)["annotation"]
    outlines = [[frame[f"contour{k}"] for k in (1, 2, 3)] for frame in frames]
    longest = max(len(outline) for frame in outlines for outline in frame)
    polygons = np.full((len(frames), len(REGIONS), longest, 2), np.nan)
    landmarks = np.full((len(frames), len(LANDMARKS), 2), np.nan)
    traced = np.array([len(frame[0]) > 0 for frame in outlines])
    for index in np.flatnonzero(traced):
        landmarks[index] = [frames[index][field] for field in LANDMARKS.values()]
        for region, outline in enumerate(outlines[index]):
            polygons[index, region, : len(outline)] = outline
    polygons, landmarks = ((points - 1) * pixel_size(recording) for points in (polygons, landmarks))
    return xr.Dataset(
        {
            "recording": recording,
            "polygons": (("time", "region", "point", "axis"), polygons, {"units": "mm"}),
            "landmarks": (("time", "landmark", "axis"), landmarks, {"units": "mm"}),
            "traced": ("time", traced),
        },
        {"region": list(REGIONS), "landmark": list(LANDMARKS), "axis": ["x", "y"]},
        {"corpus": NAME, "speaker": speaker, "sentence": sentence},
    )
