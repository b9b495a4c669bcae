"""From the voxel grid on which a tracing was drawn to the upright frames of its recording."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from vtlib.schema import InputError

PARALLEL = 0.8  # the least cosine between two axes that run the same way
# The placements of an upright sagittal frame that faces left or right, at an unknown place.
SAGITTAL = tuple(np.array([[0, back, 0], [0, 0, -1], [np.nan] * 3]) for back in (1, -1))


class Grid(NamedTuple):
    affine: np.ndarray
    """From a voxel's (i, j, k) to the scanner's mm, as in `Stack.placement`."""
    offset: tuple[int, ...] = (0, 0, 0)
    """Where its first voxel is in the image that was traced, if it is cropped."""


def on_frames(
    path: Path,
    masks: np.ndarray,
    grid: Grid,
    shape: tuple[int, ...],
    placement: np.ndarray | None,
    frame: int | None,
) -> np.ndarray:
    """``(region, y, x)`` memberships from ``(region, i, j, k, ...)`` masks."""
    axes, places = _places(masks.shape[1:4], grid, shape, placement)
    masks = np.moveaxis(masks, [1 + axis for axis in axes], [-1, -2])
    masks = masks.reshape(len(masks), -1, *masks.shape[-2:])
    first = grid.offset[3 - sum(axes)]
    drawn = (np.flatnonzero(masks.any(axis=(0, 2, 3))) + first).tolist()
    if len(drawn) != 1 and frame not in drawn:
        raise InputError(f"The tracing {path} is drawn on the frames {drawn[:10]}, not on {frame}.")
    masks = masks[:, (frame if frame in drawn else drawn[0]) - first]
    weights = []
    for place, used in zip(places, (masks.any(axis=(0, 1)), masks.any(axis=(0, 2))), strict=True):
        distances = abs(place[:, None] - np.arange(used.size))
        if distances.min(axis=0)[used].max() > 0.51 * max(abs(place[1] - place[0]), 1):
            raise InputError(
                f"The tracing {path} reaches beyond frames of {shape[1]} × {shape[0]} px. "
                "Name the recording that it was drawn on, with --traced-on."
            )
        weights.append((1 - distances).clip(0))
    return (weights[1] @ masks @ weights[0].T).clip(0, 1).astype(np.float32)


def _places(
    sizes: tuple[int, ...], grid: Grid, shape: tuple[int, ...], placement: np.ndarray | None
) -> tuple[list[int], list[np.ndarray]]:
    """The grid's axes that run across and down, and where each column and each row is on them."""
    counts, directions = shape[::-1], grid.affine[:3, :3]
    axes, signs = [0, 1], [1, 1]
    # A picture has no place in the scanner, so the editors give it the identity.
    if placement is not None and not np.allclose(directions[:, :2], np.eye(3, 2)):
        cosines = _unit(placement[:2]) @ _unit(directions.T).T
        if abs(cosines).max(axis=1).min() > PARALLEL:
            axes = abs(cosines).argmax(axis=1).tolist()
            signs = np.sign(cosines[[0, 1], axes]).astype(int).tolist()
            resized = tuple(sizes[axis] for axis in axes) != counts
            if resized and np.isfinite(placement).all():  # cropped, or with finer voxels
                to_voxels = np.linalg.pinv(directions[:, axes])
                steps = np.diag(to_voxels @ placement[:2].T)
                starts = to_voxels @ (placement[2] - grid.affine[:3, 3])
                return axes, [
                    (starts[n] + steps[n] * np.arange(counts[n])).round(2) for n in (0, 1)
                ]
    return axes, [np.arange(counts[n])[:: signs[n]] - grid.offset[axes[n]] for n in (0, 1)]


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
