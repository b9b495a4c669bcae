"""The phantom's recordings and the truth that comes with them."""

import numpy as np
import pytest
import xarray as xr
from scipy.ndimage import map_coordinates
from scipy.spatial import KDTree
from scipy.stats import kstest
from skimage.measure import points_in_poly

from vtlib.geometry import resample
from vtlib.phantom import Pose, Speaker, exact_geometry, pose_of, simulate, simulate_poses
from vtlib.phantom.imaging import Scanner
from vtlib.phantom.raster import signed_distance
from vtlib.schema import REGIONS, InputError

SPEAKER = Speaker.from_seed(1)


@pytest.fixture(scope="module")
def apa():
    return simulate(SPEAKER, "AA P AA", durations=[0.2, 0.1, 0.2])


@pytest.mark.parametrize(
    ("preset", "size", "pixel_mm", "frames"), [("usc-68", 68, 200 / 68, 5), ("usc-84", 84, 2.4, 17)]
)
def test_presets(preset, size, pixel_mm, frames):
    utterance = simulate(SPEAKER, ["aa1"], preset=preset, durations=[0.2])
    assert utterance.recording.shape == (frames, size, size)
    assert utterance.recording.dtype == np.uint8
    assert utterance.x[1] == pytest.approx(pixel_mm)
    assert utterance.contours.shape == (frames, 12, 40, 2)
    assert 0 <= utterance.contours.min(skipna=False) <= utterance.contours.max() <= utterance.x[-1]


def test_phone_times(apa):
    assert apa.segment_start.values == pytest.approx([0, 0.2, 0.3])
    assert list(apa.phone.values) == ["AA"] * 5 + ["P"] * 2 + ["AA"] * 5


def test_the_seed_decides_everything():
    first, again, other = (simulate(Speaker.from_seed(2), "T IY", seed=seed) for seed in (3, 3, 4))
    xr.testing.assert_identical(first, again)
    palate, shifted = (each.contours.sel(contour="palate").values[0] for each in (first, other))
    assert 0.1 < np.abs(palate - shifted).max() < 12


def test_signed_distance_of_a_square():
    square = np.array([(3, 3), (13, 3), (13, 13), (3, 13), (3, 3)], dtype=float)
    distance = signed_distance(square, 10, 2.0, 6.0)
    assert distance[4] == pytest.approx([-3, -1, 1, 3, 5, 3, 1, -1, -3, -5])
    assert distance[0, 0] == pytest.approx(-np.hypot(3, 3))


def test_regions_are_the_inside_of_the_polygons(apa):
    pixels = np.stack(np.meshgrid(apa.x, apa.y), axis=-1).reshape(-1, 2)
    polygons = exact_geometry(SPEAKER, apa, 6).polygons
    for region in REGIONS:
        inside = apa.regions.sel(region=region).values[6].ravel() > 0.5
        assert np.array_equal(inside, points_in_poly(pixels, polygons[region]))
    assert (apa.regions.sel(region="posterior")[:, :, -1] == 1).all()
    assert (apa.regions.sel(region="inferior")[:, -1].max("x") > 0.5).all()


def test_contours_lie_on_the_outlines(apa):
    x, y = apa.contours.sel(contour="palate").values[0].T / apa.attrs["pixel_mm"]
    level = map_coordinates(apa.regions.sel(region="superior").values[0], [y, x], order=1)
    assert level == pytest.approx(0.5, abs=0.04)


def test_the_midline_is_equidistant_from_lips_to_glottis(apa):
    truth = exact_geometry(SPEAKER, apa, 0)
    superior, inferior, posterior = (
        KDTree(resample(polygon, 0.05)).query(truth.midline)[0]
        for polygon in truth.polygons.values()
    )
    assert inferior == pytest.approx(truth.width / 2, abs=0.1)
    assert np.minimum(superior, posterior) == pytest.approx(truth.width / 2, abs=0.1)
    assert truth.midline[[0, -1]] == pytest.approx(np.array([truth.lips, truth.glottis]), abs=0.5)
    assert 135 < truth.station[-1] < 200
    assert truth.arytenoid[1] < truth.glottis[1]


def test_closing_only_the_lips_leaves_the_rest():
    vowel = pose_of(SPEAKER, "EH")
    stills = simulate_poses(SPEAKER, [vowel, vowel._replace(lip_opening=-3)])
    opened, closed = (exact_geometry(SPEAKER, stills, frame) for frame in (0, 1))
    assert opened.width[0] > 8
    assert closed.width[:6].min() < 0.1
    assert closed.width[-200:] == pytest.approx(opened.width[-200:], abs=0.5)


def test_the_tongue_is_brighter_than_the_spine_and_the_air(apa):
    frame, regions = apa.recording.values[0], apa.regions.values[0]
    _, inferior, posterior = (frame[region == 1].mean() for region in regions)
    assert inferior > 2 * posterior > 2 * frame[regions.sum(axis=0) == 0].mean()


def test_noise_is_rician():
    scanner = Scanner(SPEAKER, "usc-84", seed=0)
    # Every third pixel, because neighbours are correlated; dithered, because levels are whole.
    empty = scanner.read_out(np.zeros((150, 150), np.float32))[1::3, 1::3].ravel()
    empty = empty + np.random.default_rng(0).uniform(-0.5, 0.5, empty.shape)
    assert kstest(empty, "rayleigh", args=(0, scanner.noise)).pvalue > 0.01
    bright = scanner.read_out(np.full((150, 150), 150, np.float32))
    assert bright.mean() == pytest.approx(150, abs=1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: simulate(SPEAKER, "AA QQ"), "QQ"),
        (lambda _: simulate(SPEAKER, []), "no phones"),
        (lambda _: simulate(SPEAKER, "AA", style="sung"), "whisper"),
        (lambda _: simulate(SPEAKER, "AA", preset="usc-99"), "usc-68"),
        (lambda _: simulate(SPEAKER, "AA P", durations=[0.1]), "2 durations"),
        (lambda _: Speaker.from_seed(-1), "seed"),
        (lambda _: simulate_poses(SPEAKER, Pose(jaw=float("nan"))), "jaw"),
        (lambda _: simulate_poses(SPEAKER, []), "Pose"),
        (lambda utterance: exact_geometry(SPEAKER, utterance, 99), "no frame 99"),
        (lambda utterance: exact_geometry(Speaker.from_seed(5), utterance), "speaker"),
    ],
)
def test_bad_input(apa, call, message):
    with pytest.raises(InputError, match=message):
        call(apa)
