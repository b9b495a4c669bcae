import numpy as np
import pandas as pd
import pytest

import vtlib
from vtlib import phantom
from vtlib.articulation import gestures
from vtlib.articulation.bursts import tokens_in
from vtlib.articulation.tables import columns_of, token_table
from vtlib.io import read_sound
from vtlib.schema import make_sound, make_tokens, token_variables


def gestures_of(*arguments, **options):
    found = gestures.gestures_of(*arguments, **options)
    return pd.DataFrame(found, columns=[*gestures.LANDMARKS, "strength"])


@pytest.mark.parametrize("fps", [23.18, 83.28])
@pytest.mark.parametrize("opening", [False, True])
def test_landmarks_of_a_cosine_movement(fps, opening):
    time = np.arange(0, 2, 1 / fps)
    bump = 5 * (1 + np.cos(2 * np.pi * np.clip(time - 1, -0.3, 0.3) / 0.6))
    (found,) = gestures_of(bump if opening else 12 - bump, time, opening=opening).itertuples()
    lag = np.arcsin(0.2) / (2 * np.pi) * 0.6
    times = found.onset_s, found.peak_velocity_s, found.maximum_s, found.release_s
    assert times == pytest.approx((0.7 + lag, 0.85, 1, 1 + lag), abs=0.6 / fps)
    assert found.peak_velocity_mm_per_s == pytest.approx(5 * 2 * np.pi / 0.6, rel=0.06)


def test_jitter_and_missing_frames_make_no_gesture():
    time = np.arange(100) / 50
    assert gestures_of(5 + np.random.default_rng(0).normal(0, 0.15, 100), time).empty
    dip = np.minimum(abs(time - 1) * 50, 8)
    assert len(gestures_of(dip, time)) == 1
    dip[50] = np.nan
    assert gestures_of(dip, time).empty


@pytest.fixture(scope="module")
def measures(utterance):
    profile = vtlib.distance_function(utterance.regions)
    return profile.merge(vtlib.constrictions(utterance.regions, utterance.recording))


def test_tokens_name_the_place_of_each_stop(utterance, measures):
    tokens = phantom.tokens_of(utterance)
    table = token_table(measures, tokens).set_index("phone")
    assert list(table.place[["P", "M", "T"]]) == ["lips", "lips", "alveolar"]
    assert table.velar_closed["K"] and not table.lips_closed["K"]
    stop = table.loc["P"]
    assert stop.lips_onset_s < stop.lips_peak_velocity_s < stop.lips_maximum_s
    assert stop.start_s < stop.lips_maximum_s < stop.lips_release_s < stop.end_s
    assert list(
        columns_of("frames", "", measures.assign(token_variables(tokens)))["phone"].values
    ) == list(utterance.phone.values)


def test_tokens_between_frames_and_beyond_the_recording(measures):
    table = token_table(measures, make_tokens([-3, 0.09, 50], [-2, 0.1, 51], word="a"))
    assert list(table.frames) == [0, 1, 0]
    assert table.lips_mid_mm[1] == table.lips_min_mm[1] == measures.constriction[2, 0]
    assert table.lips_mid_mm[::2].isna().all() and table.lips_closed[0] is pd.NA


@pytest.mark.parametrize("name", ["CVC 1", "VCV 1"])
def test_sound_alone_finds_each_word(name):
    task = phantom.Task(phantom.TASKS[name].words[:4])
    sound = phantom.speak(phantom.Speaker.from_seed(21), task.phones, durations=task.durations)
    found, times = tokens_in(sound), np.cumsum(task.durations)
    np.testing.assert_allclose(found.start, times[:-1:4], atol=0.06)
    np.testing.assert_allclose(found.end, times[3::4], atol=0.06)


@pytest.mark.parametrize("level", [0, 0.1])
@pytest.mark.parametrize("count", [5, 80_000])
def test_silence_and_steady_noise_hold_no_token(level, count):
    noise = np.random.default_rng(0).normal(0, level, count)
    assert tokens_in(make_sound(noise, rate_hz=16_000)).empty


def test_the_real_sound_holds_its_eighteen_tokens(real_data):
    found, marked = tokens_in(read_sound(real_data.vcv.video_path())), real_data.vcv.load().tokens
    assert len(found) == 18
    assert ((found.start < marked.closure) & (marked.closure < found.end)).all()


@pytest.mark.filterwarnings("error")
def test_a_long_closure_is_no_gesture():
    time = np.arange(200) / 50
    assert gestures_of(np.where(abs(time - 2) < 1, 0.0, 8.0), time).empty
