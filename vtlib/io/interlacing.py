"""Interlaced video, whose even and odd lines (its two *fields*) show different moments."""

from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

import numpy as np

LEAST_FRAMES = 6
COLUMNS = 16  # averaging along the lines removes noise, and keeps the comb
# How much worse a field fits the next frame than its own, as a share of its own misfit.
LEAST_MOTION = 0.1


class Scan(NamedTuple):
    is_interlaced: bool
    is_certain: bool
    top_first: bool = True


def scan_of(frames: Iterable[np.ndarray], *, declared: bool, top_first: bool) -> Scan:
    """Weigh what a file has `declared` against the motion in its first `frames`.

    Cameras also declare progressive video interlaced, and AVI often declares nothing. So each field
    is woven with the other field of its own frame, and with that of the next frame. In progressive
    video the next frame fits both fields worse. In interlaced video the later field is as close in
    time to the next frame as to its own, and fits it as well.
    """
    as_declared = Scan(declared, not declared, top_first)
    lines = _moving_part(frames)
    if len(lines) < LEAST_FRAMES or lines.shape[1] < 8:
        return as_declared
    # A cut, or a caption that changes, says nothing of the fields and would outweigh the rest.
    changes = np.square(np.diff(lines, axis=0)).mean(axis=(1, 2))
    pairs = np.flatnonzero(changes <= np.quantile(changes, 0.9))
    now, then = lines[pairs], lines[pairs + 1]
    own = (_comb(now) + _comb(then)) / 2
    bottom_to_next, top_to_next = _comb(_woven(then, now)) - own, _comb(_woven(now, then)) - own
    near, far = sorted([bottom_to_next, top_to_next])
    if far <= LEAST_MOTION * own:
        return as_declared
    top_first = bottom_to_next < top_to_next
    # A sharp edge that moves two lines a frame also favours one field, but it is not combed.
    change = then - now
    is_combed = _comb(change) > (_comb(change[:, ::2]) + _comb(change[:, 1::2])) / 2
    if not declared:
        return Scan(True, False, top_first) if near < 0.35 * far and is_combed else as_declared
    if near < 0.55 * far:
        return Scan(True, is_combed, top_first)
    # This is never certain, since compression can also smooth a comb away.
    return Scan(False, False) if near > 0.8 * far else as_declared


def fields_of(frames: Iterable[np.ndarray], *, top_first: bool) -> Iterator[np.ndarray]:
    """Each field as a frame of full height, with its missing lines interpolated."""
    for frame in frames:
        padded = np.pad(frame, ((1, 1), (0, 0)), "reflect").astype(np.uint32)
        between = (padded[:-2] + padded[2:] + 1) // 2
        for missing in (1, 0) if top_first else (0, 1):
            field = frame.copy()
            field[missing::2] = between[missing::2]
            yield field


def _moving_part(frames: Iterable[np.ndarray]) -> np.ndarray:
    """``(frame, line, column)`` on a few columns, less the mean frame."""
    narrow = []
    for frame in frames:
        starts = np.arange(0, frame.shape[1], max(1, frame.shape[1] // COLUMNS))
        narrow.append(np.add.reduceat(frame, starts, axis=1, dtype=np.float32))
    lines = np.array(list(takewhile(lambda frame: frame.shape == narrow[0].shape, narrow)))
    return lines - lines.mean(axis=0)


def _woven(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    woven = top.copy()
    woven[:, 1::2] = bottom[:, 1::2]
    return woven


def _comb(lines: np.ndarray) -> float:
    """How far each line is from the mean of its two neighbours."""
    return float(np.square(np.diff(lines, 2, axis=1)).mean())
