"""The picture within a video's black bars, or within a border of any one shade."""

import numpy as np

from vtlib.segmentation.frames import finite
from vtlib.segmentation.levels import grey_range

# As shares of the frame's contrast: the most that video coding disturbs a bar's pixel, and the
# least by which a picture differs from its bar.
MAX_RINGING, MIN_STEP = 0.07, 0.02
STEP_RATIO = 4.0  # air brightens slowly towards the head, but a bar ends at once

Box = tuple[slice, slice]


def picture_in(frames: np.ndarray) -> Box:
    """The rows and columns of ``(time, y, x)`` frames that lie in no bar."""
    sample = finite(frames)
    for frame in sample:
        low, high = grey_range(frame)
        frame /= high - low or 1
    rows, columns = (
        slice(_bar_width(lines), lines.shape[1] - _bar_width(lines[:, ::-1]))
        for lines in (sample, sample.transpose(0, 2, 1))
    )
    return rows, columns


def _bar_width(frames: np.ndarray) -> int:
    """How many of the first rows have one shade, if a straight edge follows them."""
    shade = np.median(frames[:, 0], axis=1)[:, None, None]
    unlike = np.abs(frames - shade).mean(axis=0)
    even = int(np.argmax(unlike.max(axis=1) > MAX_RINGING))
    if not even:
        return 0
    before = np.maximum.accumulate(unlike[:even].mean(axis=1))
    # A quarter of the row is enough, since the rest may lie in the bars of the other two sides.
    after = np.sort(unlike[1 : even + 1], axis=1)[:, -unlike.shape[1] // 4]
    edges = np.flatnonzero(after > np.maximum(STEP_RATIO * before, MIN_STEP))
    return int(edges[-1]) + 1 if len(edges) else 0
