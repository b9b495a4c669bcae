"""Gestures: the dips in one site's constriction over time, and their landmarks."""

import numpy as np

SMOOTHING_SECONDS = 0.015
LONGEST_SECONDS = 0.8
LEAST_MM = 1.0
VELOCITY_SHARE = 0.2
MARGIN_SECONDS = 0.03  # by which a gesture's maximum may miss its token
LANDMARKS = ("onset_s", "peak_velocity_s", "peak_velocity_mm_per_s", "maximum_s", "release_s")


def strongest_gestures(
    width: np.ndarray, time: np.ndarray, spans: np.ndarray, *, opening: bool = False
) -> np.ndarray:
    """For each (start, end) of `spans`, its row of `gestures_of`, or NaN.

    A gesture's strength counts less near the ends of the span.
    """
    rows = np.full((len(spans), len(LANDMARKS) + 1), np.nan)
    if len(spans):
        gestures = gestures_of(width, time, opening=opening)
        maxima = gestures[:, LANDMARKS.index("maximum_s")]
        spans = spans + np.array([-1, 1]) * MARGIN_SECONDS
        for row, (start, end) in zip(rows, spans, strict=True):
            within = slice(*np.searchsorted(maxima, [start, end]))
            strength = gestures[within, -1] * np.sin(
                np.pi * (maxima[within] - start) / (end - start)
            )
            if len(strength):
                row[:] = *gestures[within][strength.argmax(), :-1], strength.max()
    return rows


def gestures_of(width: np.ndarray, time: np.ndarray, *, opening: bool = False) -> np.ndarray:
    """A row of `LANDMARKS` and a strength for each narrowing of at least 1 mm that opens again.

    Onset and release are where the closing and the opening reach 20% of their peak velocities.
    The strength ranks gestures: the log ratio of the gap around it to the gap at it, each plus
    1 mm. With `opening`, as for the velum, a gesture is a widening instead.
    """
    # Slow to import, and a recording with no tokens does not need them.
    from scipy.ndimage import gaussian_filter1d
    from scipy.signal import find_peaks

    rows = []
    if len(time) > 2:
        step = time[1] - time[0]
        gap = gaussian_filter1d(width.astype(float), SMOOTHING_SECONDS / step, mode="nearest")
        trace = -gap if opening else gap
        velocity = np.gradient(trace, step)
        window = max(LONGEST_SECONDS / step, 4)
        held = 1, window - 3  # a closure that fills the window is no gesture, and scipy would warn
        dips, found = find_peaks(-trace, prominence=LEAST_MM, wlen=window, plateau_size=held)
        bases = zip(found["left_bases"], found["right_bases"], strict=True)
        for dip, depth, (left, right) in zip(dips, found["prominences"], bases, strict=True):
            first = dip - _turn(trace[left : dip + 1][::-1], depth)
            last = dip + _turn(trace[dip : right + 1], depth)
            if not np.isfinite(velocity[first : last + 1]).all():
                continue
            onset, peak = _start_and_peak(-velocity[first : dip + 1])
            release, _ = _start_and_peak(velocity[dip : last + 1])
            narrow = gap[dip] - depth * opening
            times = time[0] + step * np.array([first + onset, first + peak, dip, dip + release])
            strength = np.log1p(narrow + depth) - np.log1p(narrow)
            rows.append([*times[:2], -velocity[first + peak], *times[2:], strength])
    return np.array(rows, float).reshape(-1, len(LANDMARKS) + 1)


def _turn(rising: np.ndarray, depth: float) -> int:
    """The first top that is at least half of `depth` above the start."""
    high = rising[:-1] >= rising[0] + depth / 2
    tops = np.flatnonzero(high & (np.diff(rising) <= 0))
    return int(tops[0]) if len(tops) else len(rising) - 1


def _start_and_peak(speed: np.ndarray) -> tuple[float, int]:
    peak = int(speed.argmax())
    threshold = VELOCITY_SHARE * speed[peak]
    slow = np.flatnonzero(speed[:peak] < threshold)
    if not len(slow):
        return 0.0, peak
    last = slow[-1]
    return last + (threshold - speed[last]) / (speed[last + 1] - speed[last]), peak
