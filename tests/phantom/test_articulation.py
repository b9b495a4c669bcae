"""The phantom's shapes, against what phonetics says of each sound."""

import dataclasses

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from skimage.measure import points_in_poly

from vtlib import phantom
from vtlib.geometry import resample
from vtlib.phantom import Pose, Speaker, pose_of
from vtlib.phantom.anatomy import build_shape
from vtlib.phantom.motion import plan_utterance
from vtlib.phantom.pose import HIGHEST, LOWEST

SPEAKERS = [Speaker.from_seed(seed) for seed in range(3)]
TOUCHING_MM = 0.15
PLACES = {
    ("lower_lip", "upper_lip"): ("P", "B", "M"),
    ("tongue", "palate"): ("T", "D", "N"),
    ("tongue", "velum"): ("K", "G", "NG"),
}


def gap(shape, one, other):
    return cdist(*(resample(shape.contours[name], 0.2) for name in (one, other))).min()


def held(speaker, phone):
    return build_shape(speaker, pose_of(speaker, phone))


def plan(speaker, phones, style="normal"):
    return plan_utterance(speaker, phones, style=style, durations=None, seed=0)


def mid_consonant(speaker, vowel, consonant, style="normal"):
    utterance = plan(speaker, [vowel, consonant, vowel], style)
    return Pose(*utterance.articulation_at(utterance.boundaries[1:3].mean()))


def overlaps(shape):
    polygons = shape.polygons
    return any(
        points_in_poly(polygons[a], polygons[b]).any() for a in range(3) for b in range(3) if a != b
    )


@pytest.mark.parametrize("style", ["normal", "fast", "loud"])
@pytest.mark.parametrize(("organs", "stops"), PLACES.items())
def test_stops_close_between_open_vowels(organs, stops, style):
    for speaker in SPEAKERS:
        assert gap(held(speaker, "AA"), *organs) > 5
        for stop in stops:
            shape = build_shape(speaker, mid_consonant(speaker, "AA", stop, style))
            assert gap(shape, *organs) < TOUCHING_MM


@pytest.mark.parametrize("phone", ["S", "Z", "SH", "TH"])
def test_fricatives_leave_a_narrow_channel(phone):
    for speaker in SPEAKERS:
        assert 0.5 < gap(held(speaker, phone), "tongue", "palate") < 4


def test_the_velum_opens_only_for_nasals_and_rest():
    for phone in phantom.PHONES:
        port = gap(held(SPEAKERS[0], phone), "velum", "pharynx")
        assert port > 3 if phone in ("M", "N", "NG", "SIL") else port < TOUCHING_MM, phone


def test_regions_never_overlap():
    rng = np.random.default_rng(0)
    for seed in range(12):
        speaker = Speaker.from_seed(seed)
        poses = [pose_of(speaker, phone) for phone in phantom.PHONES[seed % 2 :: 2]]
        poses += [Pose(*rng.uniform(LOWEST, HIGHEST)) for _ in range(8)]
        assert not any(overlaps(build_shape(speaker, pose)) for pose in poses)


def test_corner_vowels():
    for speaker in SPEAKERS:
        i, a, u = (held(speaker, vowel) for vowel in ("IY", "AA", "UW"))
        top_i, top_a, top_u = (min(s.contours["tongue"], key=lambda p: p[1]) for s in (i, a, u))
        assert top_i[0] < min(top_a[0], top_u[0]) - 5
        assert max(top_i[1], top_u[1]) < top_a[1] - 8
        assert gap(i, "tongue", "pharynx") > gap(a, "tongue", "pharynx") + 5
        assert u.lips[0] < i.lips[0] - 4


def test_a_retroflex_r_raises_the_tip_and_a_bunched_r_the_body():
    bunched, retroflex = (
        pose_of(dataclasses.replace(SPEAKERS[0], retroflex=habit), "R") for habit in (False, True)
    )
    assert retroflex.tip_y < bunched.tip_y - 8
    assert bunched.body_y < retroflex.body_y - 8


def test_the_tongue_keeps_to_the_vowel_during_a_p():
    amid_i, amid_a = (mid_consonant(SPEAKERS[0], vowel, "P") for vowel in ("IY", "AA"))
    assert amid_i.body_x < amid_a.body_x - 10


def test_styles_change_speed_and_range():
    utterance = {style: plan(SPEAKERS[0], phantom.SENTENCES[0], style) for style in phantom.STYLES}
    seconds = {style: each.boundaries[-1] for style, each in utterance.items()}
    jaw = {
        style: each.paths[phantom.ARTICULATORS.index("jaw")].max()
        for style, each in utterance.items()
    }
    assert seconds["fast"] < seconds["normal"] < seconds["slow"]
    assert jaw["fast"] < jaw["normal"] < jaw["loud"]


def test_the_sentences_last_about_three_seconds_and_use_every_phone():
    assert all(2.3 < plan(SPEAKERS[0], line).boundaries[-1] < 4 for line in phantom.SENTENCES)
    assert {phone for line in phantom.SENTENCES for phone in line} == set(phantom.PHONES)
    sustained = {*phantom.SUSTAINED_VOWELS, *phantom.SUSTAINED_CONSONANTS}
    assert len(sustained & set(phantom.PHONES)) == 27
