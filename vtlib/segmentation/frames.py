"""What the methods do to frames before they segment them."""

import cv2
import numpy as np

from vtlib.schema import InputError
from vtlib.segmentation.levels import grey_range

TISSUE_GREY = 100.0
COARSE_MM = 12.0
MIN_COARSE_SHARE = 0.6


def finite(frames: np.ndarray) -> np.ndarray:
    """A float copy of the frames, with each one's darkest value where a pixel is missing."""
    if np.iscomplexobj(frames):
        raise InputError("The frames are complex. Give their magnitude.")
    result = frames.astype(np.float32, order="C")
    if not (known := np.isfinite(result)).all():
        darkest = result.min(axis=(1, 2), keepdims=True, where=known, initial=np.inf)
        result = np.where(known, result, np.nan_to_num(darkest, posinf=0))
    return result


def cleaned(frames: np.ndarray) -> np.ndarray:
    """Float frames on one scale, with no missing or absurdly bright pixel.

    In each, the darkest air is 0 and typical tissue is `TISSUE_GREY`. A frame is scaled on its own,
    so neither its units nor the frames beside it matter.
    """
    result = finite(frames)
    low, high = np.array([grey_range(f) for f in result], np.float32).T.reshape(2, -1, 1, 1)
    np.clip(result, low, 2 * high - low, out=result)
    result -= low
    result /= np.where(high > low, high - low, 1)
    # Each pixel is weighted by its brightness, so the amount of air or padding does not count.
    total, squares = result.sum(axis=(1, 2)), np.einsum("tyx,tyx->t", result, result)
    result *= (TISSUE_GREY * total / (squares + 1e-30))[:, None, None]
    return result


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
