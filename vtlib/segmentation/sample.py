"""The frames that a method is set up on, which must not depend on where chunks are cut."""

import math
from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np
import xarray as xr

from vtlib.schema import chunk_length
from vtlib.segmentation.bars import Box, picture_in
from vtlib.segmentation.frames import cleaned, likeness, shows_anatomy

MIN_FRAMES = 128
BAR_FRAMES = 8  # of those, which are enough to show bars
MAX_CHUNKS_AHEAD = 8
TYPICAL_MARGIN = 0.15


class Lookahead:
    """A stream of chunks in which the next ones can be seen before their turn."""

    def __init__(self, chunks: Iterable[xr.DataArray]) -> None:
        self._unread = iter(chunks)
        self._read: deque[xr.DataArray] = deque()

    def __iter__(self) -> Iterator[xr.DataArray]:
        while self.ahead(1):
            yield self._read[0]
            self._read.popleft()

    def ahead(self, count: int) -> list[np.ndarray]:
        """The pixels of the current chunk, and of enough later ones to make `count` frames."""
        while sum(map(len, self._read)) < count and len(self._read) < MAX_CHUNKS_AHEAD:
            if (chunk := next(self._unread, None)) is None:
                break
            self._read.append(chunk)
        return [chunk.values for chunk in self._read]


def opening_picture(chunks: Lookahead) -> Box:
    """The part of the coming frames that lies in no bar."""
    frames = [frame for pixels in chunks.ahead(MIN_FRAMES) for frame in pixels]
    return picture_in(np.array(frames[:: math.ceil(len(frames) / BAR_FRAMES)]))


def opening_sample(
    current: np.ndarray, chunks: Lookahead, picture: Box, pixel_mm: float
) -> np.ndarray:
    """Typical ones of the coming frames, `cleaned` and within the `picture`.

    `current` holds those of the current chunk that show anatomy.
    """
    room = chunk_length(current.shape[1:])
    wanted, frames = max(room, MIN_FRAMES), list(current)
    for pixels in chunks.ahead(wanted)[1:]:
        later = cleaned(pixels[:, picture[0], picture[1]])
        frames.extend(later[shows_anatomy(later, pixel_mm)])
    # Large frames are thinned out, so that the sample takes no more memory than a chunk.
    step = math.ceil(min(len(frames), wanted) / room)
    return _typical(np.array(frames[:wanted:step]))


def _typical(frames: np.ndarray) -> np.ndarray:
    """The frames that resemble the majority, so that spoilt ones do not blur the mean."""
    alike = likeness(frames, np.median(frames[:: len(frames) // 32 + 1], axis=0))
    return frames[alike >= np.median(alike) - TYPICAL_MARGIN]
