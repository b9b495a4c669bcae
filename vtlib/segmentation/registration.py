"""Rigid registration of a traced frame to another recording of the same speaker."""

import cv2
import numpy as np

from vtlib.schema import INFERIOR, POSTERIOR, SUPERIOR, InputError
from vtlib.segmentation.tracing import Tracing

WORKING_MM = 3.0
BORDER_MM = 12.0
HEAD_MARGIN_MM = 12.0
MAX_SHIFT_MM = 60.0
MIN_CORRELATION = 0.85  # clips of one USC-TIMIT speaker reach 0.94 or more


def carried_to(target: np.ndarray, tracing: Tracing, pixel_mm: float) -> Tracing:
    """The tracing and its frame, moved to where the head is in the image `target`."""
    transform = register(*tracing, target, pixel_mm)
    frame, *regions = (
        cv2.warpAffine(
            plane.astype(np.float32), transform, target.shape[::-1], borderMode=cv2.BORDER_REPLICATE
        )
        for plane in (tracing.frame, *tracing.regions)
    )
    return Tracing(frame, np.array(regions))


def register(
    traced: np.ndarray, regions: np.ndarray, target: np.ndarray, pixel_mm: float
) -> np.ndarray:
    """The 2 × 3 rigid transform from pixels of the image `traced` to pixels of `target`.

    Only the skull and spine are compared, since the jaw and tongue move in speech.
    """
    zoom = min(pixel_mm / WORKING_MM, 1.0)

    def shrink(image: np.ndarray) -> np.ndarray:
        image = image.astype(np.float32)
        return cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)

    # The root evens out the coil's fall-off, so that the dim spine counts too.
    fixed, moving = (np.sqrt(shrink(image).clip(0)) for image in (traced, target))
    still = _still_parts(np.array([shrink(region) > 0.5 for region in regions]), pixel_mm / zoom)
    transform = np.eye(2, 3, dtype=np.float32)
    transform[:, 2] = _best_shift(fixed, still, moving, round(MAX_SHIFT_MM * zoom / pixel_mm))
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 60, 1e-5)
    inside = _off_border(moving.shape, pixel_mm / zoom)
    try:
        correlation, found = cv2.findTransformECCWithMask(
            fixed, moving, still, inside, transform, cv2.MOTION_EUCLIDEAN, stop, 3
        )
    except cv2.error:  # its way to say that the images are unrelated
        correlation = 0.0
    if not correlation >= MIN_CORRELATION:
        raise InputError(
            f"The recording does not look like the traced frame (correlation {correlation:.2f}). "
            "The tracing must be of the same speaker, facing the same way."
        )
    # Under half a pixel, a move cannot be told from the noise of the one traced frame.
    y, x = np.nonzero(still)
    moves = found @ [x, y, np.ones_like(x)] - [x, y]
    if np.hypot(*moves).mean() < 0.5 * zoom:
        return np.eye(2, 3)
    to_small = np.array([[zoom, 0, (zoom - 1) / 2], [0, zoom, (zoom - 1) / 2], [0, 0, 1]])
    return (np.linalg.inv(to_small) @ np.vstack([found, [0, 0, 1]]) @ to_small)[:2]


def _still_parts(masks: np.ndarray, pixel_mm: float) -> np.ndarray:
    def grown(mask: np.ndarray, margin_mm: float) -> np.ndarray:
        return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3) * pixel_mm <= margin_mm

    skull = grown(masks[SUPERIOR] | masks[POSTERIOR], HEAD_MARGIN_MM)
    still = skull & ~grown(masks[INFERIOR], HEAD_MARGIN_MM / 2)
    return still * _off_border(still.shape, pixel_mm)


def _off_border(shape: tuple[int, ...], pixel_mm: float) -> np.ndarray:
    """1 away from the image's edge, where some scanners leave bright stripes."""
    border = max(round(BORDER_MM / pixel_mm), 1)
    mask = np.zeros(shape, np.uint8)
    mask[border:-border, border:-border] = 1
    return mask


def _best_shift(fixed: np.ndarray, mask: np.ndarray, moving: np.ndarray, reach: int) -> np.ndarray:
    padded = np.pad(moving, reach, constant_values=np.median(moving))
    match = np.nan_to_num(
        cv2.matchTemplate(padded, fixed, cv2.TM_CCOEFF_NORMED, mask=mask), posinf=0, neginf=0
    )
    y, x = np.unravel_index(match.argmax(), match.shape)
    return np.array([x - reach, y - reach])
