"""From outlines to values on a pixel grid whose first pixel is centred on (0, 0)."""

import numba
import numpy as np


@numba.njit(cache=True, fastmath=True)
def signed_distance(polygon: np.ndarray, size: int, pixel_mm: float, limit: float) -> np.ndarray:
    """The exact distance to a closed polygon, positive inside, cut off at `limit` mm."""
    band = limit / pixel_mm
    squared = np.full((size, size), band * band, np.float32)
    crossings = np.zeros((size, size + 1), np.bool_)
    for i in range(len(polygon) - 1):
        x0, y0 = polygon[i, 0] / pixel_mm, polygon[i, 1] / pixel_mm
        x1, y1 = polygon[i + 1, 0] / pixel_mm, polygon[i + 1, 1] / pixel_mm
        dx, dy = x1 - x0, y1 - y0
        scale = 1 / (dx * dx + dy * dy + 1e-12)
        left, right = _span(x0, x1, band, size)
        top, bottom = _span(y0, y1, band, size)
        for y in range(top, bottom):
            if (y0 <= y) != (y1 <= y):
                column = int(np.ceil(x0 + (y - y0) / dy * dx))
                crossings[y, min(max(column, 0), size)] ^= True
            for x in range(left, right):
                t = min(max(((x - x0) * dx + (y - y0) * dy) * scale, 0.0), 1.0)
                squared[y, x] = min(squared[y, x], (x - x0 - t * dx) ** 2 + (y - y0 - t * dy) ** 2)
    distance = np.sqrt(squared) * np.float32(pixel_mm)
    for y in range(size):
        inside = False
        for x in range(size):
            inside ^= crossings[y, x]
            if not inside:
                distance[y, x] = -distance[y, x]
    return distance


@numba.njit(cache=True, fastmath=True)
def spread(anchors: np.ndarray, vectors: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """Interpolate the anchors' vectors on the grid ``nodes × nodes``, by inverse distance."""
    xs, ys = anchors[:, 0].astype(np.float32), anchors[:, 1].astype(np.float32)
    us, vs = vectors[:, 0].astype(np.float32), vectors[:, 1].astype(np.float32)
    field = np.empty((len(nodes), len(nodes), 2), np.float32)
    for row, y in enumerate(nodes):
        for column, x in enumerate(nodes):
            total = u = v = np.float32(0)
            for i in range(len(xs)):
                squared = (xs[i] - x) * (xs[i] - x) + (ys[i] - y) * (ys[i] - y) + np.float32(4)
                weight = np.float32(1) / (squared * squared)
                total += weight
                u += weight * us[i]
                v += weight * vs[i]
            field[row, column, 0], field[row, column, 1] = u / total, v / total
    return field


@numba.njit(cache=True, inline="always")
def _span(a: float, b: float, margin: float, size: int) -> tuple[int, int]:
    return max(int(np.ceil(min(a, b) - margin)), 0), min(int(max(a, b) + margin) + 1, size)
