"""From the timestamps of a video's frames to an even clock."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vtlib.io.stack import MAX_JITTER
from vtlib.schema import InputError

ROUNDING_SECONDS = 0.001  # Matroska, WMV and FLV keep milliseconds
MAX_GAP_SHARE = 0.1  # of the intervals between frames
MAX_MISSING_SHARE = 0.2  # of the frames
LEAST_PATTERN = 5  # fewer gaps may be evenly spread by chance


class Clock(NamedTuple):
    rows: np.ndarray
    """The number of each stored frame. A number that is skipped is a dropped frame."""
    fps: float | None
    why_no_fps: str = ""


def clock_of(path: Path, times: np.ndarray, stated: Sequence[float]) -> Clock:
    """The clock of frames at rising `times`. Rates that the file has `stated` are tried first."""
    stored = np.arange(len(times))
    if len(times) < 2:
        return Clock(stored, next(iter(stated), None))
    # Within a frame of a straight line, the stamps may be an even clock that was badly rounded.
    is_nearly_even = times[-1] > times[0] and _strays(stored, times).max() < 1
    rows = _rows_of(times)
    if rows is not None and not (is_nearly_even and (np.diff(rows) > 1).sum() >= LEAST_PATTERN):
        return Clock(rows, _rate(rows, times, stated))
    intervals = 1000 * np.diff(times)
    cause = f"no constant frame rate: its frames are {intervals.min():.4g} to {intervals.max():.4g}"
    if is_nearly_even:
        mean = _rate(stored, times, ())
        why = f"The video has {cause} ms apart. If none is missing, it has {mean:.5g} frames/s."
        return Clock(stored, None, why)
    raise InputError(
        f"{path} has {cause} ms apart, so no single rate gives their times. "
        "Export it again at the constant rate of the scan."
    )


def _rows_of(times: np.ndarray) -> np.ndarray | None:
    """None unless the frames keep to one clock, and few of them were dropped."""
    intervals = np.diff(times)
    usual = np.quantile(intervals, 0.5, method="lower")
    if not usual:
        return None
    # The usual interval is rounded, and that error would add up over a gap.
    steps = intervals / intervals[abs(intervals / usual - 1) < 0.5].mean()
    whole = steps.round().astype(int)
    rows = np.concatenate([[0], whole.cumsum()])
    if whole.min() < 1 or (abs(steps - whole) > MAX_JITTER * whole).any():
        return None
    return rows if _strays(rows, times).max() <= MAX_JITTER and _are_drops(whole) else None


def _are_drops(steps: np.ndarray) -> bool:
    """Dropped frames are rare accidents. Many gaps, or three in a row, are a change of rate."""
    is_gap, missing_share = steps > 1, (steps - 1).sum() / (steps.sum() + 1)
    if is_gap.sum() <= 2:
        return missing_share <= 0.5
    return (
        is_gap.sum() <= max(LEAST_PATTERN - 1, MAX_GAP_SHARE * len(steps))
        and missing_share <= MAX_MISSING_SHARE
        and not (is_gap[:-2] & is_gap[1:-1] & is_gap[2:]).any()
    )


def _strays(rows: np.ndarray, times: np.ndarray) -> np.ndarray:
    """How far each frame is from the even clock that fits best, in frames."""
    period, start = np.polyfit(rows, times, 1)
    return abs((times - start) / period - rows)


def _rate(rows: np.ndarray, times: np.ndarray, stated: Sequence[float]) -> float:
    """A stated rate is exact if the stamps bear it out. Otherwise it is FFmpeg's guess."""
    period = np.polyfit(rows, times, 1)[0]
    allowed = 1.001 * max(ROUNDING_SECONDS, np.ptp(times - rows * period))
    agreeing = (fps for fps in stated if np.ptp(times - rows / fps) <= allowed)
    return next(agreeing, float(f"{1 / period:.9g}"))
