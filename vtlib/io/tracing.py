"""Tracings: one frame's three regions, drawn by the user."""

from pathlib import Path

import numpy as np
from PIL import Image, UnidentifiedImageError

from vtlib.schema import INFERIOR, POSTERIOR, REGIONS, SUPERIOR, InputError

LABELS = "0 air, 1 superior, 2 inferior, 3 posterior"
MIN_REGION_MM2 = 100.0
MIN_BEHIND = 0.3  # the posterior region is about equally far behind the other two


def read_labels(path: str | Path) -> np.ndarray:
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
    """Save ``(region, y, x)`` memberships as a label PNG."""
    regions = np.asarray(regions)
    labels = np.where(regions.max(axis=0) > 0.5, regions.argmax(axis=0) + 1, 0)
    Image.fromarray(labels.astype(np.uint8)).save(path)


def checked_regions(
    tracing: np.ndarray, shape: tuple[int, ...], pixel_mm: float, name: str
) -> np.ndarray:
    """``(region, y, x)`` memberships from labels or memberships that fit a frame of `shape`."""
    if tracing.ndim == 2:
        unknown = np.setdiff1d(tracing, range(len(REGIONS) + 1))
        if len(unknown):
            shown = ", ".join(f"{value:g}" for value in unknown[:5])
            raise InputError(f"{name} holds the values {shown}. Expected only {LABELS}.")
        tracing = tracing == np.arange(1, len(REGIONS) + 1)[:, None, None]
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
