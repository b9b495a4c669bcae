import numpy as np
import pytest
from scipy import ndimage

from vtlib.segmentation.pieces import tidy


def test_a_near_piece_is_joined_and_a_far_one_dropped():
    regions = np.zeros((3, 30, 40), np.float32)
    regions[0, 2:10, 2:20] = regions[0, 11:16, 21:24] = regions[0, 24:28, 30:34] = 1
    tidy(regions, 3.0)
    assert ndimage.label(regions[0] > 0.5)[1] == 1
    assert (regions[0, 11:16, 21:24] == 1).all()
    assert (regions[0, 24:28, 30:34] < 0.5).all()


@pytest.mark.parametrize("seed", range(30))
def test_any_map_ends_as_single_pieces_that_do_not_overlap(seed):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(3, 40, 50)), (0, 2, 2))
    regions = np.clip(0.3 + 3 * noise, 0, 1).astype(np.float32)
    tidy(regions, 3.0)
    assert [ndimage.label(region > 0.5)[1] for region in regions] == [1, 1, 1]
    assert (regions > 0.5).sum(axis=0).max() == 1
