"""The brightness of air in a frame, which must not be taken from padding or dead pixels."""

import cv2
import numpy as np

ENOUGH_PX = 64  # along a side; finer frames are thinned out, which saves time
STRAY_SHARE = 0.001  # of the pixels, at either end of the scale
# Two quantiles that lie in the noise of the air, and how many of their spreads below the first a
# pixel is too dark to be air. The second pair is for a tight field of view, which holds little air.
FENCES = ((0.05, 0.2, 2.05), (0.02, 0.06, 5.05))
MIN_AIR_SPREAD = 0.01  # of the frame's contrast, since whole grey levels can hide the noise
MAX_AIR_SPREAD = 0.15
EDGE_SHARE = 1 / 24  # padding covers at least this much of the frame's edge in one run
MARGIN_SHARE = 1 / 32  # of the frame's side: interpolation and video coding smear padding this far


def grey_range(frame: np.ndarray) -> tuple[float, float]:
    """The darkest air and the brightest tissue of a ``(y, x)`` frame of finite floats.

    Padding is a dark area that reaches the frame's edge, such as a border, side bars or the
    scanner's mask. It is left out if the rest of the frame holds air, and all of that is brighter.
    Otherwise the dark area is the air.
    """
    step = max(min(frame.shape) // ENOUGH_PX, 1)
    frame = np.ascontiguousarray(frame[::step, ::step])
    edge = np.concatenate([frame[0], frame[:, -1], frame[-1, ::-1], frame[::-1, 0]])
    run = np.ones((1, int(len(edge) * EDGE_SHARE) + 1), np.uint8)
    level = float(cv2.dilate(edge[None], run).min())
    inside = np.sort(frame[~_padding(frame, level)])
    if len(inside):
        low, high = _range_of(inside)
        if low > level and (high - low > low - level or _starts_with_air(inside)):
            return low, high
    return _range_of(np.sort(frame, axis=None))


def _padding(frame: np.ndarray, level: float) -> np.ndarray:
    """The pixels that a flood from outside reaches if it rises to `level`, with a margin."""
    dark = (frame <= level).view(np.uint8)
    flood = cv2.copyMakeBorder(dark, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=[1])
    cv2.floodFill(flood, None, (0, 0), [2], flags=8)  # type: ignore[call-overload]
    width = 2 * max(round(min(frame.shape) * MARGIN_SHARE), 2) + 1
    return cv2.dilate(flood[1:-1, 1:-1], np.ones((width, width), np.uint8)) == 2


def _starts_with_air(ordered: np.ndarray) -> bool:
    """Whether the darkest fifth of these sorted pixels is about even, as air is."""
    dark, dim, bright = (_quantile(ordered, share) for share in (0.05, 0.2, 0.99))
    return dim - dark < MAX_AIR_SPREAD * (bright - dark)


def _range_of(ordered: np.ndarray) -> tuple[float, float]:
    """The ends of these sorted pixels, without dead ones and strays."""
    bright, fence = _quantile(ordered, 0.99), -np.inf
    for first, second, spreads in FENCES:
        dark, dim = _quantile(ordered, first), _quantile(ordered, second)
        fence = max(fence, dark - spreads * max(dim - dark, MIN_AIR_SPREAD * (bright - dark)))
    alive = ordered[ordered.searchsorted(np.float32(fence)) :]
    stray = min(int(len(alive) * STRAY_SHARE) + 1, (len(alive) - 1) // 2)
    return alive.item(stray), alive.item(-1 - stray)


def _quantile(ordered: np.ndarray, share: float) -> float:
    return ordered.item(int(share * len(ordered)))
