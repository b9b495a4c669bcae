import numpy as np
import pytest
from scipy import stats
from scipy.ndimage import gaussian_filter1d

from vtlib import InputError
from vtlib.visits import changes
from vtlib.visits.changes import changed_stretches, find_changes


def noise(rng, count, stations=60):
    return 3 * gaussian_filter1d(rng.standard_normal((count, stations)), 3, mode="wrap")


def test_one_station_gets_welchs_interval():
    rng = np.random.default_rng(0)
    widths, after = rng.normal(8, 1, (50, 1)).repeat(2, axis=1), np.arange(50) >= 20
    found = find_changes(widths, after, shared_error=0).iloc[0]
    expected = stats.ttest_ind(
        widths[after, 0], widths[~after, 0], equal_var=False
    ).confidence_interval()
    assert (found.low_mm, found.high_mm) == pytest.approx(expected, abs=0.04)


@pytest.mark.parametrize("counts", [(4, 4), (5, 6), (40, 25)])
def test_false_alarms_are_held_over_all_stations(counts, monkeypatch):
    monkeypatch.setattr(changes, "RESAMPLES", 200)
    rng, after = np.random.default_rng(1), np.repeat([False, True], counts)
    alarms = sum(
        find_changes(noise(rng, len(after)), after, shared_error=0).changed.any()
        for _ in range(100)
    )
    assert alarms <= stats.binom.ppf(0.99, 100, 0.05)


def test_a_small_and_more_variable_visit_is_no_change(monkeypatch):
    monkeypatch.setattr(changes, "RESAMPLES", 200)
    rng, after = np.random.default_rng(3), np.arange(50) >= 40
    spread = np.where(after, 6, 3)[:, None]
    alarms = sum(find_changes(spread * noise(rng, 50), after).changed.any() for _ in range(100))
    assert alarms <= stats.binom.ppf(0.99, 100, 0.05)


def test_another_mix_of_phones_is_no_change_and_a_bump_is_one():
    rng = np.random.default_rng(2)
    phones = np.repeat(["a", "i", "a", "i", "u"], [30, 10, 10, 30, 20])
    after = np.arange(100) >= 40
    widths = noise(rng, 100) + np.select([phones == "a", phones == "u"], [12, 30], 4)[:, None]
    assert not find_changes(widths, after, phones).changed.any()
    widths[after] -= 3 * np.exp(-0.5 * ((np.arange(60) - 40) / 4) ** 2)
    widths[::9, 41] = widths[:, 0] = np.nan
    stations = find_changes(widths, after, phones)
    (found,) = changed_stretches(stations).itertuples()
    assert found.first < 40 < found.last and abs(found.Index - 40) <= 2
    assert found.low_mm < -3 < found.high_mm < 0
    assert np.isnan(stations.change_mm[0])


def test_no_repeats_is_refused():
    with pytest.raises(InputError, match="too few repeats"):
        find_changes(np.ones((6, 9)), np.arange(6) > 2)
