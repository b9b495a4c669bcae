"""The lips, the larynx and the palatal anchor, as positions along the centreline."""

import cv2
import numpy as np

from vtlib.distance.centreline import STEP_MM, smooth
from vtlib.distance.gridlines import wall_offsets
from vtlib.outlines import distances_to
from vtlib.schema import INFERIOR, POSTERIOR, SUPERIOR

LIP_FLARE = np.sin(np.radians(25))
ANCHOR_MM = 50.0
PHARYNX_MM = 60.0
NECK_THICKNESS = 0.45
NECK_TO_ARYTENOID_MM = 12.0
BULGE_NOISE_MM = 0.7


def find_lips(radius: np.ndarray, measured: np.ndarray) -> int | None:
    """The first measured gridline, from outside, where the walls flare by less than 25° each.

    Closed lips also have such a place, just in front of their contact, so the profile keeps its
    start when they close.
    """
    flare = -np.diff(smooth(radius, 1.5)) / STEP_MM
    candidates = np.flatnonzero((flare < LIP_FLARE) & measured[:-1])
    return int(candidates[0]) if len(candidates) else None


def find_larynx(
    regions: np.ndarray, points: np.ndarray, clearance: np.ndarray, pixel_mm: float
) -> float | None:
    """The level of the arytenoids: where the posterior wall bulges forward, near the neck.

    The neck begins where the inferior region thins from jaw to throat. Its level weights the
    search, and decides alone if a tracing leaves the arytenoids out.
    """
    behind_velum = np.flatnonzero(clearance[SUPERIOR] < clearance[POSTERIOR])
    top = behind_velum[-1] if len(behind_velum) else 0
    pharynx = points[top:]
    if len(pharynx) * STEP_MM < PHARYNX_MM / 2:
        return None
    down = pharynx[min(int(PHARYNX_MM / STEP_MM), len(pharynx) - 1)] - pharynx[0]
    down /= np.hypot(*down)
    back = np.array([down[1], -down[0]])
    back *= np.sign((pharynx[0] - points[0]) @ back)
    level = np.maximum.accumulate(pharynx @ down)
    levels = np.arange(level[0], level[-1], STEP_MM)
    neck = _neck_level(regions[INFERIOR], down, levels, pixel_mm)
    towards = np.tile(back, (len(pharynx), 1))
    depth = pharynx @ back + wall_offsets(regions[POSTERIOR], pharynx, towards, pixel_mm, 40.0)
    seen = np.isfinite(depth)
    if neck is None or not seen.any():
        return None
    wall = np.interp(levels, level[seen], depth[seen])
    bulge = np.maximum(smooth(wall, 10.0) - smooth(wall, 2.5), 0)
    log_weight = bulge / BULGE_NOISE_MM - 0.5 * ((levels - neck) / NECK_TO_ARYTENOID_MM) ** 2
    weight = np.exp(log_weight - log_weight.max())
    return float(top + np.interp(weight @ levels / weight.sum(), level, np.arange(len(level))))


def find_anchor(roof: np.ndarray, posterior_outline: np.ndarray) -> float | None:
    """Where the roof of the mouth comes within 50 mm of the pharyngeal wall.

    That point is on the hard palate in adults and children, and is set by two structures that do
    not move in speech. `roof` holds the outer ends of the gridlines, from the lips.
    """
    gap = depths_of(roof, posterior_outline)
    first = int(np.argmax(gap < ANCHOR_MM))
    if first == 0:
        return None
    return float(first - (ANCHOR_MM - gap[first]) / (gap[first - 1] - gap[first]))


def depths_of(roof: np.ndarray, posterior_outline: np.ndarray) -> np.ndarray:
    """The distance from each point of the roof to the pharyngeal wall."""
    # Above the palate, the posterior region follows the tracer's habit, not the pharynx.
    return distances_to(posterior_outline[posterior_outline[:, 0, 1] >= roof[:, 1].min()], roof)


def _neck_level(
    inferior: np.ndarray, down: np.ndarray, levels: np.ndarray, pixel_mm: float
) -> float | None:
    y, x = np.divmod(np.flatnonzero(inferior > 0.5), inferior.shape[1])
    bins = ((x * down[0] + y * down[1]) * pixel_mm - levels[0]) / STEP_MM
    counts = np.bincount(bins[bins >= 0].astype(int), minlength=len(levels))
    padded = cv2.copyMakeBorder(counts[:, None] * 1.0, 20, 20, 0, 0, cv2.BORDER_REFLECT_101)
    thickness = smooth(padded.ravel(), max(3.0, pixel_mm))[20:]
    # The image's edge thins the region too, so the last 10 mm do not count.
    thickness = thickness[: max(len(levels) - int(10 / STEP_MM), 1)]
    thick = np.flatnonzero(thickness >= NECK_THICKNESS * thickness.max())
    return None if thick[-1] == len(thickness) - 1 else float(levels[thick[-1]])
