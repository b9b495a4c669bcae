"""Where two sets of profiles differ by more than their noise. See docs/compare.md."""

import math

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from vtlib.schema import InputError

CONFIDENCE = 0.95
RESAMPLES = 2000
LEAST_KNOWN = 0.8
LEAST_SHUFFLES = 70  # as of four units against four; with fewer, no change can reach 95%
# The error that all tokens of a visit share, which resampling them cannot show: the walls' place
# among the pixels, and the gridlines' place along the tract. Both are SDs of a difference in mm.
WALL_ERROR_MM, PLACE_ERROR_MM = 0.3, 0.6
SHARED_OVER_STATIONS = 3.0
EPIGLOTTIS_FACTOR = 2.5  # it is thinner than a pixel, so its outline comes and goes
MAX_BREAK_STATIONS = 10  # within one change, as where gridlines pass the velum's tip


def find_changes(
    widths: np.ndarray,
    after: np.ndarray,
    groups: np.ndarray | None = None,
    *,
    shared_error: float | np.ndarray = 1.0,
) -> pd.DataFrame:
    """The mean change at each station, with intervals that hold for all stations at once.

    Parameters
    ----------
    widths
        ``(unit, station)`` in mm, where a unit is a token or a recording.
    after
        For each unit, whether it is from the second visit.
    groups
        Each unit's phone. Only like is compared with like, and a phone that is missing from one
        visit is left out.
    shared_error
        How many times the usual error that a visit's units share to allow, at each station.

    Returns
    -------
    DataFrame
        ``before_mm``, ``after_mm``, ``change_mm``, ``low_mm``, ``high_mm``, ``detectable_mm``
        (half the interval) and ``changed``.
    """
    groups = np.zeros(len(after)) if groups is None else groups
    used = matched(widths, after, groups)
    group = np.unique(groups[used], return_inverse=True)[1]
    widths, after = widths[used].astype(float), after[used]
    sizes, later = np.bincount(group), np.bincount(group, after).astype(int)
    if math.prod(map(math.comb, sizes, later)) < LEAST_SHUFFLES:
        raise InputError("The visits have too few repeats in common to tell a change from noise.")
    known = np.isfinite(widths)
    measured = np.minimum(known[after].mean(axis=0), known[~after].mean(axis=0)) >= LEAST_KNOWN

    # Least squares with a mean for each phone. A missing width is that of its phone and visit.
    table = pd.DataFrame(widths)
    for keys in ([group, after], group, after):
        table = table.fillna(table.groupby(keys).transform("mean"))
    table = table.fillna(0)
    centred = (table - table.groupby(group).transform("mean")).to_numpy()
    visit = after - (later / sizes)[group]
    weight = visit @ visit
    change = visit @ centred / weight
    before = table.mean().to_numpy() - after.mean() * change
    slope = maximum_filter1d(abs(np.gradient(before + change / 2)) * measured, 5)
    shared = shared_error * np.hypot(WALL_ERROR_MM, PLACE_ERROR_MM * slope) + 1e-6

    def spread(visits: np.ndarray, difference: np.ndarray) -> np.ndarray:
        """A sandwich (HC2) error, since a patient may be more variable at one visit."""
        shares = visits**2 / (1 - 1 / sizes[group] - visits**2 / weight)
        squares = shares @ centred**2 - 2 * difference * ((shares * visits) @ centred)
        squares += difference**2 * (shares * visits**2).sum(axis=-1, keepdims=True)
        return np.sqrt(np.maximum(squares, 0) / weight**2 + shared**2)

    # What chance would give: the visits' labels shuffled within each phone, and a shared error.
    rng = np.random.default_rng(0)
    order = np.argsort(group + rng.random((RESAMPLES, len(group))), axis=1)
    shuffled = np.empty(order.shape)
    shuffled[:, np.argsort(group, kind="stable")] = visit[order]
    chance = shuffled @ centred / weight
    drift = gaussian_filter1d(rng.standard_normal(chance.shape), SHARED_OVER_STATIONS, mode="wrap")
    scores = abs(chance + shared * drift / drift.std()) / spread(shuffled, chance)
    critical = np.quantile(scores[:, measured].max(axis=1, initial=0), CONFIDENCE)

    half = critical * spread(visit, change)
    columns = {"before_mm": before, "after_mm": before + change, "change_mm": change}
    columns |= {"low_mm": change - half, "high_mm": change + half, "detectable_mm": half}
    result = pd.DataFrame({name: np.where(measured, c, np.nan) for name, c in columns.items()})
    return result.assign(changed=measured & (abs(change) > half))


def matched(widths: np.ndarray, after: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Which units were measured, and have a like one in the other visit."""
    known = np.isfinite(widths).any(axis=1)
    return known & np.isin(groups, np.intersect1d(groups[known & after], groups[known & ~after]))


def changed_stretches(stations: pd.DataFrame) -> pd.DataFrame:
    """Each run of changed stations in `find_changes`, as its row of most change; clearest first.

    ``first`` and ``last`` are the run's ends, in the index of `stations`.
    """
    rows = []
    for sign in (1, -1):
        found = np.flatnonzero(stations["changed"] & (sign * stations["change_mm"] > 0))
        runs = np.cumsum(np.diff(found, prepend=0) > MAX_BREAK_STATIONS)
        for _, run in stations.iloc[found].groupby(runs):
            peak, evidence = (
                run["change_mm"].abs().idxmax(),
                run["change_mm"] / run["detectable_mm"],
            )
            rows.append((-evidence.abs().sum(), peak, *run.index[[0, -1]]))
    order = pd.DataFrame(sorted(rows), columns=["evidence", "peak", "first", "last"])
    ends = {name: order[name].to_numpy() for name in ("first", "last")}
    return stations.loc[order["peak"]].drop(columns="changed").assign(**ends)
