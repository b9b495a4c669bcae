"""What the methods do to frames before they segment them."""

import cv2
import numpy as np

COARSE_MM = 12.0
MIN_COARSE_SHARE = 0.6


def shows_anatomy(frames: np.ndarray, pixel_mm: float) -> np.ndarray:
    """For each frame, whether most of its contrast lasts when it is averaged over 12 mm.

    A head's does. That of noise or a hot pixel does not, and a flat frame has none.
    """
    size = [max(round(n * pixel_mm / COARSE_MM), 2) for n in frames.shape[:0:-1]]
    shown = np.zeros(len(frames), bool)
    for index, frame in enumerate(frames):
        frame = frame.astype(np.float32)
        if np.isfinite(frame).all():
            coarse = cv2.resize(frame, size, interpolation=cv2.INTER_AREA)
            fine_spread, coarse_spread = (cv2.meanStdDev(f)[1].item() for f in (frame, coarse))
            shown[index] = coarse_spread > MIN_COARSE_SHARE * fine_spread and np.ptp(frame) > 0
    return shown


def equalise(image: np.ndarray, clip_limit: float, grid_size: int) -> np.ndarray:
    """CLAHE on an 8-bit image. The clip limit is in OpenCV's units, as in the thesis."""
    return cv2.createCLAHE(clip_limit, (grid_size, grid_size)).apply(image)
