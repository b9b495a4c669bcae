"""Brightness, bars, masks and chunks must not change what is measured."""

import numpy as np
import pytest
import xarray as xr

import vtlib
from vtlib.metrics import segmentation_scores
from vtlib.schema import make_recording
from vtlib.segmentation import pipeline
from vtlib.segmentation.bars import picture_in
from vtlib.segmentation.frames import cleaned
from vtlib.segmentation.levels import grey_range

PIXEL_MM = 200 / 68
FLOOR = 40
ROWS, COLUMNS = np.mgrid[-1:1:64j, -1:1:68j]
RADIUS, ANGLE = np.hypot(ROWS, COLUMNS), np.arctan2(ROWS, COLUMNS)
BARS = (0, 0), (5, 12), (30, 9)


def ringing_bars(frames):
    noise = np.random.default_rng(0).integers(0, 5, np.pad(frames, BARS).shape)
    return np.where(np.pad(frames, BARS) > 0, np.pad(frames, BARS), noise)


SPOILERS = {
    "border": lambda f: f * (np.maximum(abs(ROWS), abs(COLUMNS)) < 1),
    "bars": lambda f: np.pad(f, BARS),
    "ringing bars": ringing_bars,
    "circle": lambda f: f * (RADIUS < 1.05),
    "corners": lambda f: f * (RADIUS < 1.25),
    "irregular mask": lambda f: np.where(1.1 + 0.1 * np.sin(5 * ANGLE) > RADIUS, f, 16),
    "missing mask": lambda f: np.where(RADIUS < 1.05, f, np.nan),
    "dead pixels": lambda f: np.where(np.random.default_rng(0).random(RADIUS.shape) < 0.004, 1, f),
    "large offset": lambda f: np.pad(f + 1000, BARS),
}


def recording_of(frames):
    return make_recording(frames, pixel_mm=PIXEL_MM, fps=20)


def gaps_of(frames):
    recording = recording_of(frames)
    return vtlib.constrictions(vtlib.segment(recording), recording)


@pytest.fixture(scope="module")
def frames(utterance):
    return utterance.recording.values[::3, :64] + np.float32(FLOOR)


@pytest.fixture(scope="module")
def clean_gaps(frames):
    return gaps_of(frames)


@pytest.mark.parametrize("name", SPOILERS)
def test_padding_and_dead_pixels_change_no_gap(frames, clean_gaps, name):
    found = gaps_of(np.float32(SPOILERS[name](frames)))
    assert abs((found.constriction - clean_gaps.constriction).mean("time")).max() < 0.6
    assert (found.closed != clean_gaps.closed).mean() < 0.03


@pytest.mark.parametrize("name", sorted(set(SPOILERS) - {"missing mask", "large offset"}))
def test_the_air_level_is_that_of_the_air(frames, name):
    low, _ = grey_range(np.float32(SPOILERS[name](frames)[0]))
    assert FLOOR <= low <= FLOOR + 2


@pytest.mark.parametrize("noise", [0, 5])
def test_air_that_is_exactly_zero_is_not_taken_for_padding(utterance, noise):
    tissue = utterance.regions.values[0].max(axis=0) > 0.5
    frame = tissue * np.random.default_rng(0).normal(100, noise, tissue.shape)
    assert np.array_equal(cleaned(frame[None])[0] > 0, tissue)


@pytest.mark.parametrize("shade", [0, 16, 255])
def test_bars_of_any_shade_are_found_and_air_is_no_bar(frames, shade):
    assert picture_in(np.pad(frames, BARS, constant_values=shade)) == np.s_[5:69, 30:98]
    assert picture_in(frames) == np.s_[0:64, 0:68]


@pytest.mark.parametrize("method", ["network", "levelset"])
def test_bars_change_no_outline_length_or_contour(utterance, frames, method):
    traced = utterance.regions.values[0, :, :64]
    plain, barred = (
        vtlib.segment(
            recording_of(np.pad(frames[:4], bars)),
            method=method,
            tracing=np.pad(traced, bars),
            traced_frame=0,
        )
        for bars in (0, BARS)
    )
    assert abs(np.pad(plain, ((0, 0), *BARS)) - barred).max() < 0.1
    lengths = [vtlib.distance_function(regions).length for regions in (plain, barred)]
    np.testing.assert_allclose(*lengths, atol=0.2)
    moved = vtlib.detect_contours(barred) - vtlib.detect_contours(plain)
    assert abs(moved - np.array([30, 5]) * PIXEL_MM).max() < 1


def test_a_title_card_is_not_taken_for_the_picture(frames):
    title = np.zeros((32, 64, 68), np.float32)
    title[:, 8:52, 10:55] = 200
    scan = np.resize(frames, (96, 64, 68))
    chunks = recording_of(np.concatenate([title, scan]))
    found = in_chunks(chunks, 32, method="network", tracing=None, traced_frame=None)
    assert (found[-1, 2, 55:] > 0.5).any()


def in_chunks(recording, length, **options):
    setup = pipeline.checked_setup(
        recording, recording.shape[1:], (PIXEL_MM,) * 2, traced_on=None, weights=None, **options
    )
    chunks = (recording[i : i + length] for i in range(0, len(recording), length))
    return xr.concat([part for _, part in pipeline.segment_chunks(chunks, setup)], "time")


@pytest.mark.parametrize("method", ["network", "levelset"])
def test_units_brightness_and_chunks_change_no_outline(utterance, method):
    # The brightest pixel falls through 1 at the step.
    steady = utterance.recording.astype(float) / 252
    number = np.arange(len(steady))[:, None, None]
    stepped = steady * np.where(number < len(steady) // 2, 1, 0.97)
    drifting = 1e-9 * (steady * np.linspace(1, 0.3, len(steady))[:, None, None] + number / 50)
    options = {"method": method, "tracing": utterance.regions[0], "traced_frame": 0}
    expected = in_chunks(steady, len(steady), **options)[::4]
    for recording, length in ((stepped, len(steady) // 2), (drifting, 7)):
        found = in_chunks(recording, length, **options)[::4]
        assert segmentation_scores(found, expected).wall_error.max() < 0.05
