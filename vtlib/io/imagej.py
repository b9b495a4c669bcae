"""Outlines of ImageJ: ``.roi`` files, and ``.zip`` sets of them."""

import struct
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from roifile import ROI_OPTIONS, ROI_SUBTYPE, ROI_TYPE, ImagejRoi, roiread, roiwrite

from vtlib.schema import InputError

MAX_UNPACKED_MB = 200
_LINES = (ROI_TYPE.POLYLINE, ROI_TYPE.FREELINE)
_AREAS = (ROI_TYPE.POLYGON, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED, ROI_TYPE.RECT, ROI_TYPE.OVAL)
_CURVE_POINTS = 16  # from one knot to the next, and in a quarter of an oval
# The steps of a composite's path are Java's: move, line, quadratic curve, cubic curve and close.
_MOVE, _POINTS_IN_STEP = 0, (1, 1, 2, 3, 0)


class Outline(NamedTuple):
    name: str
    points: np.ndarray
    """(x, y) in pixels, from the centre of the first. A row of NaN separates parts and holes."""
    frame: int | None


def read_outlines(path: Path) -> list[Outline]:
    """The areas and the lines that can enclose one. Points, arrows and text are left out."""
    try:
        size = path.stat().st_size
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                size = sum(entry.file_size for entry in archive.infolist())
        if size > MAX_UNPACKED_MB * 1e6:
            raise InputError(f"{path} unpacks to over {MAX_UNPACKED_MB} MB: too much for outlines.")
        rois = roiread(path)
        return [
            # Areas count from a pixel's corner, and lines from its centre.
            Outline(roi.name, _points(roi) - 0.5 * (roi.roitype in _AREAS), _frame(roi))
            for roi in (rois if isinstance(rois, list) else [rois])
            if roi.roitype in _AREAS + _LINES
            and roi.subtype not in (ROI_SUBTYPE.TEXT, ROI_SUBTYPE.IMAGE)
        ]
    except InputError:
        raise
    except (OSError, ValueError, TypeError, IndexError, struct.error, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is cut off, or holds no outlines of ImageJ.") from error


def _points(roi: ImagejRoi) -> np.ndarray:
    if roi.multi_coordinates is not None:
        return _composite(roi.multi_coordinates.astype(float))
    if roi.roitype in (ROI_TYPE.RECT, ROI_TYPE.OVAL):
        return _rounded_box(roi)
    points = np.asarray(roi.coordinates(), float)
    if roi.options & ROI_OPTIONS.SPLINE_FIT and len(points) > 2:
        return _spline(points, closed=roi.roitype in _AREAS)
    return points


def _spline(knots: np.ndarray, *, closed: bool) -> np.ndarray:
    """ImageJ saves only the knots, and spaces them by the square root of their distances."""
    from scipy.interpolate import CubicSpline  # slow to import

    knots = np.vstack([knots, knots[:1]]) if closed else knots
    steps = np.sqrt(np.linalg.norm(np.diff(knots, axis=0), axis=1)).clip(0.001)
    places = np.concatenate([[0], steps.cumsum()])
    curve = CubicSpline(places, knots, bc_type="periodic" if closed else "natural")
    return curve(np.linspace(0, places[-1], _CURVE_POINTS * len(knots)))


def _rounded_box(roi: ImagejRoi) -> np.ndarray:
    """A rectangle, whose corners may be round. Those of an oval are so large that they meet."""
    corner, size = np.array([[roi.left, roi.top], [roi.right - roi.left, roi.bottom - roi.top]])
    if roi.subpixelrect:
        corner, size = np.array([[roi.xd, roi.yd], [roi.widthd, roi.heightd]])
    radii = (size if roi.roitype == ROI_TYPE.OVAL else size.clip(0, roi.rounded_rect_arc_size)) / 2
    arcs = []
    for quarter, side in enumerate([(1, 1), (-1, 1), (-1, -1), (1, -1)]):
        angles = np.linspace(quarter, quarter + 1, _CURVE_POINTS if radii.any() else 1) * np.pi / 2
        centre = corner + size / 2 + side * (size / 2 - radii)
        arcs.append(centre + radii * np.column_stack([np.cos(angles), np.sin(angles)]))
    return np.vstack(arcs)


def _composite(path: np.ndarray) -> np.ndarray:
    """What the brush, or adding and subtracting areas, leaves. roifile reads none with curves."""
    from scipy.interpolate import BPoly  # slow to import

    points: list[np.ndarray] = []
    while len(path):
        step, count = path[0], _POINTS_IN_STEP[int(path[0])]
        given, path = path[1 : 1 + 2 * count].reshape(count, 2), path[1 + 2 * count :]
        if step == _MOVE and points:
            points.append(np.full(2, np.nan))
        if count > 1:
            bezier = BPoly(np.vstack([points[-1], given])[:, None], [0, 1])
            given = bezier(np.linspace(0, 1, _CURVE_POINTS)[1:])
        points.extend(given)
    return np.array(points)


def write_outlines(path: Path, polygons: Mapping[str, np.ndarray]) -> None:
    """A ``.zip`` of polygons, whose corners can be dragged."""
    rois = [
        ImagejRoi.frompoints(np.float32(points + 0.5), name=name)
        for name, points in polygons.items()
    ]
    for roi in rois:
        roi.roitype = ROI_TYPE.POLYGON
    roiwrite(path, rois, mode="w")


def _frame(roi: ImagejRoi) -> int | None:
    position = roi.t_position if roi.t_position > 1 else roi.position or roi.z_position
    return position - 1 if position else None
