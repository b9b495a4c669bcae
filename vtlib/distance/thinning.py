"""The distance function as van Leeuwen (2019, section 4.3.2) describes it: the reference.

It thins the air to a skeleton, which is slow, and runs on to the edge of the image.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage, signal
from skimage import graph, measure, morphology

from vtlib.geometry import arc_length, line_crossings, points_at, resample, segments_of
from vtlib.schema import INFERIOR, POSTERIOR

UPSCALE, PADDING_PX = 3, 300
GRID_MM, SLOPE_WINDOW_MM = 1.0, 6.0
# The thesis does not give these three.
EROSION_PX, SMOOTHING_WINDOW_PX, REACH_MM = 2, 51, 25.0


class ThinnedProfile(NamedTuple):
    """The result and its steps. Points are (x, y) in mm."""

    skeleton: np.ndarray
    gridline: np.ndarray
    """``(station, end, axis)``: one end, the centre and the other end. Lost ends are NaN."""
    distance: np.ndarray
    interpolated: np.ndarray


def upscale(masks: np.ndarray) -> np.ndarray:
    """``(region, y, x)`` masks at 300%, by cubic spline, then smoothed."""
    zoomed = (ndimage.zoom(m * 1.0, UPSCALE, mode="nearest", grid_mode=True) for m in masks)
    return np.array([ndimage.gaussian_filter(layer, 2) > 0.5 for layer in zoomed])


def thin(upscaled: np.ndarray) -> np.ndarray:
    """The skeleton of the air, after each region is eroded to part it from the others."""
    eroded = [ndimage.binary_erosion(m, iterations=EROSION_PX, border_value=1) for m in upscaled]
    air = ~np.pad(np.any(eroded, axis=0), PADDING_PX)
    return morphology.skeletonize(air, method="lee")[PADDING_PX:-PADDING_PX, PADDING_PX:-PADDING_PX]


def thinned_profile(masks: np.ndarray, pixel_mm: float) -> ThinnedProfile | None:
    """One frame's distance function, or None if the skeleton has no route through the tract."""
    upscaled = upscale(masks)
    skeleton = thin(upscaled)
    route = _shortest_route(skeleton, upscaled)
    if route is None or len(route) < SMOOTHING_WINDOW_PX:
        return None

    def in_mm(rows_and_columns: np.ndarray) -> np.ndarray:
        return ((rows_and_columns[:, ::-1] + 0.5) / UPSCALE - 0.5) * pixel_mm

    centreline = resample(signal.savgol_filter(in_mm(route), SMOOTHING_WINDOW_PX, 2, axis=0), 0.01)
    stations = np.arange(0, arc_length(centreline)[-1], GRID_MM)
    centres, ahead, behind = (
        points_at(centreline, stations + side * SLOPE_WINDOW_MM / 2) for side in (0, 1, -1)
    )
    normals = (ahead - behind)[:, ::-1] * [1, -1] / np.linalg.norm(ahead - behind, axis=1)[:, None]
    tissue = upscaled.any(axis=0)
    outline = segments_of(*map(in_mm, measure.find_contours(tissue, 0.5)))
    crossings = line_crossings(centres, normals, outline)
    below = np.where((crossings < 0) & (crossings > -REACH_MM), crossings, -np.inf).max(axis=1)
    above = np.where((crossings >= 0) & (crossings < REACH_MM), crossings, np.inf).min(axis=1)
    x, y = np.round((centres.T / pixel_mm + 0.5) * UPSCALE - 0.5)
    contact = ndimage.map_coordinates(tissue, [y, x], order=0, mode="nearest")
    paired = np.isfinite(above - below) & ~contact
    if not paired.any():
        return None
    kept = slice(int(paired.argmax()), None)
    distance = np.where(paired, above - below, 0)[kept]
    missing = ndimage.binary_dilation((~paired & ~contact)[kept])
    index = np.arange(len(distance))
    distance[missing] = np.interp(index[missing], index[~missing], distance[~missing])
    offsets = np.where(paired, [below, above], np.nan).T
    offsets = np.insert(offsets, 1, 0, axis=1)
    gridline = centres[:, None] + offsets[..., None] * normals[:, None]
    return ThinnedProfile(in_mm(np.argwhere(skeleton)), gridline[kept], distance, missing)


def _shortest_route(skeleton: np.ndarray, upscaled: np.ndarray) -> np.ndarray | None:
    """From the skeleton's exit at the lips to its exit at the glottis, which prunes the rest."""
    exits = skeleton.copy()
    exits[1:-1, 1:-1] = False
    if not exits.any():
        return None
    to_inferior, to_posterior = (
        ndimage.distance_transform_edt(~upscaled[region])[exits] for region in (INFERIOR, POSTERIOR)
    )
    lips = tuple(np.argwhere(exits)[to_posterior.argmax()])
    glottis = tuple(np.argwhere(exits)[(to_inferior + to_posterior).argmin()])
    search = graph.MCP(np.where(skeleton, 1.0, -1.0))
    steps, _ = search.find_costs([lips], [glottis])
    return np.array(search.traceback(glottis)) if np.isfinite(steps[glottis]) else None
