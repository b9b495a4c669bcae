"""Tracings: one frame's three regions, drawn by the user."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from PIL import Image, UnidentifiedImageError

from vtlib.geometry import membership_from_distance, segments_of
from vtlib.io import imagej, slicer, volumes
from vtlib.io.grids import Grid, on_frames
from vtlib.io.matrices import read_mat
from vtlib.schema import INFERIOR, POSTERIOR, REGIONS, SUPERIOR, InputError

LABELS = "0 air, 1 superior, 2 inferior, 3 posterior"
MIN_REGION_MM2 = 100.0
MIN_BEHIND = 0.3  # the posterior region is about equally far behind the other two
SUFFIXES = (".png", ".seg.nrrd", ".nrrd", ".nii.gz", ".nii", ".zip", ".roi", ".mat")

T = TypeVar("T")


def read_tracing(
    path: Path, shape: tuple[int, ...], frame: int | None, placement: np.ndarray | None = None
) -> np.ndarray:
    """Labels or memberships for a frame of `shape`. Of a file with many frames, `frame`'s.

    `placement` is the recording's, and turns a tracing on its own voxel grid as it was turned.
    """
    if not path.is_file():
        raise InputError(f"The tracing {path} does not exist.")
    suffix = path.suffix.lower()
    if has_grid(path):
        return on_frames(path, *_voxel_masks(path), shape, placement, frame)
    if suffix in (".zip", ".roi"):
        outlines = imagej.read_outlines(path)
        if len({outline.frame for outline in outlines}) > 1:
            outlines = [outline for outline in outlines if outline.frame in (frame, None)]
        return np.array([filled(p, shape) for p in _by_region(path, (o[:2] for o in outlines))])
    return _from_mat(path, shape, frame) if suffix == ".mat" else read_mask(path)


def has_grid(path: Path) -> bool:
    """Whether a tracing in this format stores where its voxels lie."""
    return path.suffix.lower() == ".nrrd" or volumes.is_nifti(path)


def filled(polygon: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The membership of a polygon in pixels, which keeps its sub-pixel outline.

    Rows of NaN separate its rings. One that lies inside another is a hole.
    """
    from skimage.measure import points_in_poly  # these two are slow to import

    from vtlib.outlines import distances_to

    rings = [polygon[run] for run in np.ma.clump_unmasked(np.ma.masked_invalid(polygon[:, 0]))]
    if not rings:
        return np.zeros(shape, np.float32)
    points = np.indices(shape)[::-1].reshape(2, -1).T
    distance = distances_to(segments_of(*(np.vstack([ring, ring[:1]]) for ring in rings)), points)
    inside = np.logical_xor.reduce([points_in_poly(points, ring) for ring in rings])
    return membership_from_distance(np.where(inside, distance, -distance).reshape(shape), 1.0)


def _by_region(path: Path, named: Iterable[tuple[str, T]]) -> list[T]:
    named = list(named)
    found = [[item for name, item in named if region in name.lower()] for region in REGIONS]
    if any(len(items) != 1 for items in found):
        names = ", ".join(name for name, _ in named[:10]) or "none"
        raise InputError(
            f"The tracing {path} must have one part named for each of {', '.join(REGIONS)}. "
            f"It has: {names}."
        )
    return [items[0] for items in found]


def _voxel_masks(path: Path) -> tuple[np.ndarray, Grid]:
    """``(region, i, j, k, ...)`` masks, from named segments or from a label image."""
    if volumes.is_nifti(path):
        with volumes.opened_nifti(path) as image:
            labels, grid = np.asarray(image.dataobj), Grid(volumes.lps_affine(image))
    elif slicer.has_segments(path):
        segments, grid = slicer.read_segments(path)
        return np.array(_by_region(path, segments.items())), grid
    else:
        labels, grid = slicer.read_label_map(path)
    return _masks_of(np.atleast_3d(labels), f"The tracing {path}"), grid


def _masks_of(labels: np.ndarray, name: str) -> np.ndarray:
    unknown = np.setdiff1d(labels, range(len(REGIONS) + 1))
    if len(unknown):
        shown = ", ".join(f"{value:g}" for value in unknown[:5])
        raise InputError(f"{name} holds the values {shown}. Expected only {LABELS}.")
    return np.array([labels == label for label in range(1, len(REGIONS) + 1)])


def _from_mat(path: Path, shape: tuple[int, ...], frame: int | None) -> np.ndarray:
    """A label matrix, or three masks or polygons, perhaps in a struct with an entry per frame."""
    found = {
        k: v
        for k, v in read_mat(path).items()
        if isinstance(v, dict | list | np.ndarray) and not k.startswith("__")
    }
    if len(found) == 1 and isinstance(only := next(iter(found.values())), dict | np.ndarray):
        if isinstance(only, np.ndarray):
            return only
        found = only
    numbered = {f"{kind}{n}": r for kind in ("mask", "contour") for n, r in enumerate(REGIONS, 1)}
    parts: list[Any] = _by_region(path, ((numbered.get(k, k), v) for k, v in found.items()))
    if isinstance(parts[0], list):
        if frame not in range(len(parts[0])):
            raise InputError(
                f"The tracing {path} has frames 0 to {len(parts[0]) - 1}, not {frame}."
            )
        parts = [part[frame] for part in parts]
    if all(np.shape(part)[1:] == (2,) for part in parts):
        return np.array([filled(part - 1.0, shape) for part in parts])  # MATLAB counts from 1
    if any(np.shape(part) != shape for part in parts):
        raise InputError(f"The tracing {path} has no polygons, nor masks of the frames' size.")
    return np.array(parts, np.float32)


def read_mask(path: str | Path) -> np.ndarray:
    """The ``(y, x)`` labels of a grey, indexed or RGB image."""
    try:
        with Image.open(path) as image:
            stored, colours = np.asarray(image), np.asarray(image.convert("RGBA"))
    except FileNotFoundError as error:
        raise InputError(f"The tracing {path} does not exist.") from error
    except (UnidentifiedImageError, Image.DecompressionBombError, OSError) as error:
        raise InputError(f"The tracing {path} is cut off or not an image. Save a PNG.") from error
    is_grey = bool((colours[..., :3] == colours[..., :1]).all())
    # Optimisers reorder a palette, so greys that are labels win over their indices.
    if is_grey and (stored.ndim == 3 or colours[..., 0].max() <= len(REGIONS)):
        return np.where(colours[..., 3] > 0, colours[..., 0], 0)
    if stored.ndim == 3:
        raise InputError(f"The tracing {path} is in colour. Save it with the values {LABELS}.")
    return stored


def write_labels(path: str | Path, regions: np.ndarray) -> None:
    """Save one frame's regions as a label PNG, which can serve as a tracing.

    Parameters
    ----------
    path
        The file to write. Its values are 0 air, 1 superior, 2 inferior and 3 posterior.
    regions
        ``(region, y, x)`` memberships in 0..1.

    Examples
    --------
    >>> recording = vtlib.read_recording("talk.avi", preset="usc-68")
    >>> vtlib.io.write_labels("proposal.png", vtlib.segment(recording)[40])
    """
    Image.fromarray(labels_of(np.asarray(regions))).save(path)


def labels_of(regions: np.ndarray) -> np.ndarray:
    return np.where(regions.max(axis=0) > 0.5, regions.argmax(axis=0) + 1, 0).astype(np.uint8)


def checked_regions(
    tracing: np.ndarray, shape: tuple[int, ...], pixel_mm: float, name: str
) -> np.ndarray:
    """``(region, y, x)`` memberships from labels or memberships that fit a frame of `shape`."""
    if tracing.ndim == 2:
        tracing = _masks_of(tracing, name)
    if tracing.shape[:-2] != (len(REGIONS),) or not ((tracing >= 0) & (tracing <= 1)).all():
        raise InputError(f"{name} must be (y, x) labels, or (region, y, x) memberships in 0..1.")
    if tracing.shape[1:] != shape:
        raise InputError(
            f"{name} is {tracing.shape[2]} × {tracing.shape[1]} px, but the frames are "
            f"{shape[1]} × {shape[0]}. Trace the frame at its own size."
        )
    masks = tracing > 0.5
    for label, (region, mask) in enumerate(zip(REGIONS, masks, strict=True), start=1):
        if mask.sum() * pixel_mm**2 < MIN_REGION_MM2:
            raise InputError(
                f"{name} has an empty {region} region: {mask.sum()} px of the value {label}. "
                f"Fill all three regions: {LABELS}."
            )
    y, x = np.array([np.argwhere(mask).mean(axis=0) for mask in masks]).T
    behind = (x[POSTERIOR] - x[[SUPERIOR, INFERIOR]]) * np.sign(x[POSTERIOR] - x[INFERIOR])
    if y[SUPERIOR] >= y[INFERIOR] or behind.min() < MIN_BEHIND * behind.max():
        raise InputError(
            f"{name} has its regions in the wrong places: the superior must lie above the "
            f"inferior, and the posterior behind both. The values are {LABELS}; in an "
            "indexed image, they are the palette's indices, not its colours."
        )
    return tracing.astype(np.float32)
