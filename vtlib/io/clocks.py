"""A frame rate from a scanner's time stamps, which may be rounded to more than a frame."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vtlib.io.stack import rows_of
from vtlib.schema import InputError

TICKS_US = (10_000, 5000, 2500, 1000, 1)  # Philips rounds to 10 ms, and Siemens to 2.5 ms
COARSE_TICKS_US = (1_000_000, 100_000)
SLACK = 0.1  # of a frame, for stamps that wander a little beyond their rounding
MAX_WANDER = 0.45  # of a frame; a dropped one moves the stamps by 0.5 or more
MAX_RATE_ERROR = 0.005
MAX_GAP_SHARE = 0.2


class Clock(NamedTuple):
    times: np.ndarray
    """In seconds from the first frame, never falling."""
    tick: float
    """The step to which they are rounded."""

    def agrees(self, rows: np.ndarray, period: float) -> bool:
        """Whether rounding explains the stamps, for frames in `rows` that are `period` apart."""
        return bool(np.ptp(self.times - period * rows) <= self.tick + SLACK * period)

    def periods(self, rows: np.ndarray) -> list[float]:
        """The periods that agree with the stamps, the best first."""
        tried = (self.times[-1] + self.tick * np.linspace(-1, 1, 401)) / rows[-1]
        agreeing = [period for period in tried if period > 0 and self.agrees(rows, period)]
        return sorted(agreeing, key=lambda period: np.ptp(self.times - period * rows))

    def period(self, rows: np.ndarray) -> float | None:
        """The time between rows, unless the clock is too coarse to tell it."""
        periods = self.periods(rows)
        if np.diff(self.times).all():
            return periods[0] if periods else self.times[-1] / rows[-1]
        return periods[0] if periods and np.ptp(periods) < 2 * MAX_RATE_ERROR * periods[0] else None


def clock_of(times: np.ndarray) -> Clock:
    microseconds = np.round((times - times[0]) * 1e6).astype(np.int64)
    # Stamps that are all a tenth of a second apart are more likely exact than rounded.
    ticks = TICKS_US if len(set(microseconds)) == len(times) else COARSE_TICKS_US + TICKS_US
    tick = next(tick for tick in ticks if not (microseconds % tick).any())
    return Clock(microseconds / 1e6, tick / 1e6)


def rows_by_clock(path: Path, clock: Clock, counted: np.ndarray | None) -> np.ndarray | None:
    """Each frame's row at a constant rate, or None if no such rate explains the stamps.

    `counted` are the rows by the scanner's counter, which is exact where its clock is not.
    """
    intervals, unbroken = np.diff(clock.times), np.arange(len(clock.times))
    usual = np.quantile(intervals, 0.5, method="lower")
    # In a clock that ticks once a frame, one or two long intervals may be rounding or drops.
    ticks = np.round(intervals / clock.tick)
    if counted is None and ticks.min() == 1 and 0 < (ticks > 1).sum() <= 2 and ticks.max() == 2:
        return None
    candidates = [unbroken] if counted is None else [counted, unbroken]
    for rows in candidates:
        if clock.periods(rows):
            return rows
    period = clock.times[-1] / candidates[0][-1]
    if counted is not None and abs(clock.times - period * counted).max() < MAX_WANDER * period:
        return counted
    found = _rows_with_gaps(path, clock, usual) if usual > 0 else None
    # Long intervals that keep coming are a varying rate, and not dropped frames.
    most = min(max(3, MAX_GAP_SHARE * len(intervals)), len(intervals) / 2)
    return found if found is not None and (np.diff(found) > 1).sum() <= most else None


def _rows_with_gaps(path: Path, clock: Clock, usual: float) -> np.ndarray | None:
    """Where no counter shows the dropped frames, intervals too long for rounding do."""
    intervals, numbers = np.diff(clock.times), np.arange(len(clock.times))
    period = intervals[intervals < 1.01 * usual + clock.tick].mean()
    runs = np.concatenate([[0], np.cumsum(intervals > 1.01 * period + clock.tick)])

    def means(values: np.ndarray) -> np.ndarray:
        return (np.bincount(runs, values) / np.bincount(runs))[runs]

    # Parallel lines through the unbroken runs measure a gap better than the two stamps around it.
    centred = numbers - means(numbers)
    period = centred @ clock.times / (centred @ centred)
    skipped = np.round(np.diff(means(clock.times - period * numbers)) / period).clip(0)
    rows = numbers + np.concatenate([[0], skipped.cumsum()]).astype(int)
    if rows[-1] <= 2 * len(rows) and clock.periods(rows):
        return rows
    if clock.tick < usual / 3:  # the stamps wander by more than they are rounded
        with suppress(InputError):
            return rows_of(path, clock.times)
    return None
