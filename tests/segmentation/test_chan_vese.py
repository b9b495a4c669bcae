import numpy as np
import pytest
from scipy import ndimage
from skimage import segmentation

from vtlib.replications.van_leeuwen import segmentation as thesis
from vtlib.replications.van_leeuwen.tuning import smac_search
from vtlib.segmentation.chan_vese import chan_vese
from vtlib.segmentation.frames import equalise


@pytest.mark.parametrize("seed", range(6))
def test_the_kernel_matches_scikit_image(utterance, seed):
    rng = np.random.default_rng(seed)
    nose = thesis.nose_tip(utterance.recording)
    image = equalise(thesis.crop(utterance.recording, nose).values[2 * seed, :90], 10, 6)
    mask = thesis.crop(utterance.regions, nose).values[-1, seed % 3, :90] > 0.5
    start = (ndimage.distance_transform_edt(mask) - ndimage.distance_transform_edt(~mask)) / 5
    weights = {k: rng.uniform(*thesis.LIMITS[k]) for k in ("mu", "lambda1", "lambda2", "dt")}
    theirs = segmentation.chan_vese(image, init_level_set=start, max_num_iter=150, **weights)
    assert np.mean(theirs != mask) > 0.005
    assert np.mean((chan_vese(image, start, **weights) > 0) == theirs) >= 0.999


def test_it_finds_a_noisy_disc_from_a_square():
    y, x = np.mgrid[:50, :60]
    disc = np.hypot(x - 33, y - 22) < 14
    image = disc + np.random.default_rng(0).normal(0, 0.1, disc.shape)
    start = np.where((abs(x - 30) < 10) & (abs(y - 25) < 10), 1, -1)
    level = chan_vese(image, start, mu=0.1, lambda1=1, lambda2=1, dt=2)
    assert np.mean((level > 0) == disc) > 0.995


def test_the_nose_tip_is_the_front_of_the_superior_region(utterance):
    y, x = np.nonzero(utterance.regions.values[0, 0] > 0.5)
    assert thesis.nose_tip(utterance.recording) == pytest.approx((x.min(), y[x.argmin()]), abs=2)


def test_the_search_starts_at_the_defaults_and_nears_a_known_minimum():
    limits, defaults = {"a": (0.0, 1.0), "b": (1, 9)}, {"a": 0.9, "b": 1}
    trials = smac_search(lambda a, b: abs(a - 0.3) + abs(b - 6), limits, defaults, trials=25)
    assert len(trials) == 25
    assert trials.cost.min() < 0.2
    assert 5.6 in trials.cost.round(6).tolist()


def test_the_search_does_not_hide_an_error():
    with pytest.raises(ZeroDivisionError):
        smac_search(lambda a: 1 / 0, {"a": (0.0, 1.0)}, {}, trials=3)
