import librosa
import numpy as np
import pytest
import torch

from vtlib import InputError
from vtlib.anomaly import Case, JointDetector, MotionDetector, TranslationDetector, audio
from vtlib.anomaly.motion_detector import p_value
from vtlib.phantom import Speaker
from vtlib.phantom.tagged import Impairment, say_tagged
from vtlib.replications.liu import novelty, translator
from vtlib.replications.liu.flow import flow_from
from vtlib.schema import make_recording


def recorded(seed, grid=12, **options):
    utterance = say_tagged(Speaker.from_seed(seed), "a geese", grid=grid, **options)
    return Case(
        f"P{seed}", "a geese", utterance.motion.copy, audio.samples_of(utterance.sound)
    ), utterance


@pytest.fixture(scope="module")
def healthy():
    return [recorded(seed)[0] for seed in range(12)]


def test_crops_span_the_recording_and_a_tone_lands_in_its_band():
    samples = np.sin(2 * np.pi * 1000 * np.arange(23_000) / audio.RATE_HZ)
    crops = audio.crops_of(samples)
    assert crops.shape == (100, 21_000)
    assert (crops[0, 0], crops[-1, -1]) == (samples[0], samples[-1])
    decibels = audio.mel_db(crops[0])
    assert decibels.shape == (64, 64)
    centres = librosa.mel_frequencies(66, fmin=40, fmax=7600)[1:-1]
    assert centres[decibels.mean(axis=1).argmax()] == pytest.approx(1000, abs=25)
    spectrum = abs(np.fft.rfft(audio.sound_of(decibels)))
    assert spectrum.argmax() * audio.RATE_HZ / audio.CROP == pytest.approx(1000, abs=30)


def test_scores_of_spectrograms_and_sounds(healthy):
    a, b = np.random.default_rng(0).random((2, 64, 64))
    assert audio.corr2d(a, a + b) == pytest.approx(np.corrcoef(a.ravel(), (a + b).ravel())[0, 1])
    crop = healthy[0].samples[: audio.CROP]
    same, noise = (audio.heard_scores(crop, c) for c in (crop, np.resize(a - b, audio.CROP)))
    assert same["PESQ"] > 4.5 > 1.5 > noise["PESQ"]
    assert same["STOI"] > 0.99 > 0.6 > noise["STOI"]


def test_the_svm_ranks_outliers_above_the_rest():
    rows = np.random.default_rng(0).normal(size=(60, 3)) * [1, 100, 0.01]
    near, far = novelty.svm_scores(rows, np.array([[0, 0, 0], [0, 0, 0.05]]))
    assert near < 0 < far
    assert p_value(2.5, np.arange(4)) == 2 / 5


@pytest.mark.parametrize("kind", translator.KINDS)
def test_a_translator_learns_to_follow_the_motion(kind):
    def pair(start):
        on = (np.arange(26) >= start + 3) * 1.0
        motion = np.broadcast_to(5 * on[:, None, None, None, None], (26, 2, 8, 8, 1))
        return np.float32(motion), np.float32(
            np.tile(-50 + 30 * on[np.arange(64) * 26 // 64], (64, 1))
        )

    network, _ = translator.train(kind, (26, 2, 8, 8, 1), lambda i: pair(2 * i), 10, epochs=30)
    for motion, true in map(pair, (3, 15)):
        assert audio.corr2d(network.translate(motion), true) > 0.9


def test_attention_keeps_to_its_window():
    torch.manual_seed(0)
    network, motion = (
        translator.Translator("transformer", (26, 3, 8, 8, 8)).eval(),
        np.zeros((26, 3, 8, 8, 8), "f"),
    )
    still = network.translate(motion)
    motion[0] = 9
    changed = abs(network.translate(motion) - still).max(axis=0) > 1e-5
    assert changed[:12].all() and not changed[26:].any()  # two layers reach six frames


def test_no_crop_of_a_speaker_is_on_both_sides(healthy, monkeypatch):
    seen, real_train = [], translator.train
    twice = [*healthy[:6], healthy[6]._replace(speaker="P0")]

    def watched(kind, shape, pair, count, **options):
        drawn = [pair(index) for index in range(count)]
        owners = [next(c for c in twice if np.array_equal(c.read_motion(), m)) for m, _ in drawn]
        for case, (_, decibels) in zip(owners, drawn, strict=True):
            assert (
                abs(audio.mel_db(audio.crops_of(case.samples)) - decibels).max(axis=(1, 2)).min()
                < 0.01
            )
        seen.append({case.speaker for case in owners})
        return real_train(kind, shape, pair, count, **options)

    monkeypatch.setattr(translator, "train", watched)
    detector = TranslationDetector.fit(twice, folds=3, epochs=1)
    for case, errors in zip(twice, detector.errors, strict=True):
        (fold,) = np.flatnonzero(np.isclose(detector.errors_for(case), errors).all(axis=1))
        assert case.speaker not in seen[fold]


def test_the_papers_detector_is_saved_whole(healthy, tmp_path):
    detector = TranslationDetector.fit(healthy[:6], kind="CNN", folds=2, epochs=2)
    detector.save(tmp_path / "d")
    assert (
        TranslationDetector.load(tmp_path / "d")
        .score(healthy[7])
        .equals(detector.score(healthy[7]))
    )
    with pytest.raises(InputError, match="No healthy speaker said 'other'"):
        detector.score(healthy[7]._replace(phrase="other"))
    with pytest.raises(InputError, match="no audio"):
        detector.score(healthy[7]._replace(samples=None))
    with pytest.raises(InputError, match="holds no motion detector"):
        MotionDetector.load(tmp_path / "d")


def test_ours_finds_when_and_where(healthy, tmp_path):
    MotionDetector.fit(healthy).save(tmp_path / "d")
    detector = MotionDetector.load(tmp_path / "d")
    case, utterance = recorded(50, impairment=Impairment("back", 9))
    found = detector.score(case)
    assert found.p_value == 1 / 13 < detector.score(recorded(50)[0]).p_value
    assert np.hypot(found.peak_x - utterance.place[0], found.peak_y - utterance.place[1]) < 15
    assert utterance.lost_mm[found.peak_frame] > 6
    with pytest.raises(InputError, match=r"16 × 16 × 16 .* but the healthy cohort has .* 12 × 12"):
        detector.score(recorded(50, grid=16)[0])
    with pytest.raises(InputError, match="8 healthy speakers"):
        MotionDetector.fit(healthy[:3])


def test_the_sound_shows_a_lost_closure_at_any_tempo(healthy, tmp_path):
    JointDetector.fit(healthy).save(tmp_path / "d")
    detector, (well, _) = JointDetector.load(tmp_path / "d"), recorded(51)
    case, _ = recorded(51, impairment=Impairment("body", 4))
    found = detector.score(case)
    assert found.p_value == 1 / 13 < detector.score(well).p_value
    step = round(float(found.sound_time) * audio.RATE_HZ)
    assert well.samples[step - 200 : step + 200].std() < 0.1  # where the G should be silent
    slower = well._replace(
        samples=np.insert(well.samples, step, np.tile(well.samples[step : step + 300], 12))
    )
    assert detector.score(slower).sound_score < found.sound_score / 3


def test_flow_measures_a_known_shift(utterance):
    frame = utterance.recording.values[0]
    moved = make_recording(np.roll(frame, 1, axis=1)[None], pixel_mm=3, fps=1)
    flow = flow_from(frame, moved, side=17)[0, :, 4:10, 4:10]
    assert np.median(flow, axis=(1, 2, 3)) == pytest.approx([3, 0], abs=0.2)
