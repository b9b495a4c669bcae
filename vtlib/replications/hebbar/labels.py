"""Label maps for the pixel-labelling task of Hebbar et al. (2020), and their scores."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np
import xarray as xr

from vtlib.contours.template import BORDER_PX, ORDERS
from vtlib.schema import CONTOURS, REGIONS, pixel_size

AIRWAY, TISSUE, FIRST_CONTOUR, UNLABELLED = 0, 1, 2, 255
MISSED_PX = 10.0
_SHIFT = 4  # OpenCV draws in sixteenths of a pixel


class LabelledClip(NamedTuple):
    recording: xr.DataArray
    labels: np.ndarray
    """``(time, y, x)``: `AIRWAY`, `TISSUE`, or `FIRST_CONTOUR` plus a place in `names`."""
    names: tuple[str, ...]
    speaker: str


def from_regions(regions: xr.DataArray) -> np.ndarray:
    """Each region's outermost pixels as its contour, except along the image's edge."""
    masks = np.asarray(regions.values > 0.5, np.uint8)
    labels, edge = masks.max(axis=1), np.ones(masks.shape[2:], bool)
    edge[(slice(int(BORDER_PX) + 1, -int(BORDER_PX) - 1),) * 2] = False
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    for frame, region in np.ndindex(len(masks), len(REGIONS)):
        mask = masks[frame, region]
        labels[frame][(mask > cv2.erode(mask, cross)) & ~edge] = FIRST_CONTOUR + region
    return labels


def from_contours(contours: xr.DataArray, like: xr.DataArray) -> np.ndarray:
    """Lines one pixel wide, over the tissue that they enclose. A frame with none is `UNLABELLED`.

    `contours` are ``(time, contour, point, axis)``, or a track's ``(time, point, axis)``.
    """
    corner = np.array([like["x"].values[0], like["y"].values[0]])
    pixels = (contours - corner) / pixel_size(like)
    if "contour" in pixels.dims:
        lines = {name: pixels.sel(contour=name).values for name in CONTOURS}
    else:
        lines = {name: pixels.values[:, pixels["contour"].values == name] for name in CONTOURS}
    labels = np.full(like.shape, AIRWAY, np.uint8)
    for index, label in enumerate(labels):
        known = {
            name: line[index] for name, line in lines.items() if np.isfinite(line[index]).all()
        }
        _draw(label, known) if known else label.fill(UNLABELLED)
    return labels


def _draw(label: np.ndarray, lines: Mapping[str, np.ndarray]) -> None:
    fine = {name: np.round(line * 2**_SHIFT).astype(np.int32) for name, line in lines.items()}
    for order in ORDERS:
        if parts := [fine[name] for name in dict.fromkeys(order) if name in fine]:
            polygon = np.vstack(parts)
            if order == ("pharynx",):  # the tissue is on the side away from the tongue
                behind = np.sign(polygon[:, 0].mean() - fine.get("tongue", polygon)[:, 0].mean())
                far = np.array([behind * 2**_SHIFT * label.shape[1], 0], np.int32)
                polygon = np.vstack([polygon, polygon[[-1, 0]] + far])
            cv2.fillPoly(label, [polygon], (TISSUE,), shift=_SHIFT)
    for name, line in fine.items():
        cv2.polylines(label, [line], False, (FIRST_CONTOUR + CONTOURS.index(name),), shift=_SHIFT)


def cityblock(
    predicted: np.ndarray, reference: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """For ``(frame, contour)``: the symmetric city-block distance in px, and whether it is missed.

    The distance is the mean of the two directed means. A contour that is not predicted counts as
    `MISSED_PX`, and one that the reference lacks is NaN.
    """
    distance = np.full((len(reference), count), np.nan)
    missed = np.zeros(distance.shape, bool)
    for place in np.ndindex(distance.shape):
        ours, theirs = (
            maps[place[0]] == FIRST_CONTOUR + place[1] for maps in (predicted, reference)
        )
        if theirs.any() and ours.any():
            distance[place] = (_steps_to(ours)[theirs].mean() + _steps_to(theirs)[ours].mean()) / 2
        elif theirs.any():
            distance[place], missed[place] = MISSED_PX, True
    return distance, missed


def gap_px(labels: np.ndarray, pair: Sequence[int]) -> np.ndarray:
    """In each frame, the least city-block distance between two contours."""
    first, second = (labels == FIRST_CONTOUR + contour for contour in pair)
    return np.array(
        [_steps_to(a)[b].min(initial=np.inf) for a, b in zip(first, second, strict=True)]
    )


def _steps_to(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L1, cv2.DIST_MASK_3)
