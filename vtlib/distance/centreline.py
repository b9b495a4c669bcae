"""The line midway between the inferior region and the other two.

By construction it has the inferior region on one side all the way, so it cannot turn into the
nose, and it goes on through contact, where there is no air to thin.
"""

from typing import NamedTuple

import cv2
import numba
import numpy as np

from vtlib.geometry import resample
from vtlib.outlines import distances_to, outline_of
from vtlib.schema import INFERIOR, POSTERIOR, SUPERIOR

STEP_MM = 1.0
MAX_RADIUS_MM = 35.0
MIN_LENGTH_MM = 30.0
SMOOTHING_MM = 4.0


class Walls(NamedTuple):
    """One frame's tissue on either side of the airway, as memberships and as outlines."""

    inner: np.ndarray
    outer: np.ndarray
    outlines: tuple[np.ndarray, ...]
    pixel_mm: float

    @classmethod
    def of(cls, regions: np.ndarray, pixel_mm: float) -> "Walls":
        outer = np.maximum(regions[SUPERIOR], regions[POSTERIOR])
        outlines = tuple(outline_of(region, pixel_mm) for region in regions)
        return cls(regions[INFERIOR], outer, outlines, pixel_mm)

    def clearances(self, points: np.ndarray) -> np.ndarray:
        """``(region, point)`` distances in mm to each region's outline."""
        return np.array([distances_to(outline, points) for outline in self.outlines])


class Centreline(NamedTuple):
    """Points `STEP_MM` apart, from in front of the lips to beyond the larynx."""

    points: np.ndarray
    outward: np.ndarray
    """Unit normals that point away from the inferior region."""


def find_centreline(walls: Walls) -> Centreline | None:
    """The centreline, or None if the regions enclose no airway."""
    route = _pixel_route(walls)
    if route is None:
        return None
    points = smooth(resample(route, STEP_MM), max(SMOOTHING_MM, walls.pixel_mm))
    if len(points) * STEP_MM < MIN_LENGTH_MM:
        return None
    # The pixel route is up to a pixel off centre. Move it there with the sub-pixel outlines.
    clearance = walls.clearances(points)
    to_inner = clearance[INFERIOR] * _side(walls.inner, points, walls.pixel_mm)
    to_outer = np.minimum(clearance[SUPERIOR], clearance[POSTERIOR])
    to_outer *= _side(walls.outer, points, walls.pixel_mm)
    shift = np.clip((to_outer - to_inner) / 2, -2 * walls.pixel_mm, 2 * walls.pixel_mm)
    points = resample(smooth(points + shift[:, None] * _normals(points), SMOOTHING_MM), STEP_MM)
    outward = _normals(points)
    # The lips are at the end that runs along the superior region, whichever way the head faces.
    behind = clearance[SUPERIOR] > clearance[POSTERIOR]
    if behind[: len(behind) // 2].sum() > behind[(len(behind) + 1) // 2 :].sum():
        return Centreline(points[::-1].copy(), outward[::-1].copy())
    return Centreline(points, outward)


def smooth(values: np.ndarray, sigma_mm: float) -> np.ndarray:
    """Gaussian smoothing along the first axis that keeps the ends, and their slopes, in place."""
    columns = np.ascontiguousarray(values.reshape(len(values), -1), float)
    return _smooth(columns, sigma_mm / STEP_MM).reshape(values.shape)


def _pixel_route(walls: Walls) -> np.ndarray | None:
    """The edge of the pixels that are nearest the inferior region, where it runs in the airway."""
    to_inner, to_outer = (
        cv2.distanceTransform((wall <= 0.5).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
        for wall in (walls.inner, walls.outer)
    )
    nearer_inner = to_inner - walls.inner < to_outer - walls.outer
    edges, _ = cv2.findContours(
        nearer_inner.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
    )
    if not edges:
        return None
    edge = max(edges, key=cv2.contourArea)[:, 0]
    x, y = edge.T
    height, width = nearer_inner.shape
    radius = to_inner[y, x] * walls.pixel_mm
    usable = (x > 0) & (y > 0) & (x < width - 1) & (y < height - 1) & (radius <= MAX_RADIUS_MM)
    if usable.all() or not usable.any():
        return None
    order = (np.arange(len(edge)) + usable.argmin()) % len(edge)
    order, stretch = order[usable[order]], np.cumsum(~usable[order])[usable[order]]
    # Of the usable stretches, the airway is the one with most points close to the walls.
    closeness = np.bincount(stretch, weights=MAX_RADIUS_MM - radius[order])
    return edge[order[stretch == closeness.argmax()]] * walls.pixel_mm


def _side(wall: np.ndarray, points: np.ndarray, pixel_mm: float) -> np.ndarray:
    """-1 for points inside `wall`, else 1."""
    pixels = (points / pixel_mm).astype(np.float32)[None]
    level = cv2.remap(wall, pixels, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
    return np.where(level[0] > 0.5, -1.0, 1.0)


@numba.njit(cache=True)
def _normals(points: np.ndarray) -> np.ndarray:
    # OpenCV lists an outer edge anticlockwise on screen, which fixes the outward side.
    normals = np.empty_like(points)
    for i in range(len(points)):
        before, after = max(i - 3, 0), min(i + 3, len(points) - 1)
        dx, dy = points[after, 0] - points[before, 0], points[after, 1] - points[before, 1]
        length = np.hypot(dx, dy) + 1e-12
        normals[i, 0], normals[i, 1] = -dy / length, dx / length
    return normals


@numba.njit(cache=True, fastmath=True)
def _smooth(values: np.ndarray, sigma: float) -> np.ndarray:
    last = len(values) - 1
    reach = min(int(3 * sigma), last)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    weights /= weights.sum()
    result = np.empty_like(values)
    padded = np.empty(len(values) + 2 * reach)
    for column in range(values.shape[1]):
        for i in range(len(values)):
            padded[reach + i] = values[i, column]
        for k in range(1, reach + 1):
            padded[reach - k] = 2 * values[0, column] - values[k, column]
            padded[reach + last + k] = 2 * values[last, column] - values[last - k, column]
        for i in range(len(values)):
            total = 0.0
            for k in range(len(weights)):
                total += weights[k] * padded[i + k]
            result[i, column] = total
    return result
