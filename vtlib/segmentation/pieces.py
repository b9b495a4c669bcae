"""Making each region of a frame one piece that overlaps no other."""

import cv2
import numpy as np

MIN_PIECE_MM2 = 25.0
MAX_BRIDGE_MM = 13.0
_JUST_INSIDE, _JUST_OUTSIDE = 0.55, 0.45


def tidy(regions: np.ndarray, pixel_mm: float) -> None:
    """Mend one frame's ``(region, y, x)`` memberships in place.

    Where regions overlap, they meet halfway. A piece close to the main one is joined to it, because
    the thin velum is often such a piece. Other pieces are dropped.
    """
    first, second, third = regions
    regions /= np.maximum(first + second + third, 1)
    for index, region in enumerate(regions):
        count, labels = cv2.connectedComponents((region > 0.5).view(np.uint8), connectivity=4)
        if count > 2:
            _join_or_drop(regions, index, labels, pixel_mm)


def _join_or_drop(regions: np.ndarray, index: int, labels: np.ndarray, pixel_mm: float) -> None:
    region = regions[index]
    taken = np.delete(regions, index, axis=0).max(axis=0) > 0.5
    areas = np.bincount(labels.ravel())[1:] * pixel_mm**2
    largest, *others = np.argsort(-areas) + 1
    main = labels == largest
    for label in others:
        piece = labels == label
        bridge = _bridge(piece, main, region - taken, MAX_BRIDGE_MM / pixel_mm)
        if bridge is None or areas[label - 1] < MIN_PIECE_MM2 or (bridge & taken).any():
            region[piece & ~main] = _JUST_OUTSIDE
        else:
            region[bridge] = np.maximum(region[bridge], _JUST_INSIDE)
            main |= piece | bridge


def _bridge(
    piece: np.ndarray, main: np.ndarray, likelihood: np.ndarray, longest_px: float
) -> np.ndarray | None:
    """The pixels of a short straight line between the two, through the likelier tissue."""
    gap = cv2.distanceTransform((~main).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
    start = np.argwhere(piece)[gap[piece].argmin()]
    if gap[tuple(start)] > longest_px:
        return None
    targets = np.argwhere(main)
    end = targets[np.hypot(*(targets - start).T).argmin()]
    lines = []
    # A line of edge-sharing pixels takes its corners on one side, and its mirror on the other.
    for order in (slice(None), slice(None, None, -1)):
        line = np.zeros(piece.shape[order], np.uint8)
        cv2.line(line, start[::-1][order].tolist(), end[::-1][order].tolist(), 1, lineType=4)
        lines.append(line.transpose((0, 1)[order]) > 0)
    return max(lines, key=lambda line: likelihood[line].sum())
