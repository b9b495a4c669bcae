"""Where gridlines meet a wall."""

import numba
import numpy as np


@numba.njit(cache=True, fastmath=True)
def wall_offsets(
    wall: np.ndarray, origins: np.ndarray, towards: np.ndarray, pixel_mm: float, reach_mm: float
) -> np.ndarray:
    """How far `wall` lies from each origin along the unit vector `towards`, in mm.

    An origin inside the wall gives a negative offset, to the surface behind it. Where there is no
    surface within reach or within the image, the offset is NaN.
    """
    height, width = wall.shape
    offsets = np.full(len(origins), np.nan)
    step = 0.25  # pixels
    for i in range(len(origins)):
        x, y = origins[i, 0] / pixel_mm, origins[i, 1] / pixel_mm
        previous = sample(wall, x, y)
        inside = previous > 0.5
        stride = -step if inside else step
        for k in range(1, int(reach_mm / pixel_mm / step) + 1):
            x, y = x + stride * towards[i, 0], y + stride * towards[i, 1]
            if not (-0.5 <= x <= width - 0.5 and -0.5 <= y <= height - 0.5):
                break
            level = sample(wall, x, y)
            if (level > 0.5) != inside:
                offsets[i] = (k - (level - 0.5) / (level - previous)) * stride * pixel_mm
                break
            previous = level
    return offsets


@numba.njit(cache=True, fastmath=True, inline="always")
def sample(image: np.ndarray, x: float, y: float) -> float:
    height, width = image.shape
    x, y = min(max(x, 0.0), width - 1.0), min(max(y, 0.0), height - 1.0)
    column, row = min(int(x), width - 2), min(int(y), height - 2)
    dx, dy = x - column, y - row
    top = image[row, column] + dx * (image[row, column + 1] - image[row, column])
    bottom = image[row + 1, column] + dx * (image[row + 1, column + 1] - image[row + 1, column])
    return top + dy * (bottom - top)
