"""Scores of a segmentation against a reference. The definitions are in docs/scores.md."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy import ndimage, stats

from vtlib.io.pixels import with_square_pixels
from vtlib.outlines import distances_to, outline_of
from vtlib.schema import (
    INFERIOR,
    POSTERIOR,
    REGIONS,
    SUPERIOR,
    InputError,
    pixel_size,
)

EMPTY_PENALTY_MM = 50.0
AIRWAY_MM = 20.0
HAUSDORFF_QUANTILE = 0.95
HEADLINES = {
    "dice_total": "total Dice (%)",
    "dice_inferior": "inferior Dice (%)",
    "dice_airway": "airway Dice (%)",
    "msd_total": "MSD (mm)",
    "wall_error": "wall error (mm)",
}


def segmentation_scores(predicted: xr.DataArray, reference: xr.DataArray) -> pd.DataFrame:
    """One row of scores for each frame. Frames are paired by position, not by time label.

    The columns are ``dice_<part>`` (%), ``msd_<part>`` and ``qhd_<part>`` (mm) for each region
    and for their union, ``total``; then ``dice_airway`` (%) and ``wall_error`` (mm).

    Parameters
    ----------
    predicted, reference
        ``(time, region, y, x)`` memberships on the same pixels, as from `vtlib.segment`.

    Examples
    --------
    >>> truth = vtlib.phantom.simulate(vtlib.phantom.Speaker.from_seed(0), "AA P AA")
    >>> scores = vtlib.metrics.segmentation_scores(vtlib.segment(truth.recording), truth.regions)
    >>> bool(scores.wall_error.mean() < 2)
    True
    """
    predicted, reference = with_square_pixels(predicted), with_square_pixels(reference)
    pixel_mm = pixel_size(reference)
    if predicted.shape != reference.shape or not np.isclose(pixel_size(predicted), pixel_mm):
        raise InputError(
            f"Cannot score {predicted.shape} at {pixel_size(predicted):.3g} mm per pixel "
            f"against {reference.shape} at {pixel_mm:.3g}."
        )
    pairs = zip(np.nan_to_num(predicted.values), reference.values, strict=True)
    return pd.DataFrame([_frame_scores(ours, theirs, pixel_mm) for ours, theirs in pairs])


def dice(a: np.ndarray, b: np.ndarray) -> float:
    """The overlap of two masks in percent (van Leeuwen 2019, equation 3.2)."""
    size = np.count_nonzero(a) + np.count_nonzero(b)
    return 200 * np.count_nonzero(a & b) / size if size else 100.0


def surface_distances(a: np.ndarray, b: np.ndarray) -> tuple[float, float]:
    """MSD and qHD between two outlines (van Leeuwen 2019, equations 3.3 and 3.4)."""
    if not (len(a) and len(b)):
        return EMPTY_PENALTY_MM, EMPTY_PENALTY_MM
    both_ways = _gaps(a, b), _gaps(b, a)
    mean = np.mean([way.mean() for way in both_ways])
    return float(mean), float(max(np.quantile(way, HAUSDORFF_QUANTILE) for way in both_ways))


def wall_error(a: list[np.ndarray], b: list[np.ndarray]) -> float:
    """The mean distance between the airway walls of two sets of three region outlines."""
    return (_directed_wall_error(a, b) + _directed_wall_error(b, a)) / 2


def airway_mask(masks: np.ndarray, pixel_mm: float) -> np.ndarray:
    """The air pixels between the inferior region and the other two."""
    inner, outer = masks[INFERIOR], masks[SUPERIOR] | masks[POSTERIOR]
    if not (inner.any() and outer.any()):
        return np.zeros_like(inner)
    span = sum(ndimage.distance_transform_edt(~wall) for wall in (inner, outer)) * pixel_mm
    return ~inner & ~outer & (span <= AIRWAY_MM + pixel_mm)


def mean_interval(values: np.ndarray | pd.Series) -> tuple[float, float, float]:
    """The mean of independent `values`, such as speakers' scores, and its 95% t interval."""
    mean, margin = np.mean(values), stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return float(mean), float(mean - margin), float(mean + margin)


def _gaps(outline: np.ndarray, other: np.ndarray) -> np.ndarray:
    """From each vertex of `outline`, the distance to `other`."""
    if not len(other):
        return np.full(len(outline), EMPTY_PENALTY_MM)
    return distances_to(other, outline[:, 0])


def _directed_wall_error(source: list[np.ndarray], target: list[np.ndarray]) -> float:
    outer = np.concatenate([source[SUPERIOR], source[POSTERIOR]])
    errors = []
    for region, outline in enumerate(source):
        opposite = outer if region == INFERIOR else source[INFERIOR]
        wall = outline[_gaps(outline, opposite) <= AIRWAY_MM]
        errors.append(_gaps(wall, target[region]))
    pooled = np.concatenate(errors)
    return float(pooled.mean()) if len(pooled) else EMPTY_PENALTY_MM


def _frame_scores(ours: np.ndarray, theirs: np.ndarray, pixel_mm: float) -> dict[str, float]:
    scores = {}
    layers = [[*regions, regions.max(axis=0)] for regions in (ours, theirs)]
    outlines = [[outline_of(layer, pixel_mm) for layer in side] for side in layers]
    for index, part in enumerate((*REGIONS, "total")):
        scores[f"dice_{part}"] = dice(layers[0][index] > 0.5, layers[1][index] > 0.5)
        scores[f"msd_{part}"], scores[f"qhd_{part}"] = surface_distances(
            outlines[0][index], outlines[1][index]
        )
    scores["dice_airway"] = dice(*(airway_mask(side > 0.5, pixel_mm) for side in (ours, theirs)))
    scores["wall_error"] = wall_error(outlines[0][:-1], outlines[1][:-1])
    return scores


def auc_interval(higher: np.ndarray, lower: np.ndarray) -> tuple[float, float, float]:
    """The area under the ROC curve and its 95% bootstrap interval. Ties and NaN count half."""
    wins = (
        np.nan_to_num(np.sign(np.subtract.outer(np.asarray(higher), np.asarray(lower)))) / 2 + 0.5
    )
    rng = np.random.default_rng(0)
    rows, columns = (rng.multinomial(n, np.full(n, 1 / n), 2000) / n for n in wins.shape)
    low, high = np.quantile((rows @ wins * columns).sum(axis=1), [0.025, 0.975])
    return float(wins.mean()), float(low), float(high)
