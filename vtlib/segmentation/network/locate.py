"""Finding the head in an image: where it is, its facing, its tilt and its size."""

from itertools import product
from operator import attrgetter
from typing import NamedTuple

import cv2
import numpy as np
import torch

from vtlib.schema import InputError
from vtlib.segmentation.network.model import (
    LOCATOR_MM_PER_PX,
    LOCATOR_RADIUS_MM,
    LOCATOR_UNIT_MM,
    Locator,
)
from vtlib.segmentation.network.windows import Window, shift, turn, zoom

VOTE_MM = 2 * LOCATOR_MM_PER_PX
AGREEMENT_MM = 6.0
MIN_AGREEMENT, SURE_AGREEMENT = 0.55, 0.7
MAX_TILT_DEGREES = 45
SIZES = (0.55, 1.45)  # a small child to a very large adult, where 1 is an average adult
_CLOSE_LOOK_PX, _CLOSE_LOOKS = 48, 3
_OTHER_SIZES, _OTHER_TILTS_DEGREES = (0.65, 0.85, 1.25), (-15, 0, 15)
_agreement = attrgetter("agreement")


class Head(NamedTuple):
    to_image: np.ndarray
    """3 × 3, from mm in a left-facing head of average size to mm in the image."""
    agreement: float
    """The share of the area around the airway whose votes agree with `to_image`."""

    @property
    def size(self) -> float:
        return float(np.sqrt(abs(np.linalg.det(self.to_image))))


def locate(locator: Locator, image: np.ndarray, pixel_mm: float) -> Head:
    """The head in a ``(y, x)`` image. An image that shows no vocal tract is refused."""
    # Upside down too, so that such a head is known for what it is, and not taken for a poor match.
    views = [zoom(facing, down) for facing, down in product((1, -1), repeat=2)]
    head = _heads(locator, image, pixel_mm, views)[0]
    if head.agreement < SURE_AGREEMENT:
        # One look can miss a small, tilted or cropped head by chance, so look in other ways too.
        ways = product((1, -1), _OTHER_SIZES, _OTHER_TILTS_DEGREES)
        views = [turn(tilt) @ zoom(facing * size, size) for facing, size, tilt in ways]
        # Among so many looks, one or two can agree on any picture. A real head is found by more.
        third_best = _heads(locator, image, pixel_mm, views)[2]
        head = max(head, third_best, key=_agreement)
    upright = head.to_image[1, 1] > head.size * np.cos(np.radians(MAX_TILT_DEGREES))
    if head.agreement < MIN_AGREEMENT or not upright:
        raise InputError(
            "Found no vocal tract. Expected a midsagittal slice from the lips to the larynx, "
            f"upright within about 20°. Check that, and the pixel size of {pixel_mm:.3g} mm."
        )
    if not SIZES[0] <= head.size <= SIZES[1]:
        raise InputError(
            f"At {pixel_mm:.3g} mm per pixel, the vocal tract is {head.size:.1f} times the size "
            "of an average adult's. Check the pixel size."
        )
    return head


def _heads(
    locator: Locator, image: np.ndarray, pixel_mm: float, views: list[np.ndarray]
) -> list[Head]:
    """The head found from each of `views` of the image's middle, with the best first."""
    extent = (np.array(image.shape[::-1]) - 1) * pixel_mm
    heads = []
    for view in views:
        whole = Head(shift(*extent / 2) @ view, 0.0)
        side = 16 * int(np.ceil(extent.max() / whole.size / LOCATOR_MM_PER_PX / 16) + 1)
        head = _vote(locator, image, pixel_mm, whole.to_image, side)
        # Looking again from the head's own frame removes the effect of the field of view.
        for _ in range(_CLOSE_LOOKS):
            if head.agreement > 0:
                head = _vote(locator, image, pixel_mm, head.to_image, _CLOSE_LOOK_PX)
        heads.append(head)
    return sorted(heads, key=_agreement, reverse=True)


def _vote(
    locator: Locator, image: np.ndarray, pixel_mm: float, to_image: np.ndarray, side: int
) -> Head:
    view = Window(to_image, side, LOCATOR_MM_PER_PX, image.shape, pixel_mm).cut(image)
    device = next(locator.parameters()).device
    votes = locator.votes(torch.from_numpy(view)[None, None].to(device))[0].cpu().numpy()
    y, x = np.nonzero(votes[0] > 0)
    nowhere = Head(to_image, 0.0)
    if len(x) < 10:
        return nowhere
    in_view = (np.column_stack([x, y]) - (side / 2 - 1) / 2) * VOTE_MM
    in_head = votes[1:, y, x].T * LOCATOR_UNIT_MM
    to_head, agree = cv2.estimateAffinePartial2D(
        in_view, in_head, ransacReprojThreshold=AGREEMENT_MM
    )
    if to_head is None or not 0.1 < np.linalg.det(to_head[:, :2]) < 10:
        return nowhere
    area = agree.sum() * VOTE_MM**2 * np.linalg.det(to_head[:, :2])
    to_view = np.linalg.inv(np.vstack([to_head, [0, 0, 1]]))
    return Head(to_image @ to_view, float(area / (np.pi * LOCATOR_RADIUS_MM**2)))
