import numpy as np
import pytest
import xarray as xr

from vtlib import InputError, distance_function, phantom
from vtlib.distance.thinning import thinned_profile
from vtlib.geometry import line_crossings, segments_of
from vtlib.phantom.tubes import tube
from vtlib.schema import Quality


def anchored(profile, stations):
    return np.interp(stations, profile.station - profile.anchor, profile.distance)


@pytest.mark.parametrize("pixel_mm", [1.0, 200 / 68])
@pytest.mark.parametrize("radius_mm", [None, 35.0, 55.0])
@pytest.mark.parametrize("seed", range(4))
def test_tubes_have_their_known_width(pixel_mm, radius_mm, seed):
    rng = np.random.default_rng(seed)
    width, angle = rng.uniform(0.5, 25), rng.uniform(-20, 20)
    regions = tube(width, pixel_mm=pixel_mm, radius_mm=radius_mm, angle=angle)
    distance = distance_function(regions).distance[0].dropna("station")
    assert len(distance) > 120
    assert np.abs(distance[6:-6] - width).max() < 0.1


def test_overlapping_walls_are_closed_not_negative():
    distance = distance_function(tube(-3, pixel_mm=2, radius_mm=40)).distance[0, 10:120]
    assert (distance == 0).all()


def test_widths_match_the_phantoms_exact_outlines(utterance):
    measured = distance_function(utterance.regions, gridlines=True)
    errors = []
    for frame in range(0, utterance.sizes["time"], 3):
        one = measured.isel(time=frame)
        lines = one.gridline.values[(one.distance > 0.5) & ~one.interpolated]
        outward = lines[:, 2] - lines[:, 0]
        width = np.linalg.norm(outward, axis=1)
        polygons = phantom.exact_geometry(phantom.Speaker.from_seed(3), utterance, frame).polygons
        crossings = line_crossings(
            (lines[:, 0] + lines[:, 2]) / 2,
            outward / width[:, None],
            segments_of(*polygons.values()),
        )
        ahead, behind = (np.where(c > 0, c, np.inf).min(axis=1) for c in (crossings, -crossings))
        errors.extend(abs(ahead + behind - width))
    assert np.mean(errors) < 0.3


@pytest.mark.parametrize("seed", range(4))
def test_closing_the_lips_leaves_the_anchored_profile_in_place(seed):
    speaker = phantom.Speaker.from_seed(seed)
    vowel = phantom.pose_of(speaker, "AA")
    stills = phantom.simulate_poses(speaker, [vowel, vowel._replace(lip_opening=-3)])
    parted, closed = (distance_function(frame).isel(time=0) for frame in stills.regions)
    assert closed.distance[:20].min() < 0.2 < 5 < parted.distance[:20].min()
    behind_teeth = np.arange(-15, 80)
    shifts = np.arange(-5, 5, 0.1)
    misfit = [
        np.abs(anchored(closed, behind_teeth + shift) - anchored(parted, behind_teeth)).mean()
        for shift in shifts
    ]
    assert abs(shifts[np.argmin(misfit)]) < 1


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("phone", ["NG", "M", "AA", "T"])
def test_it_ends_at_the_larynx_also_with_the_velum_down(seed, phone):
    speaker = phantom.Speaker.from_seed(seed)
    still = phantom.simulate_poses(speaker, [phantom.pose_of(speaker, phone)])
    profile = distance_function(still.regions, gridlines=True).isel(time=0)
    truth = phantom.exact_geometry(speaker, still)
    centres = profile.gridline.sel(end="centre").dropna("station").values
    assert profile.quality == 0
    assert truth.arytenoid[1] - 3 < centres[-1, 1] < truth.glottis[1] + 3
    assert np.linalg.norm(centres[0] - truth.lips) < 10


def test_the_images_edges_and_the_facing_do_not_matter(utterance):
    regions = utterance.regions
    expected = distance_function(regions)
    cropped = distance_function(regions.isel(y=slice(3, 62), x=slice(4, None)))
    mirrored = distance_function(regions.copy(data=regions.values[..., ::-1]))
    for other in (cropped, mirrored):
        assert abs(other.length - expected.length).mean() < 1
        assert abs(other.distance - expected.distance).mean() < 0.3


def test_a_tract_that_leaves_the_image_has_no_length(utterance):
    no_larynx = distance_function(utterance.regions.isel(y=slice(40)))
    no_lips = distance_function(utterance.regions.isel(x=slice(26, None)))
    for profile, flag in ((no_larynx, Quality.LARYNX_NOT_FOUND), (no_lips, Quality.LIPS_NOT_FOUND)):
        assert (profile.quality & flag.value).all()
        assert profile.length.isnull().all()


def test_an_empty_region_keeps_its_row(utterance):
    regions = utterance.regions[:3].copy()
    regions[1, 1] = 0
    profile = distance_function(regions)
    assert profile.quality.values.tolist() == [0, Quality.EMPTY_REGION, 0]
    assert profile.distance[1].isnull().all()


@pytest.mark.parametrize("seed", range(40))
def test_random_blobs_never_crash_it(utterance, seed):
    rng = np.random.default_rng(seed)
    blobs = np.kron(rng.random((1, 3, 17, 17)) > rng.uniform(0.3, 0.99), np.ones((4, 4)))
    assert not (distance_function(utterance.regions[:1].copy(data=blobs)).distance < 0).any()


def test_regions_without_a_scale_are_refused(utterance):
    bare = xr.DataArray(
        utterance.regions.values, {"region": utterance.region}, utterance.regions.dims
    )
    with pytest.raises(InputError, match="pixel size is unknown"):
        distance_function(bare)


def test_the_thesis_route_measures_a_tube():
    masks = tube(12, pixel_mm=1.3, radius_mm=45).values[0] > 0.5
    assert np.median(thinned_profile(masks, 1.3).distance) == pytest.approx(12, abs=0.5)


def test_real_frames_give_whole_profiles(real_data):
    corpus = real_data.timit_masks
    for speaker in corpus.SPEAKERS:
        profile = distance_function(corpus.load(speaker, 399).regions)
        assert (profile.quality == 0).all()
        assert 125 < profile.length.median() < 185
        assert profile.interpolated.sum() < 0.03 * profile.distance.count()


def test_masks_of_255_are_refused(utterance):
    with pytest.raises(InputError, match=r"0\.\.1"):
        distance_function(utterance.regions * 255)
