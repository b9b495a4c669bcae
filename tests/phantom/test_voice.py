from dataclasses import replace

import numpy as np
import parselmouth
import pytest

from vtlib import phantom
from vtlib.geometry import segments_of
from vtlib.outlines import distances_to
from vtlib.phantom import acoustics

# F1 and F2 in Hz that span adult men and women in American English.
USUAL = {
    "AA": [(600, 1000), (1000, 1600)],
    "IY": [(240, 450), (2000, 2900)],
    "UW": [(250, 480), (750, 1300)],
}


def test_a_uniform_tube_resonates_at_odd_quarter_wavelengths():
    tube = acoustics.Tube(np.full(40, 3.0), 17 / 40, acoustics.LEAST_CM2, 16)
    hertz = np.arange(100.0, 3000)
    gain = abs(acoustics.responses(tube, hertz)[0])
    peaks = hertz[1:-1][(gain[1:-1] > gain[:-2]) & (gain[1:-1] > gain[2:])]
    length = 17 + 0.85 * np.sqrt(3 / np.pi)  # with the open end's correction
    expected = np.hypot(np.array([1, 3, 5]) * 35_000 / (4 * length), 180)  # and yielding walls
    assert peaks == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("vowel", USUAL)
def test_corner_vowels_have_the_usual_formants(vowel):
    for speaker in map(phantom.Speaker.from_seed, range(20, 28)):
        found = phantom.formants(speaker, phantom.pose_of(speaker, vowel))
        for formant, (low, high) in zip(found, USUAL[vowel], strict=False):
            assert low < formant < high


@pytest.mark.parametrize("vowel", USUAL)
def test_praat_hears_those_formants(vowel):
    speaker = phantom.Speaker.from_seed(2)
    sound = phantom.speak(speaker, vowel, durations=[0.4])
    heard = parselmouth.Sound(sound.values, 16_000).to_formant_burg()
    expected = phantom.formants(speaker, phantom.pose_of(speaker, vowel))[:2]
    assert [heard.get_value_at_time(n, 0.2) for n in (1, 2)] == pytest.approx(
        expected, rel=0.1, abs=100
    )


def test_a_stop_is_silent_a_nasal_is_not_and_a_whisper_has_no_pitch():
    speaker, timing = phantom.Speaker.from_seed(0), {"durations": [0.3, 0.2, 0.3]}
    stop, nasal = (phantom.speak(speaker, f"AA {c} AA", **timing).values for c in "PM")
    vowel, middle = slice(1600, 3200), slice(6100, 6700)
    assert stop[middle].std() < 0.02 * stop[vowel].std()
    assert nasal[middle].std() > 0.1 * nasal[vowel].std()
    whisper = phantom.speak(speaker, "AA P AA", style="whisper", **timing).values
    voiced = [
        parselmouth.Sound(s, 16_000).to_pitch().count_voiced_frames() for s in (stop, whisper)
    ]
    assert voiced[0] > 50 and voiced[1] < voiced[0] / 3


def test_the_tasks_are_those_of_the_thesis():
    assert [len(task.words) for task in phantom.TASKS.values()] == [12, 12, 18, 18, 18]
    assert set(phantom.PASSAGE) <= set(phantom.PHONES)


def test_a_hollow_lowers_only_the_tongue_and_by_its_depth():
    whole = phantom.Speaker.from_seed(1)
    pose = phantom.pose_of(whole, "AX")
    before, after = (phantom.simulate_poses(s, pose) for s in (whole, replace(whole, hollow_mm=3)))
    tongues = [utterance.contours.sel(contour="tongue").values[0] for utterance in (before, after)]
    moved = distances_to(segments_of(tongues[1]), tongues[0])
    assert moved.max() == pytest.approx(3, abs=0.2)
    assert moved.argmax() == pytest.approx(19.5, abs=2)
    lost = (before.regions - after.regions).sum(["time", "y", "x"]).values
    assert lost[1] > 4 and not lost[::2].any()
