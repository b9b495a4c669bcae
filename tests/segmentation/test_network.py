import cv2
import numpy as np
import pytest
import torch
from scipy import ndimage
from skimage import data

import vtlib
from vtlib import retraining
from vtlib.corpora import timit_masks
from vtlib.metrics import dice, segmentation_scores
from vtlib.outlines import distances_to, outline_of
from vtlib.schema import Quality, make_recording, pixel_size
from vtlib.segmentation.network import augment, model, objectives
from vtlib.segmentation.network.examples import TrainingSet
from vtlib.segmentation.network.weights import HELD_OUT, weights_file, weights_without
from vtlib.segmentation.threads import one_thread


def wall_error(regions, truth):
    return segmentation_scores(truth.copy(data=np.asarray(regions)), truth).wall_error.mean()


@pytest.fixture(scope="module")
def found(utterance):
    return vtlib.segment(utterance.recording)


def test_it_outlines_an_unseen_speaker_with_no_tracing(utterance, found):
    assert wall_error(found, utterance.regions) < 1
    assert (found.quality == 0).all()
    assert {ndimage.label(region > 0.5)[1] for region in found.values.reshape(-1, 68, 68)} == {1}


def test_it_follows_a_tracers_habit(utterance):
    habit = utterance.regions.copy()
    habit[:, 2] = habit[:, 2].shift(x=1, fill_value=0)  # the pharyngeal wall drawn 3 mm back
    traced = vtlib.segment(utterance.recording, tracing=habit[0], traced_frame=0)
    errors = [
        segmentation_scores(traced, r).msd_posterior.mean() for r in (habit, utterance.regions)
    ]
    assert errors[0] < 0.6 * errors[1]


def test_facing_field_of_view_and_brightness_do_not_matter(utterance, found):
    def segment(frames):
        return vtlib.segment(make_recording(frames, pixel_mm=pixel_size(utterance), fps=1)).values

    frames = utterance.recording.values
    assert wall_error(segment(frames[..., ::-1])[..., ::-1], found) < 0.05
    assert wall_error(segment(frames * 0.001), found) < 0.05
    padded = segment(np.pad(frames, ((0, 0), (10, 30), (60, 8))))
    assert wall_error(padded[..., 10:78, 60:128], found) < 0.5


@pytest.mark.parametrize("finer", [3, 7])
def test_finer_pixels_give_the_same_millimetres(utterance, found, finer):
    frames = np.array(
        [
            cv2.resize(f, None, fx=finer, fy=finer, interpolation=cv2.INTER_CUBIC)
            for f in utterance.recording.values[::5]
        ]
    )
    fine = vtlib.segment(make_recording(frames, pixel_mm=pixel_size(utterance) / finer, fps=1))
    assert wall_error(fine[..., finer // 2 :: finer, finer // 2 :: finer], found[::5]) < 0.5


def test_a_hollow_in_the_tongue_is_not_repaired(utterance):
    frame = utterance.isel(time=0)
    top = outline_of(frame.regions.values[1], pixel_size(utterance))[:, 0]
    x, y = top[top[:, 1].argmin()]
    cut = frame.recording.where((np.hypot(frame.x - x, frame.y - y) > 10) | (frame.y < y), 5)
    outline = outline_of(vtlib.segment(cut).values[0, 1], pixel_size(utterance))
    assert distances_to(outline, np.array([[x, y + 10]]))[0] < 2


def test_a_moved_head_is_followed_and_a_spoilt_frame_flagged(utterance):
    frames, truth = utterance.recording.values.astype(float), utterance.regions.copy()
    frames[3], truth[3] = (np.roll(a, (5, -4), (-2, -1)) for a in (frames[3], truth.values[3]))
    frames[6] = frames[6, ::-1]
    found = vtlib.segment(utterance.recording.copy(data=frames))
    unwrapped = {"time": [3], "x": slice(60), "y": slice(6, None)}
    assert wall_error(found[unwrapped], truth[unwrapped]) < 1.2
    assert found.quality[6] == Quality.DOUBTFUL_OUTLINE
    assert np.count_nonzero(found.quality) == 1


@pytest.mark.parametrize("name", ["shepp_logan_phantom", "camera", "coins", "moon", "text"])
def test_an_image_of_something_else_is_refused(name):
    image = getattr(data, name)()
    with pytest.raises(vtlib.InputError, match="no vocal tract"):
        vtlib.segment(make_recording(image[None], pixel_mm=220 / image.shape[1], fps=1))


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_head_on_its_side_is_refused(utterance, turns):
    with pytest.raises(vtlib.InputError, match="no vocal tract"):
        vtlib.segment(
            utterance.recording.copy(data=np.rot90(utterance.recording.values, turns, (1, 2)))
        )


@pytest.mark.parametrize("pixel_mm", [2.3, 2.4, 2.5])
def test_a_cropped_head_is_found_whatever_the_exact_pixel_size(utterance, pixel_mm):
    # The first look at the whole image misses this one at 2.4 mm alone.
    frame = np.pad(
        utterance.recording.values[:1, 16:-10, 11:-19], ((0, 0), (0, 50), (25, 0)), "edge"
    )
    tongue = vtlib.segment(make_recording(frame, pixel_mm=pixel_mm, fps=1)).values[0, 1, :42, 25:]
    assert dice(tongue > 0.5, utterance.regions.values[0, 1, 16:-10, 11:-19] > 0.5) > 85


@pytest.mark.parametrize("factor", [0.45, 2])
def test_a_wrong_pixel_size_is_refused(utterance, factor):
    wrong = make_recording(
        utterance.recording.values, pixel_mm=factor * pixel_size(utterance), fps=1
    )
    with pytest.raises(vtlib.InputError, match="pixel size"):
        vtlib.segment(wrong)


def test_it_outlines_the_real_speakers_that_it_never_saw(real_data):
    for speaker in timit_masks.SPEAKERS:
        utterance = real_data.timit_masks.load(speaker, 399).isel(time=slice(None, None, 5))
        regions = vtlib.segment(utterance.recording, weights=weights_without(speaker))
        assert wall_error(regions, utterance.regions) < 0.8 * pixel_size(utterance)


def test_every_real_speaker_is_left_out_of_some_weights():
    assert all(s in HELD_OUT[weights_without(s).stem] for s in timit_masks.SPEAKERS)
    assert sum(weights_file(name).stat().st_size for name in HELD_OUT) < 5e6


@pytest.fixture(scope="module")
def clips():
    return list(retraining.simulated_clips(range(1000, 1002)))


def test_augmented_images_still_match_their_labels(clips):
    torch.manual_seed(0)
    cpu = torch.device("cpu")
    frames, _, regions, weight = objectives.outliner_batch(
        TrainingSet(clips, cpu), augment.Sampler(8, cpu)
    )

    def contrast(shift):
        tongue, near = regions[:, 1:2].roll(shift, (-2, -1)), weight > 2
        return np.corrcoef(frames[near], tongue[near])[0, 1]

    assert contrast((0, 0)) > max(map(contrast, [(0, 3), (0, -3), (3, 0), (-3, 0)]))


def test_retraining_leaves_out_its_speakers_and_gives_usable_weights(clips, tmp_path, monkeypatch):
    seen = []

    def train(clips, **options):
        seen.extend(clip.speaker for clip in clips)
        seen.append(objectives.train_networks(clips, batch=2, **options))
        return seen[-1]

    monkeypatch.setattr(retraining, "train_networks", train)
    retraining.retrain("fold-3", [*clips, clips[0]._replace(speaker="M4")], tmp_path, steps=2)
    *speakers, (trained, _) = seen
    assert speakers == ["P1000", "P1001"]
    loaded, image = model.Networks.load(tmp_path / "fold-3.safetensors"), torch.rand(1, 1, 32, 32)
    expected = trained.cpu().locator.votes(image)
    assert torch.allclose(loaded.locator.votes(image), expected, atol=0.01)


def test_speech_after_a_long_rest_is_not_taken_for_a_moving_head(real_data):
    recording = real_data.vcv.load().recording
    at_rest_then_velars = [*range(128), 1435, 1439]
    regions = vtlib.segment(recording[at_rest_then_velars])
    assert (regions.quality == 0).all()
    velum = regions.values[-2:, 0, 24:33, 50:58] > 0.5
    assert velum.any(axis=1).all()


@pytest.mark.parametrize("contexts", [1, 3])
def test_the_outliners_shortcuts_equal_the_plain_network(contexts):
    torch.manual_seed(0)
    outliner = model.Networks().outliner.eval()
    frames, context = torch.rand(3, 1, 32, 32), torch.rand(contexts, 5, 32, 32)
    plain = outliner(torch.cat([frames, context.expand(3, -1, -1, -1)], dim=1))
    assert torch.allclose(
        outliner.logits(frames, context), torch.pixel_shuffle(plain, 2), atol=1e-6
    )


def test_the_number_of_threads_changes_no_bit(utterance):
    with one_thread(torch.get_num_threads, torch.set_num_threads):
        alone = vtlib.segment(utterance.recording)
        torch.set_num_threads(3)
        assert vtlib.segment(utterance.recording).identical(alone)
        assert torch.get_num_threads() == 3


def test_weights_are_read_again_when_their_file_changes(utterance, tmp_path):
    own, frame = tmp_path / "own.safetensors", utterance.recording[:1]
    for name in ("fold-1", "fold-2"):
        own.write_bytes(weights_file(name).read_bytes())
        expected = vtlib.segment(frame, weights=weights_file(name))
        assert vtlib.segment(frame, weights=own).identical(expected)
    own.write_text("not weights")
    with pytest.raises(vtlib.InputError, match="does not hold weights"):
        vtlib.segment(frame, weights=own)
