"""Polyline maths. A polyline is an ``(n, 2)`` array of (x, y) points."""

import numpy as np


def arc_length(line: np.ndarray) -> np.ndarray:
    """The distance along `line` of each of its points."""
    return np.concatenate([[0.0], np.hypot(*(line[1:] - line[:-1]).T).cumsum()])


def points_at(line: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """The points that lie at the distances `positions` along `line`."""
    along = arc_length(line)
    return np.stack([np.interp(positions, along, axis) for axis in line.T], axis=-1)


def resample(line: np.ndarray, spacing: float) -> np.ndarray:
    """Points every `spacing` along `line`, from its start."""
    return points_at(line, np.arange(0.0, arc_length(line)[-1] + 1e-9, spacing))


def segments_of(*lines: np.ndarray) -> np.ndarray:
    """The ``(n, 2, 2)`` start and end points of the segments of one or more polylines."""
    return np.concatenate([np.stack([line[:-1], line[1:]], axis=1) for line in lines])


def line_crossings(origins: np.ndarray, directions: np.ndarray, segments: np.ndarray) -> np.ndarray:
    """For each line ``origin + t * direction`` and each segment, the t where they cross, or NaN."""
    start, edge = segments[:, 0], segments[:, 1] - segments[:, 0]
    offset = start - origins[:, None]
    with np.errstate(divide="ignore", invalid="ignore"):
        determinant = _cross(directions[:, None], edge)
        along_line = _cross(offset, edge) / determinant
        along_segment = _cross(offset, directions[:, None]) / determinant
    return np.where((along_segment >= 0) & (along_segment < 1), along_line, np.nan)


def membership_from_distance(signed_distance: np.ndarray, pixel_mm: float) -> np.ndarray:
    """Memberships from a distance in mm that is positive inside.

    The ramp is two pixels wide, so linear interpolation finds a straight outline exactly.
    """
    return np.clip(0.5 + signed_distance / (2 * pixel_mm), 0, 1).astype(np.float32)


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
