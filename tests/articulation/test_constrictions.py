import numpy as np
import pytest

import vtlib
from vtlib import phantom
from vtlib.articulation import contact
from vtlib.geometry import segments_of
from vtlib.outlines import distances_to
from vtlib.phantom.anatomy import build_shape

PHONES = ["AA", "P", "T", "K", "M", "IY"]
SHUT = {
    "AA": {"velopharyngeal"},
    "P": {"lips", "velopharyngeal"},
    "T": {"alveolar", "velopharyngeal"},
    "K": {"velar", "velopharyngeal"},
    "M": {"lips"},
    "IY": {"velopharyngeal"},
}


@pytest.fixture(scope="module", params=[20, 21, 22])
def stills(request):
    speaker = phantom.Speaker.from_seed(request.param)
    poses = [phantom.pose_of(speaker, phone) for phone in PHONES]
    return speaker, poses, phantom.simulate_poses(speaker, poses, preset="usc-84")


def closed_sites(found):
    # A velar closure may spread onto the hard palate.
    return [set(found.site.values[row]) - {"palatal"} for row in found.closed.values]


def test_each_phone_closes_its_own_sites(stills):
    utterance = stills[2]
    found = vtlib.constrictions(utterance.regions, utterance.recording)
    assert closed_sites(found) == list(SHUT.values())
    assert (found.closed == (found.constriction == 0)).all()


def test_contact_is_found_through_the_gap_that_a_tracer_leaves(stills):
    utterance = stills[2]
    loose = (utterance.regions - 1.2 / (2 * 2.4)).clip(0)  # each wall drawn back by 1.2 mm
    assert not vtlib.constrictions(loose, None).closed.any()
    found = vtlib.constrictions(loose, utterance.recording)
    for sites, expected in zip(closed_sites(found), SHUT.values(), strict=True):
        assert sites - {"velopharyngeal"} == expected - {"velopharyngeal"}


def test_open_gaps_are_those_between_the_exact_contours(stills):
    speaker, poses, utterance = stills
    found = vtlib.constrictions(utterance.regions, utterance.recording).constriction
    for phone, site, one, other in [
        ("AA", "lips", "upper_lip", "lower_lip"),
        ("IY", "lips", "upper_lip", "lower_lip"),
        ("M", "velopharyngeal", "velum", "pharynx"),
    ]:
        contours = build_shape(speaker, poses[PHONES.index(phone)]).contours
        truth = distances_to(segments_of(contours[one]), contours[other]).min()
        assert found[PHONES.index(phone)].sel(site=site) == pytest.approx(truth, abs=0.8)


def test_facing_cropping_and_brightness_change_nothing(stills):
    utterance = stills[2]
    expected = vtlib.constrictions(utterance.regions, utterance.recording)
    other = (
        utterance.isel(x=slice(None, None, -1)).assign_coords(x=utterance.x).isel(y=slice(5, None))
    )
    found = vtlib.constrictions(other.regions, other.recording * 40.0 + 1000)
    # Where the gap is least at a site's edge, a gridline more or less can count.
    difference = abs(found.constriction - expected.constriction)
    assert difference.median() < 0.05 and difference.max() < 2  # the contact rule's slope is 2
    gaps = (vtlib.constrictions(each.regions, None).constriction for each in (utterance, other))
    assert abs(np.subtract(*gaps)).max() < 1.2
    assert (found.closed == expected.closed).all()
    assert (expected.location[:, :5].diff("site") > 0).all()


def test_an_unknown_frame_is_nan_and_not_closed(utterance):
    regions = utterance.regions[:2].copy()
    regions[0] = np.nan
    found = vtlib.constrictions(regions, utterance.recording[:2])
    assert found.constriction[0].isnull().all() and not found.closed[0].any()
    assert found.constriction[1].notnull().all()
    with pytest.raises(vtlib.InputError, match="differ in time"):
        vtlib.constrictions(regions, utterance.recording[1:3])


def test_a_brighter_gap_is_never_wider():
    for gap in np.random.default_rng(0).uniform(0.5, 8, 20):
        widths = [contact.air_width(gap, fill, "velar") for fill in np.linspace(0, 1.2, 50)]
        assert widths[0] == gap and (np.diff(widths) <= 0).all()
        assert (widths[-1] == 0) == (gap <= contact.TONGUE.slack_mm)
    assert contact.air_width(8.0, 1.2, "velar") == 8
