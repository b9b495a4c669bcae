"""The exact geometry of one frame, worked out from the outlines and never from pixels."""

from dataclasses import dataclass

import numpy as np
import xarray as xr
from skimage.measure import find_contours

from vtlib.geometry import arc_length, points_at, segments_of
from vtlib.phantom.anatomy import build_shape
from vtlib.phantom.imaging import Placement
from vtlib.phantom.pose import Pose
from vtlib.phantom.raster import signed_distance
from vtlib.phantom.speaker import Speaker
from vtlib.schema import REGIONS, InputError

_GRID_MM = 0.4
_STATION_MM = 0.5
_WIDEST_RADIUS_MM = 25.0


@dataclass(frozen=True)
class Geometry:
    """Lengths are mm, and points are (x, y) in the image."""

    polygons: dict[str, np.ndarray]  # by region; the last point repeats the first
    midline: np.ndarray  # lips to glottis, as far from the inferior wall as from the others
    station: np.ndarray  # distance along the midline
    width: np.ndarray  # diameter of the inscribed circle at each point of the midline
    lips: np.ndarray
    glottis: np.ndarray
    arytenoid: np.ndarray


def exact_geometry(speaker: Speaker, simulation: xr.Dataset, frame: int = 0) -> Geometry:
    """The exact outlines, midline and widths of one simulated frame, in mm.

    Parameters
    ----------
    speaker
        A simulated speaker, from `Speaker.from_seed`.
    simulation
        What `simulate` or `simulate_poses` gave for that speaker.
    frame
        The frame's number, counted from 0.

    Examples
    --------
    >>> speaker = vtlib.phantom.Speaker.from_seed(0)
    >>> truth = vtlib.phantom.exact_geometry(speaker, vtlib.phantom.simulate(speaker, "AA"), 0)
    >>> len(truth.width) == len(truth.midline)
    True
    """
    if simulation.attrs.get("speaker_seed") != speaker.seed:
        raise InputError("This is not a simulation of that speaker. Pass the one who made it.")
    articulation = np.atleast_2d(simulation["articulation"].values)
    if not -len(articulation) <= frame < len(articulation):
        raise InputError(f"There is no frame {frame}: the simulation has {len(articulation)}.")
    shape = build_shape(speaker, Pose(*articulation[frame].tolist()))
    head = Placement(*simulation.attrs["head_placement"])
    polygons = [head.to_image(polygon) for polygon in shape.polygons]
    lips, glottis, arytenoid = head.to_image(np.array([shape.lips, shape.glottis, shape.arytenoid]))

    course = _equidistant_line(polygons, lips, glottis)
    length = arc_length(course)[-1]
    station = np.linspace(0, length, round(length / _STATION_MM) + 1)
    midline = points_at(course, station)
    superior, inferior, posterior = (_distance(midline, polygon) for polygon in polygons)
    width = inferior + np.minimum(superior, posterior)
    by_region = dict(zip(REGIONS, polygons, strict=True))
    return Geometry(by_region, midline, station, width, lips, glottis, arytenoid)


def _equidistant_line(polygons: list[np.ndarray], start: np.ndarray, end: np.ndarray) -> np.ndarray:
    corner = start - (20, 60)
    size = int((end - corner).max() / _GRID_MM + 30 / _GRID_MM)
    superior, inferior, posterior = (
        signed_distance(polygon - corner, size, _GRID_MM, _WIDEST_RADIUS_MM) for polygon in polygons
    )
    # Signed distances still change sides where the walls touch, so the line survives contact.
    lines = find_contours(inferior - np.maximum(superior, posterior), 0)
    lines = [line[:, ::-1] * _GRID_MM + corner for line in lines]
    line = min(lines, key=lambda each: np.linalg.norm(each - end, axis=1).min())
    first, last = (np.linalg.norm(line - point, axis=1).argmin() for point in (start, end))
    return line[first : last + 1] if first < last else line[last : first + 1][::-1]


def _distance(points: np.ndarray, polygon: np.ndarray) -> np.ndarray:
    start, end = segments_of(polygon).transpose(1, 0, 2)
    edge, offset = end - start, points[:, None] - start
    along = ((offset * edge).sum(axis=-1) / ((edge**2).sum(axis=-1) + 1e-12)).clip(0, 1)
    return np.linalg.norm(offset - along[..., None] * edge, axis=-1).min(axis=1)
