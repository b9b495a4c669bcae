"""A frame rate from a scanner's time stamps, which may be rounded to more than a frame."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vtlib.io.stack import rows_of
from vtlib.schema import InputError

TICKS_US = (1_000_000, 100_000, 10_000, 5000, 2500, 1000, 1)  # Philips 10 ms; Siemens 2.5 ms
SLACK = 0.1  # of a frame, for stamps that wander a little beyond their rounding
MAX_WANDER = 0.45  # of a frame; a dropped one moves the stamps by 0.5 or more
MAX_RATE_ERROR = 0.005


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
    tick = next(tick for tick in TICKS_US if not (microseconds % tick).any())
    return Clock(microseconds / 1e6, tick / 1e6)


def rows_by_clock(path: Path, clock: Clock, counted: np.ndarray | None) -> np.ndarray | None:
    """Each frame's row at a constant rate, or None if no such rate explains the stamps.

    `counted` are the rows by the scanner's counter, which is exact where its clock is not.
    """
    intervals, unbroken = np.diff(clock.times), np.arange(len(clock.times))
    usual = np.quantile(intervals, 0.5, method="lower")
    # Rounding lengthens intervals again and again. One or two long ones are dropped frames.
    exact = np.isclose(intervals.min(), usual) and (intervals > 1.5 * usual).sum() <= 2
    if counted is None and exact and usual > 0:
        with suppress(InputError):
            return rows_of(path, clock.times)
    candidates = [unbroken] if counted is None else [counted, unbroken]
    for rows in candidates:
        if clock.periods(rows):
            return rows
    period = clock.times[-1] / candidates[0][-1]
    if counted is not None and abs(clock.times - period * counted).max() < MAX_WANDER * period:
        return counted
    if usual > 0:
        period = intervals[intervals < 1.01 * usual + clock.tick].mean()
        steps = np.where(intervals > 1.01 * period + clock.tick, np.round(intervals / period), 1)
        rows = np.concatenate([[0], steps.clip(1).cumsum()]).astype(int)
        if rows[-1] <= 2 * len(rows) and clock.periods(rows):
            return rows
    if clock.tick < usual / 3:
        with suppress(InputError):
            return rows_of(path, clock.times)
    return None
