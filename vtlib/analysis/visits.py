"""`compare`: where the airway changed between two visits of one speaker."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from vtlib.analysis.labelling import tokens_of
from vtlib.articulation.alignment import align, widths_on
from vtlib.articulation.changes import EPIGLOTTIS_FACTOR, changed_stretches, find_changes, matched
from vtlib.articulation.space import mean_shape, token_means
from vtlib.io.netcdf import open_results
from vtlib.schema import InputError, make_tokens

Result = str | Path | xr.Dataset
Visit = Result | Sequence[Result]

LEAST_UNITS = 4
STRETCH_SECONDS = 0.75
GOOD_MISFIT_MM = 1.5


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
            return "Every difference is within measurement noise."
        return " ".join(
            f"The airway is {abs(row.change_mm):.1f} mm "
            f"{'wider' if row.change_mm > 0 else 'narrower'} at {station:.0f} mm from the lips "
            f"({row.site}; 95% interval {row.low_mm:+.1f} to {row.high_mm:+.1f} mm)."
            for station, row in self.changes.iterrows()
        )


def compare(before: Visit, after: Visit) -> Comparison:
    """Compare the airway's width between two visits of one speaker. See docs/compare.md.

    A visit is a result of `vtlib.analyse`, its ``.nc`` file, a list of those, or their folder.
    """
    first, second = _results(before), _results(after)
    _refuse_unlike_methods([*first, *second])
    reference, recordings = on_common_gridlines([*first, *second])
    return compare_aligned(reference, recordings[: len(first)], recordings[len(first) :])


def on_common_gridlines(results: Sequence[xr.Dataset]) -> tuple[xr.Dataset, list[Aligned]]:
    """The first result's mean shape, and every result measured on its gridlines."""
    reference, recordings = None, []
    for result in results:
        sound = result["quality"].values == 0
        try:
            if not sound.any():
                raise InputError("Every frame is flagged.")
            shape = mean_shape(result["regions"].isel(time=sound))
            reference = shape if reference is None else reference
            alignment = align(reference, shape)
        except InputError as error:
            raise InputError(f"Cannot compare {result.attrs.get('source')}. {error}") from error
        widths = widths_on(reference, result["regions"], alignment)
        widths[~sound] = np.nan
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
    changes, cautions = changed_stretches(stations), _cautions(before, after, tier)
    return Comparison(
        stations, changes, tier or "whole recordings", unit, visits, cautions, reference
    )


def _results(visit: Visit) -> list[xr.Dataset]:
    if isinstance(visit, xr.Dataset):
        if "regions" not in visit or "quality" not in visit:
            name = visit.encoding.get("source", "The dataset")
            raise InputError(f"{name} is not a result of `vtlib analyse`.")
        return [visit]
    if not isinstance(visit, str | Path):
        if not len(visit):
            raise InputError("A visit has no recordings.")
        return [result for each in visit for result in _results(each)]
    path = Path(visit).expanduser()
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    # macOS leaves a hidden "._" twin of each file on shared drives.
    files = sorted(path.glob("[!.]*.nc")) if path.is_dir() else [path] * (path.suffix == ".nc")
    if not files:
        raise InputError(f"{path} holds no .nc result. Run `vtlib analyse` on each visit first.")
    return [result for file in files for result in _results(_opened(file))]


def _opened(path: Path) -> xr.Dataset:
    try:
        return open_results(path)
    except OSError as error:
        raise InputError(
            f"{path} is damaged. Run `vtlib analyse` on its recording again."
        ) from error


def _refuse_unlike_methods(results: Sequence[xr.Dataset]) -> None:
    """Methods differ by a millimetre or more, which would pass for a change in the speaker."""
    for what, settings in (
        ("methods", [r.attrs.get("method") for r in results]),
        ("weights", [r.attrs.get("weights_sha256") for r in results]),
        ("use of a tracing", ["tracing" in r.attrs for r in results]),
    ):
        if len(set(settings)) > 1:
            raise InputError(
                f"The recordings were segmented with different {what}, which would look like a "
                "change. Run `vtlib analyse` on both visits with the same version and options."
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
        labels = [text.casefold() if tier == "word" else text for text in labels]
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
            "Check that this is one speaker, in the same posture, with the right pixel size."
        )
    if not tier and any(_has(r, "phone") or _has(r, "word") for r in recordings):
        cautions.append("Labels were not used, because not every recording has the same kind.")
    for name, attribute in (("pixel size", "pixel_mm"), ("tracing", "tracing_sha256")):
        if len({r.attrs.get(attribute) for r in recordings}) > 1:
            cautions.append(f"The recordings differ in their {name}, which can look like a change.")
    return cautions
