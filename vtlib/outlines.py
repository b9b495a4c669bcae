"""Outlines of membership maps as unordered ``(n, 2, 2)`` segments, and distances to them.

Compiled, because the distance function needs both for every frame and no ordering:
`skimage.measure.find_contours` spends most of its time on that.
"""

import numba
import numpy as np


def outline_of(membership: np.ndarray, pixel_mm: float) -> np.ndarray:
    """The 0.5 level of a ``(y, x)`` map in mm, by marching squares. The border is no part of it."""
    return _march(np.ascontiguousarray(membership, np.float32), float(pixel_mm))


def distances_to(outline: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The distance from each of `points` to the nearest segment of `outline`."""
    return _distances(
        np.ascontiguousarray(outline, np.float32), np.ascontiguousarray(points, float)
    )


@numba.njit(cache=True)
def _march(level: np.ndarray, pixel_mm: float) -> np.ndarray:
    height, width = level.shape
    # Each crossing starts one segment, or ends one at the border.
    crossings = 0
    for y in range(height):
        for x in range(width - 1):
            crossings += (level[y, x] > 0.5) != (level[y, x + 1] > 0.5)
    for y in range(height - 1):
        for x in range(width):
            crossings += (level[y, x] > 0.5) != (level[y + 1, x] > 0.5)
    segments = np.empty((crossings, 2, 2), np.float32)
    corner_x, corner_y = (0, 1, 1, 0, 0), (0, 0, 1, 1, 0)
    count = 0
    for y in range(height - 1):
        for x in range(width - 1):
            corners = level[y, x], level[y, x + 1], level[y + 1, x + 1], level[y + 1, x]
            if min(corners) > 0.5 or max(corners) <= 0.5:
                continue
            # Going round the cell from an outside corner, each entry pairs with the next exit.
            first = 0
            while corners[first] > 0.5:
                first += 1
            for turn in range(4):
                side = (first + turn) % 4
                here, there = corners[side], corners[(side + 1) % 4]
                if (here > 0.5) != (there > 0.5):
                    part = (0.5 - here) / (there - here)
                    end = int(here > 0.5)
                    along_x = corner_x[side] + part * (corner_x[side + 1] - corner_x[side])
                    along_y = corner_y[side] + part * (corner_y[side + 1] - corner_y[side])
                    segments[count, end, 0] = (x + along_x) * pixel_mm
                    segments[count, end, 1] = (y + along_y) * pixel_mm
                    count += end
    return segments[:count]


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def _distances(outline: np.ndarray, points: np.ndarray) -> np.ndarray:
    # Points are the inner loop, so that it vectorises.
    x, y = points[:, 0].astype(np.float32), points[:, 1].astype(np.float32)
    zero, one = np.float32(0), np.float32(1)
    least = np.full(len(points), 1e12, np.float32)
    for k in range(len(outline)):
        start_x, start_y = outline[k, 0, 0], outline[k, 0, 1]
        edge_x, edge_y = outline[k, 1, 0] - start_x, outline[k, 1, 1] - start_y
        inverse = one / (edge_x * edge_x + edge_y * edge_y + np.float32(1e-12))
        for i in range(len(least)):
            dx, dy = x[i] - start_x, y[i] - start_y
            part = min(max((dx * edge_x + dy * edge_y) * inverse, zero), one)
            dx, dy = dx - part * edge_x, dy - part * edge_y
            least[i] = min(least[i], dx * dx + dy * dy)
    return np.sqrt(least).astype(np.float64)
