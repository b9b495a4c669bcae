import numpy as np
import pandas as pd
import pytest
from scipy import stats

from vtlib import metrics
from vtlib.schema import InputError, make_recording, make_regions


def slabs(floor_row, pixel_mm=2.0):
    """A roof down to row 9, a floor from `floor_row`, and a far wall over the first two rows."""
    masks = np.zeros((1, 3, 30, 40))
    masks[0, 0, 2:10], masks[0, 1, floor_row:], masks[0, 2, :2] = 1, 1, 1
    return make_regions(masks, like=make_recording(masks[:, 0], pixel_mm=pixel_mm, fps=1))


def test_a_floor_that_is_two_pixels_out():
    scores = metrics.segmentation_scores(slabs(15), slabs(17)).iloc[0]
    assert scores.dice_superior == 100
    assert scores.dice_inferior == pytest.approx(200 * 13 / (13 + 15))
    assert scores.dice_airway == pytest.approx(200 * 5 / (5 + 7))
    assert (scores.msd_inferior, scores.qhd_inferior) == pytest.approx((4, 4))
    assert (scores.msd_total, scores.wall_error) == pytest.approx((2, 2))


def test_an_empty_prediction_counts_as_50_mm():
    scores = metrics.segmentation_scores(slabs(15) * np.nan, slabs(15)).iloc[0]
    assert (scores.dice_total, scores.msd_total, scores.wall_error) == (0, 50, 50)


def test_different_grids_are_refused():
    with pytest.raises(InputError, match="Cannot score"):
        metrics.segmentation_scores(slabs(15), slabs(15, pixel_mm=3))


def test_copying_the_tracing_scores_as_an_independent_implementation_found(real_data):
    means = []
    for speaker in ("F3", "M4"):
        traced, *clips = (
            real_data.timit_masks.load(speaker, n).regions for n in real_data.timit_masks.SENTENCES
        )
        scores = [
            metrics.segmentation_scores(
                clip[::10] * 0 + traced.values[len(traced) // 2], clip[::10]
            )
            for clip in clips
        ]
        means.append(pd.concat(scores).mean())
    found = sum(means)[["dice_total", "dice_inferior", "dice_airway", "msd_total", "wall_error"]]
    assert list(found / 2) == pytest.approx([94.6, 87.6, 60.6, 1.94, 2.75], abs=0.05)


def test_auc_is_the_mann_whitney_share_with_about_its_known_spread():
    rng = np.random.default_rng(0)
    higher, lower = rng.normal(size=60).round(1), rng.normal(size=90).round(1)
    auc, low, high = metrics.auc_interval(higher, lower)
    assert auc == pytest.approx(stats.mannwhitneyu(higher, lower).statistic / 5400)
    assert high - low == pytest.approx(3.92 * np.sqrt(151 / (12 * 5400)), rel=0.1)
    assert metrics.auc_interval([2, np.nan], [1, 1])[0] == 0.75
