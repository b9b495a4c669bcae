"""Smooth outlines through control points, their deformation, and contact between them."""

import cmath
import math

import numba
import numpy as np

SAMPLES = 6  # points from one control point to the next
_FILM_MM = 0.01  # left between touching tissues, so that rounding never makes them cross


@numba.njit(cache=True)
def closed_spline(controls: np.ndarray) -> np.ndarray:
    """A Hermite curve through the controls, whose tangents scale with each chord: no loops."""
    count = len(controls)
    z = controls[:, 0] + 1j * controls[:, 1]
    chords = np.roll(z, -1) - z
    headings = chords / (np.abs(chords) + 1e-9)
    tangents = (headings + np.roll(headings, 1)) / 2
    curve = np.empty((count * SAMPLES, 2))
    for i in range(count):
        leaving, arriving = tangents[i] * abs(chords[i]), tangents[(i + 1) % count] * abs(chords[i])
        for k in range(SAMPLES):
            t = k / SAMPLES
            point = z[i] + t * t * (3 - 2 * t) * chords[i]
            point += t * (1 - t) * ((1 - t) * leaving - t * arriving)
            curve[i * SAMPLES + k, 0], curve[i * SAMPLES + k, 1] = point.real, point.imag
    return curve


def rotate(points: np.ndarray, degrees: float, pivot: np.ndarray) -> np.ndarray:
    """Turn clockwise as seen in the image, which lifts the face."""
    # As complex numbers this is one product, several times quicker than a matrix of two columns.
    turn, centre = cmath.rect(1, math.radians(degrees)), complex(pivot[0], pivot[1])
    as_complex = np.ascontiguousarray(points, dtype=float).view(complex)
    return (as_complex * turn + centre * (1 - turn)).view(float)


@numba.njit(cache=True, fastmath=True)
def bulge(points: np.ndarray, places: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """Add shifts that each fade, as a Gaussian, from a place given as (x, y, reach)."""
    moved = points.copy()
    for i in range(len(points)):
        for k in range(len(places)):
            dx, dy = points[i, 0] - places[k, 0], points[i, 1] - places[k, 1]
            share = np.exp(-0.5 * (dx * dx + dy * dy) / places[k, 2] ** 2)
            moved[i, 0] += share * shifts[k, 0]
            moved[i, 1] += share * shifts[k, 1]
    return moved


@numba.njit(cache=True)
def visible_part(line: np.ndarray, extent: float, count: int) -> np.ndarray:
    """`count` evenly spaced points on the part of `line` whose x and y lie in ``0..extent``."""
    x, y = line[:, 0], line[:, 1]
    inside = (np.minimum(x, y) >= 0) & (np.maximum(x, y) <= extent)
    x, y = x[inside], y[inside]
    if len(x) < 2:
        return np.full((count, 2), np.nan)
    along = np.zeros(len(x))
    along[1:] = np.cumsum(np.hypot(x[1:] - x[:-1], y[1:] - y[:-1]))
    positions = np.linspace(0, along[-1], count)
    return np.column_stack((np.interp(positions, along, x), np.interp(positions, along, y)))


@numba.njit(cache=True)
def press(line: np.ndarray, wall: np.ndarray, core: np.ndarray) -> None:
    """Flatten `line` in place against `wall`, by drawing its points towards `core`.

    Afterwards no triangle between `core` and a segment of `line` meets the wall.
    """
    points = (line[:, 0] - core[0]) + 1j * (line[:, 1] - core[1])
    corners = (wall[:, 0] - core[0]) + 1j * (wall[:, 1] - core[1])
    radius = np.abs(points)
    dent = np.zeros(len(points))
    for i in range(len(points)):
        for j in range(len(corners) - 1):
            reach = _ray_reach(points[i], corners[j], corners[j + 1])
            dent[i] = max(dent[i], radius[i] * (1 - reach) + _FILM_MM)
    # Soft tissue drags its neighbours along, which rounds the edges of a dent.
    for _ in range(4):
        dent[1:-1] = np.maximum(dent[1:-1], (dent[:-2] + dent[1:-1] + dent[2:]) / 3)
    points *= 1 - dent / radius
    # A corner of the wall can still poke between two points.
    for i in range(len(points) - 1):
        for corner in corners:
            reach = _ray_reach(corner, points[i], points[i + 1])
            if 1 <= reach < np.inf:
                points[i : i + 2] *= (1 - _FILM_MM / abs(corner)) / reach
    line[:, 0], line[:, 1] = points.real + core[0], points.imag + core[1]


@numba.njit(cache=True, inline="always")
def _ray_reach(ray: complex, start: complex, end: complex) -> float:
    """The multiple of `ray`, from the origin, that meets a segment; infinite if none does."""
    before = ray.real * start.imag - ray.imag * start.real
    after = ray.real * end.imag - ray.imag * end.real
    if before * after > 0 or before == after:
        return np.inf
    reach = (start.real * end.imag - start.imag * end.real) / (after - before)
    return reach if reach > 0 else np.inf
