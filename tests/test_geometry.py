import subprocess
import sys

import numpy as np
import pytest
from skimage.measure import find_contours

from vtlib import geometry
from vtlib.outlines import distances_to, outline_of


def test_resampling_keeps_its_spacing_round_a_corner():
    points = geometry.resample(np.array([[0.0, 0], [3, 0], [3, 4]]), 1.0)
    assert points.tolist() == [[0, 0], [1, 0], [2, 0], [3, 0], [3, 1], [3, 2], [3, 3], [3, 4]]


def test_a_line_crosses_two_sides_of_a_box():
    box = geometry.segments_of(np.array([[-1.0, -1], [3, -1], [3, 1], [-1, 1], [-1, -1]]))
    crossings = geometry.line_crossings(np.zeros((1, 2)), np.array([[1.0, 0]]), box)[0]
    assert sorted(crossings[np.isfinite(crossings)]) == [-1, 3]


@pytest.mark.parametrize("seed", range(5))
def test_outlines_match_scikit_image(seed):
    membership = np.random.default_rng(seed).random((13, 19)).astype(np.float32)
    theirs = geometry.segments_of(*(c[:, ::-1] * 2 for c in find_contours(membership, 0.5)))
    ours = outline_of(membership, 2.0)
    assert len(ours) == len(theirs)
    assert distances_to(ours, theirs.reshape(-1, 2)).max() < 1e-4


def test_distance_to_a_circle():
    y, x = np.mgrid[:40, :50] * 1.5
    disc = geometry.membership_from_distance(20 - np.hypot(x - 35, y - 28), 1.5)
    distances = distances_to(outline_of(disc, 1.5), np.array([[35.0, 28], [65, 28]]))
    assert distances == pytest.approx([20, 10], abs=0.05)


def test_importing_vtlib_loads_nothing_heavy():
    code = "import sys, vtlib; print({'torch', 'smac', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
