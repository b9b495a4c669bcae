import cv2
import numpy as np
import pytest

import vtlib
from vtlib.metrics import segmentation_scores
from vtlib.schema import Quality, make_recording, pixel_size
from vtlib.segmentation.registration import register


def level_set(recording, utterance, **options):
    traced = {"tracing": utterance.regions[0], "traced_on": utterance.recording, "traced_frame": 0}
    return vtlib.segment(recording, method="levelset", **(traced | options))


def wall_error(regions, truth):
    return segmentation_scores(regions, truth).wall_error.mean()


def test_it_beats_copying_the_tracing(utterance):
    copied = utterance.regions * 0 + utterance.regions.values[0]
    found = level_set(utterance.recording, utterance)
    assert wall_error(found, utterance.regions) < 0.8 * wall_error(copied, utterance.regions)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("zoom", [1, 3])
def test_registration_recovers_a_known_head_movement(utterance, seed, zoom):
    rng, size = np.random.default_rng(seed), (68 * zoom, 68 * zoom)
    truth = cv2.getRotationMatrix2D((34 * zoom, 34 * zoom), rng.uniform(-7, 7), 1)
    truth[:, 2] += rng.uniform(-6, 6, 2) * zoom
    traced, mean, *regions = (
        cv2.resize(np.float32(image), size)
        for image in (
            utterance.recording[0],
            utterance.recording.mean("time"),
            *utterance.regions[0],
        )
    )
    target = cv2.warpAffine(mean, truth, size, borderMode=cv2.BORDER_REPLICATE)
    found = register(traced, np.array(regions), target, pixel_size(utterance) / zoom)
    assert np.abs((found - truth) @ [35 * zoom, 25 * zoom, 1]).max() < 0.3 * zoom


def test_a_shifted_head_is_followed(utterance):
    shifted = utterance.roll(x=4, y=3).isel(time=slice(6))
    here = wall_error(level_set(utterance.recording[:6], utterance), utterance.regions[:6])
    unwrapped = {"x": slice(4, None), "y": slice(3, None)}
    found = level_set(shifted.recording, utterance)
    assert wall_error(found[unwrapped], shifted.regions[unwrapped]) < here + 0.3


def test_bit_depth_and_a_hot_pixel_change_nothing_much(utterance):
    deep = utterance.recording.astype(np.uint16) * 13
    deep[:, 60, 5] = 9000
    assert wall_error(level_set(deep, utterance), level_set(utterance.recording, utterance)) < 0.1


def test_finer_oblong_frames_give_the_same_millimetres(utterance):
    def finer(array):
        planes = [cv2.resize(p[:64], (204, 192)) for p in array.values]
        return np.array(planes)

    recording = make_recording(
        finer(utterance.recording), pixel_mm=pixel_size(utterance) / 3, fps=23.18
    )
    found = vtlib.segment(
        recording, method="levelset", tracing=finer(utterance.regions[0]), traced_frame=0
    )
    fine, coarse = (
        vtlib.distance_function(r) for r in (found, level_set(utterance.recording, utterance))
    )
    assert abs(fine.distance.mean() - coarse.distance.mean()) < 0.5


@pytest.mark.parametrize("fill", [0, 255, np.nan, "noise"])
def test_a_blank_frame_is_unknown_and_flagged(utterance, fill):
    recording = utterance.recording.astype(float)
    recording[2] = np.random.default_rng(0).rayleigh(20, (68, 68)) if fill == "noise" else fill
    found = level_set(recording, utterance)
    assert found[2].isnull().all()
    assert found.quality.values.tolist() == [
        Quality.BLANK_FRAME * (i == 2) for i in range(len(found))
    ]


def test_a_tracing_that_faces_the_other_way_is_refused(utterance):
    mirrored = utterance.recording.copy(data=utterance.recording.values[..., ::-1])
    with pytest.raises(vtlib.InputError, match="facing the same way"):
        level_set(mirrored, utterance)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tracing": None}, "needs one traced frame"),
        ({"traced_frame": None}, "which frame"),
        ({"traced_frame": -1}, "no frame -1"),
    ],
)
def test_an_incomplete_tracing_is_refused(utterance, options, message):
    with pytest.raises(vtlib.InputError, match=message):
        level_set(utterance.recording, utterance, **options)


@pytest.mark.parametrize("method", ["levelset", "network"])
def test_an_offset_and_stray_values_change_nothing_much(utterance, method):
    odd = utterance.recording - 100.0
    odd[:, 0, 0], odd[:, 60, 5] = np.nan, 3e38
    traced = {"method": method, "tracing": utterance.regions[0], "traced_frame": 0}
    assert (
        wall_error(vtlib.segment(odd, **traced), vtlib.segment(utterance.recording, **traced)) < 0.1
    )


@pytest.mark.parametrize("title_frames", [5, 230])
def test_a_title_before_the_scan_is_flagged(utterance, title_frames):
    title = np.zeros((title_frames, 68, 68), np.uint8)
    title[:, 45:60, 5:60] = 255
    frames = np.concatenate([title, utterance.recording])
    found = level_set(make_recording(frames, pixel_mm=pixel_size(utterance), fps=1), utterance)
    assert np.array_equal(found.quality > 0, np.arange(len(frames)) < title_frames)


@pytest.mark.parametrize("move", [lambda r: r[..., ::-1], lambda r: np.roll(r, 6, axis=1)])
def test_a_tracing_that_does_not_fit_its_frame_is_refused(utterance, move):
    with pytest.raises(vtlib.InputError, match="does not fit"):
        level_set(utterance.recording, utterance, tracing=move(utterance.regions.values[0]))


@pytest.mark.parametrize("pixel_mm", [1.3, 6])
def test_a_scale_that_no_person_has_is_refused(utterance, pixel_mm):
    wrong = make_recording(utterance.recording.values, pixel_mm=pixel_mm, fps=1)
    with pytest.raises(vtlib.InputError, match="Check the pixel size"):
        level_set(wrong, utterance, traced_on=wrong)
