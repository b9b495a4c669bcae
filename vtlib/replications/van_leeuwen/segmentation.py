"""Segmentation as van Leeuwen (2019, chapter 3) describes it, inside a crop around the mouth."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import cv2
import numpy as np
import xarray as xr
from scipy import ndimage, signal

from vtlib.schema import RECORDING_DIMS, REGIONS, make_recording, make_regions, pixel_size
from vtlib.segmentation.chan_vese import chan_vese
from vtlib.segmentation.frames import equalise

CROP_PX, RESAMPLED_PX = 44, 98
# (x, y); the thesis does not give it. With the tip inside, large heads lose the pharyngeal wall.
NOSE_IN_CROP = (-4, 2)
_STRIPE_PX = 4
_LIPS_AHEAD_PX = 6  # the most that they can stand out in front of the nose


class Parameters(NamedTuple):
    """The seven tuned parameters of Table 3.7.2, with its defaults."""

    mu: float = 1.2
    lambda1: float = 1.0
    lambda2: float = 1.0
    dt: float = 0.5
    clip_limit: float = 0.5
    grid_size: int = 4
    k: int = 1


LIMITS = {
    "mu": (0.01, 1.5),
    "lambda1": (0.1, 2.0),
    "lambda2": (0.1, 2.0),
    "dt": (0.5, 2.0),
    "clip_limit": (0.0, 15.0),
    "grid_size": (2, 10),
    "k": (1, 10),
}


def nose_tip(recording: xr.DataArray) -> tuple[int, int]:
    """The (x, y) pixel of the nose tip, from summed intensities (section 3.3.2).

    The thesis gives no rule beyond peaks and a threshold. Here the nose is the highest peak of
    the face's profile in the upper half of the image. Faces point left.
    """
    mean = ndimage.gaussian_filter(recording.mean("time").values, 0.7)
    mean = mean[: len(mean) // 2, _STRIPE_PX:]
    tissue = mean > mean.min() + 0.25 * np.ptp(mean)
    forward = np.where(tissue.any(axis=1), -tissue.argmax(axis=1), -mean.shape[1])
    peaks, _ = signal.find_peaks(forward, prominence=1, height=forward.max() - _LIPS_AHEAD_PX)
    row = int(peaks[0] if len(peaks) else forward.argmax())
    return _STRIPE_PX - int(forward[row]), row


def crop(array: xr.DataArray, nose: tuple[int, int]) -> xr.DataArray:
    """Cut 44 px around the mouth from a recording or its regions, and enlarge it to 98."""
    left, top = (
        int(np.clip(tip - offset, 0, array.sizes[dim] - CROP_PX))
        for tip, offset, dim in zip(nose, NOSE_IN_CROP, "xy", strict=True)
    )
    window = array.values[..., top : top + CROP_PX, left : left + CROP_PX]
    size = (RESAMPLED_PX, RESAMPLED_PX)
    planes = [cv2.resize(plane, size) for plane in window.reshape(-1, CROP_PX, CROP_PX)]
    enlarged = np.reshape(planes, (*window.shape[:-2], *size))
    frames = enlarged if array.dims == RECORDING_DIMS else enlarged[:, 0]
    recording = make_recording(
        frames, pixel_mm=pixel_size(array) * CROP_PX / RESAMPLED_PX, fps=array.attrs.get("fps", 1)
    ).assign_coords(time=array["time"])
    return recording if array.dims == RECORDING_DIMS else make_regions(enlarged, like=recording)


def segment_region(
    image: np.ndarray,
    start: np.ndarray,
    parameters: Parameters,
    *,
    solver: Callable[..., np.ndarray] = chan_vese,
) -> np.ndarray:
    """One region's mask in one 8-bit image, evolved from the membership map `start`."""
    mu, lambda1, lambda2, dt, clip_limit, grid_size, k = parameters
    # The level set must start signed: a 0/1 map is accepted, and floods the image.
    signed = 2 * ndimage.uniform_filter(start.astype(np.float32), k) - 1
    image = equalise(image, clip_limit, grid_size)
    return solver(image, signed, mu=mu, lambda1=lambda1, lambda2=lambda2, dt=dt) > 0


def segment_crop(
    recording: xr.DataArray,
    start: np.ndarray,
    parameters: Mapping[str, Parameters],
    *,
    from_previous: bool = False,
) -> xr.DataArray:
    """Segment each frame of a cropped recording from the ``(region, y, x)`` map `start`.

    With `from_previous`, each frame starts from the one before, which section 3.3.3 rejects.
    """
    masks = []
    for image in recording.values:
        pairs = zip(REGIONS, start, strict=True)
        masks.append([segment_region(image, layer, parameters[name]) for name, layer in pairs])
        if from_previous:
            start = np.array(masks[-1])
    return make_regions(np.array(masks), like=recording)
