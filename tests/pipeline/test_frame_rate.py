"""A video's header is believed only where nothing else that is known contradicts it."""

from fractions import Fraction

import av
import numpy as np
import pytest
from parselmouth.praat import call
from scipy.io import wavfile
from typer.testing import CliRunner

import vtlib
from vtlib.cli import app
from vtlib.io import write_video

COUNT, TRUE_FPS = 50, 20
SECONDS = COUNT / TRUE_FPS


@pytest.fixture
def frames(utterance, tmp_path, monkeypatch):
    """Of a size that no preset has."""
    monkeypatch.chdir(tmp_path)
    return np.resize(utterance.recording.values, (COUNT, 68, 68))[:, :, 2:].copy()


def beep():
    time = np.arange(int(SECONDS * 8000)) / 8000
    return (9000 * np.sin(2000 * time) * (abs(time - 1) < 0.2)).astype(np.int16)


def with_wav(frames, fps):
    write_video("a.avi", frames, fps=fps)
    wavfile.write("a.wav", 8000, beep())


def with_own_sound(frames, fps):
    with av.open("a.avi", "w") as container:
        picture = container.add_stream("ffv1", Fraction(fps), width=66, height=68, pix_fmt="gray")
        sound = container.add_stream("pcm_s16le", 8000, layout="mono")
        samples = av.AudioFrame.from_ndarray(beep()[None], "s16", "mono")
        samples.rate = 8000
        container.mux(sound.encode(samples))
        for frame in frames:
            container.mux(picture.encode(av.VideoFrame.from_ndarray(frame, "gray")))
        container.mux([*picture.encode(), *sound.encode()])


def with_textgrid(frames, fps):
    write_video("a.avi", frames, fps=fps)
    grid = call("Create TextGrid", 0, SECONDS, "phones", "")
    call(grid, "Insert boundary", 1, SECONDS - 0.1)
    call(grid, "Set interval text", 1, 1, "a")
    grid.save("a.TextGrid")


def outcome(**options):
    return vtlib.analyse_all("a.avi", out="out", dry_run=True, pixel_mm=2.94, **options).iloc[0]


@pytest.mark.parametrize("write", [with_wav, with_own_sound, with_textgrid])
@pytest.mark.parametrize("header", [15, 30])
def test_a_header_that_sound_or_labels_contradict_is_refused(frames, write, header):
    write(frames, header)
    assert f"says {header} frames/s" in outcome().error and "--fps" in outcome().error
    assert (outcome(fps=TRUE_FPS).fps, outcome(fps=header).error) == (TRUE_FPS, "")
    write(frames, TRUE_FPS)
    assert (outcome().fps, outcome().tokens) == (TRUE_FPS, 1)


def test_sound_that_starts_earlier_is_no_conflict_once_its_offset_is_given(frames):
    with_wav(frames[20:], TRUE_FPS)
    assert "the sound of a.wav ends at 2.50 s" in outcome().error
    assert outcome(audio_offset=-1).error == ""


@pytest.mark.parametrize(
    ("size", "header", "count", "believed"),
    [(68, 30, 3, False), (84, 30, 3, False), (84, 83.33, 50, True), (84, 83.33, 2000, False)],
)
def test_a_header_is_held_against_the_preset_of_its_size(tmp_path, size, header, count, believed):
    write_video(path := tmp_path / "a.avi", np.zeros((count, size, size), np.uint8), fps=header)
    assert vtlib.read_recording(path, pixel_mm=2.4, fps=header).fps == header
    if believed:
        assert vtlib.read_recording(path, pixel_mm=2.4).fps == header
    else:
        with pytest.raises(vtlib.InputError, match=f"--preset usc-{size}"):
            vtlib.read_recording(path, pixel_mm=2.4)


def test_the_real_clip_whose_header_says_30(real_data):
    path = real_data.timit_masks.video_path("F3", 392)
    with pytest.raises(vtlib.InputError, match="says 30 frames/s"):
        vtlib.read_recording(path, pixel_mm=2.94)
    assert vtlib.read_recording(path, preset="usc-68").fps == 23.18


def test_a_pixel_size_is_shown_as_a_tract_length_beside_the_presets(frames, utterance):
    write_video("a.avi", utterance.recording.values[:8], fps=23.18)
    true_mm = float(vtlib.distance_function(utterance.regions[:8]).length.median())
    found = vtlib.analyse_all("a.avi", out="out", pixel_mm=2.5).iloc[0]
    assert found.length_mm == pytest.approx(true_mm * 2.5 / utterance.pixel_mm, rel=0.05)
    assert "The preset usc-68" in found.notes[0] and "2.94 mm per pixel" in found.notes[0]
    shown = CliRunner().invoke(app, ["analyse", "a.avi", "--pixel-mm", "2.5", "--out", "out"])
    assert f"vocal tract {found.length_mm:.0f} mm long" in shown.stdout
    assert vtlib.analyse_all("a.avi", out="out", pixel_mm=2.94).notes.iloc[0] == ()
