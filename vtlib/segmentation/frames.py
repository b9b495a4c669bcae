"""What the methods do to frames before they segment them."""

import math

import cv2
import numpy as np

from vtlib.schema import InputError

COARSE_MM = 12.0
MIN_COARSE_SHARE = 0.6


def cleaned(frames: np.ndarray) -> np.ndarray:
    """Float frames whose darkest air is 0, with no missing or absurdly bright pixel."""
    if np.iscomplexobj(frames):
        raise InputError("The frames are complex. Give their magnitude.")
    flat = frames.reshape(len(frames), -1).astype(np.float32)
    if not (known := np.isfinite(flat)).all():
        darkest = flat.min(axis=1, keepdims=True, where=known, initial=np.inf)
        flat = np.where(known, flat, np.nan_to_num(darkest, posinf=0))
    outliers = flat.shape[1] // 1000 + 1
    ordered = np.sort(flat, axis=1)
    low, high = ordered[:, [outliers]], ordered[:, [-1 - outliers]]
    flat = np.clip(flat - low, 0, 2 * (high - low))
    # A raw reconstruction's values can be as small as the methods' guards against dividing by 0.
    if 0 < (brightest := float(flat.max(initial=0))) < 1:
        flat = np.ldexp(flat, 8 - math.frexp(brightest)[1])
    return flat.reshape(frames.shape)


def shows_anatomy(frames: np.ndarray, pixel_mm: float) -> np.ndarray:
    """For each `cleaned` frame, whether most of its contrast lasts when it is averaged over 12 mm.

    A head's does. That of noise does not, and a flat frame has none.
    """
    size = [max(round(n * pixel_mm / COARSE_MM), 2) for n in frames.shape[:0:-1]]
    shown = np.zeros(len(frames), bool)
    for index, frame in enumerate(frames):
        coarse = cv2.resize(frame, size, interpolation=cv2.INTER_AREA)
        fine_spread, coarse_spread = (cv2.meanStdDev(f)[1].item() for f in (frame, coarse))
        shown[index] = coarse_spread > MIN_COARSE_SHARE * fine_spread
    return shown


def likeness(frames: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Each frame's correlation with `reference`."""
    rows = np.concatenate([reference[None], frames], dtype=np.float32).reshape(len(frames) + 1, -1)
    rows -= rows.mean(axis=1, keepdims=True)
    rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None] + 1e-30
    return np.einsum("ij,j->i", rows[1:], rows[0])


def equalise(image: np.ndarray, clip_limit: float, grid_size: int) -> np.ndarray:
    """CLAHE on an 8-bit image. The clip limit is in OpenCV's units, as in the thesis."""
    return cv2.createCLAHE(clip_limit, (grid_size, grid_size)).apply(image)
