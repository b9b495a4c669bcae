"""`compare`: where the airway changed between two visits of one speaker."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from vtlib.articulation.space import mean_shape, token_means, usable
from vtlib.schema import InputError, make_tokens, tokens_of
from vtlib.visits.alignment import align, widths_on
from vtlib.visits.changes import EPIGLOTTIS_FACTOR, changed_stretches, find_changes, matched
from vtlib.visits.inputs import Visit, open_visits

LEAST_UNITS = 4
STRETCH_SECONDS = 0.75
GOOD_MISFIT_MM = 1.0
MUCH_LEFT_OUT = 0.25


class Aligned(NamedTuple):
    """One recording on the reference's gridlines. Flagged frames are NaN."""

    widths: np.ndarray
    time: np.ndarray
    tokens: pd.DataFrame
    misfit_mm: float
    attrs: dict


@dataclass(frozen=True)
class Comparison:
    stations: pd.DataFrame
    """By mm from the lips: the ``site``, and the columns of `find_changes`."""
    changes: pd.DataFrame
    """Each stretch that changed, the clearest first. Empty if all is within measurement noise."""
    matched_by: str
    """``phone``, ``word`` or ``whole recordings``."""
    unit: str
    """What was resampled: ``tokens``, ``recordings`` or ``stretches`` of about 0.75 s."""
    visits: pd.DataFrame
    """For before and after: the recordings, frames, flagged frames, units and misfit."""
    cautions: list[str]
    reference: xr.Dataset
    """The first recording's mean shape, whose gridlines were used."""

    @property
    def verdict(self) -> str:
        if self.changes.empty:
            return "Every measured difference is within measurement noise."
        return " ".join(
            f"The airway is {abs(row.change_mm):.1f} mm "
            f"{'wider' if row.change_mm > 0 else 'narrower'} at {station:.0f} mm from the lips "
            f"({row.site}; 95% interval {row.low_mm:+.1f} to {row.high_mm:+.1f} mm)."
            for station, row in self.changes.iterrows()
        )


def compare(before: Visit, after: Visit) -> Comparison:
    """Compare the airway's width between two visits of one speaker. See docs/compare.md.

    Parameters
    ----------
    before, after
        Each visit: a result of `vtlib.analyse`, its ``.nc`` file, a list of those, a
        `vtlib.Study` of results, or a folder, whose subfolders count too.

    Returns
    -------
    Comparison
        Its ``verdict`` is a sentence, ``changes`` has each stretch that changed, and
        ``stations`` has the mean widths and their change in mm at every millimetre from the
        lips.

    Examples
    --------
    >>> _ = vtlib.analyse_all("study/manifest.csv", out="results")
    >>> study = vtlib.Study("results")
    >>> found = vtlib.compare(study.select(visit="pre"), study.select(visit="post"))
    >>> found.matched_by
    'phone'
    """
    visits, cautions = [], []
    for name, results in zip(("before", "after"), open_visits(before, after), strict=True):
        visits.append([result for result in results if usable(result).any()])
        flagged = ", ".join(str(r.attrs.get("source")) for r in results if not usable(r).any())
        if not visits[-1]:
            raise InputError(
                f"Cannot compare {flagged}. Every frame is flagged: frames.csv says why."
            )
        if flagged:
            cautions.append(
                f"Left out of the visit {name}, since every frame is flagged: {flagged}."
            )
    first, second = visits
    reference, recordings = on_common_gridlines([*first, *second])
    found = compare_aligned(reference, recordings[: len(first)], recordings[len(first) :])
    return replace(found, cautions=cautions + found.cautions)


def on_common_gridlines(results: Sequence[xr.Dataset]) -> tuple[xr.Dataset, list[Aligned]]:
    """The first result's mean shape, and every result measured on its gridlines."""
    reference, recordings = None, []
    for result in results:
        valid = usable(result)
        try:
            shape = mean_shape(result["regions"].isel(time=valid))
            reference = shape if reference is None else reference
            alignment = align(reference, shape)
        except InputError as error:
            raise InputError(f"Cannot compare {result.attrs.get('source')}. {error}") from error
        widths = widths_on(reference, result["regions"], alignment)
        widths[~valid] = np.nan
        time, tokens = result["time"].values, tokens_of(result)
        recordings.append(Aligned(widths, time, tokens, alignment.misfit_mm, result.attrs))
    assert reference is not None
    return reference, recordings


def compare_aligned(
    reference: xr.Dataset,
    before: Sequence[Aligned],
    after: Sequence[Aligned],
    *,
    shared_error: bool = True,
) -> Comparison:
    """`compare`, for recordings from `on_common_gridlines`."""
    recordings = [*before, *after]
    tier = next((t for t in ("phone", "word") if all(_has(r, t) for r in recordings)), None)
    repeated = min(len(before), len(after)) >= LEAST_UNITS
    unit = "tokens" if tier else "recordings" if repeated else "stretches"
    units = [_units(recording, unit, tier) for recording in recordings]
    widths, groups = (np.concatenate(each) for each in zip(*units, strict=True))
    is_after = np.repeat(np.arange(len(units)) >= len(before), [len(w) for w, _ in units])
    used = matched(widths, is_after, groups)
    counts = [np.count_nonzero(used & (is_after == second)) for second in (False, True)]
    if tier and not used.any():
        raise InputError(f"The visits have no {tier} label in common. Label them alike.")
    if unit == "stretches" and min(counts) < LEAST_UNITS:
        raise InputError(
            f"A visit is too short to tell a change from noise. Give each {LEAST_UNITS} "
            f"recordings or {LEAST_UNITS * STRETCH_SECONDS:.0f} s of speech, or label them."
        )
    allowance = np.where(reference["site"] == "epiglottal", EPIGLOTTIS_FACTOR, 1) * shared_error
    stations = find_changes(widths, is_after, groups, shared_error=allowance)
    stations.index = pd.Index(reference["station"].values, name="station_mm")
    stations.insert(0, "site", reference["site"].values)
    visits = pd.DataFrame(map(_summary, (before, after)), ["before", "after"]).assign(units=counts)
    changes = changed_stretches(stations)
    cautions = _cautions(before, after, tier) + _omissions(stations, visits, groups, used)
    return Comparison(
        stations, changes, tier or "whole recordings", unit, visits, cautions, reference
    )


def _has(recording: Aligned, tier: str) -> bool:
    return bool((recording.tokens[tier] != "").any())


def _units(recording: Aligned, unit: str, tier: str | None) -> tuple[np.ndarray, np.ndarray]:
    """The mean profile of each unit, and its label."""
    time = recording.time
    if tier:
        tokens = recording.tokens[recording.tokens[tier] != ""]
        # An aligner's stress digits would split a vowel's few tokens further.
        labels = [re.sub(r"^([A-Z]{2})[012]$", r"\1", text) for text in tokens[tier]]
    else:
        count = max(round(np.ptp(time) / STRETCH_SECONDS), 1) if unit == "stretches" else 1
        edges = np.linspace(time[0], time[-1] + 1e-6, count + 1)
        tokens, labels = make_tokens(edges[:-1], edges[1:]), [""] * count
    return token_means(recording.widths, time, tokens), np.array(labels, str)


def _summary(visit: Sequence[Aligned]) -> dict[str, object]:
    return {
        "recordings": [r.attrs.get("source", "recording") for r in visit],
        "sha256": [r.attrs.get("source_sha256", "") for r in visit],
        "frames": sum(len(r.time) for r in visit),
        "flagged": sum(int(np.isnan(r.widths).all(axis=1).sum()) for r in visit),
        "misfit_mm": max(r.misfit_mm for r in visit),
    }


def _cautions(before: Sequence[Aligned], after: Sequence[Aligned], tier: str | None) -> list[str]:
    recordings, cautions = [*before, *after], []
    if (misfit := max(r.misfit_mm for r in recordings)) > GOOD_MISFIT_MM:
        cautions.append(
            f"After alignment, the palates and pharyngeal walls still differ by {misfit:.1f} mm. "
            "Check the speaker, the posture and the pixel size."
        )
    if not tier and any(_has(r, "phone") or _has(r, "word") for r in recordings):
        cautions.append("Labels were not used, because not every recording has the same kind.")
    for name, attribute in (("pixel size", "pixel_mm"), ("tracing", "tracing_sha256")):
        if len({r.attrs.get(attribute) for r in recordings}) > 1:
            cautions.append(f"The recordings differ in their {name}, which can look like a change.")
    return cautions


def _omissions(
    stations: pd.DataFrame, visits: pd.DataFrame, labels: np.ndarray, used: np.ndarray
) -> list[str]:
    """What was not compared, and so cannot be said to be within the noise."""
    cautions = []
    unmeasured = stations["change_mm"].isna().groupby(stations["site"], sort=False).mean()
    if len(sites := unmeasured.index[unmeasured > MUCH_LEFT_OUT]):
        cautions.append(
            f"Not compared in full, since out of view at one visit: {', '.join(sites)}."
        )
    for name, share in (visits["flagged"] / visits["frames"]).items():
        if share > MUCH_LEFT_OUT:
            cautions.append(f"{share:.0%} of the frames {name} are flagged, and were left out.")
    unmatched = ~np.isin(labels, labels[used])
    if unmatched.mean() > MUCH_LEFT_OUT:
        examples = ", ".join(np.unique(labels[unmatched])[:8])
        cautions.append(
            f"{unmatched.mean():.0%} of the tokens were left out, since only one visit has their "
            f"label: {examples}."
        )
    return cautions
