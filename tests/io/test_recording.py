import logging

import av
import numpy as np
import pytest
from PIL import Image

from vtlib import InputError, read_recording
from vtlib.io import open_recording, write_video

FRAMES = np.random.default_rng(0).integers(0, 256, (40, 32, 48), np.uint8)


def encode(path, codec, pixels, **options):
    with av.open(path, "w", options=options) as container:
        stream = container.add_stream(codec, rate=25)
        stream.height, stream.width, stream.pix_fmt = 32, 48, pixels
        for frame in FRAMES:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="gray")))
        container.mux(stream.encode())


@pytest.mark.parametrize("name", ["a.avi", "a.mkv", "é visit:1.avi"])
@pytest.mark.parametrize("frames", [FRAMES, FRAMES.astype(np.uint16) * 200])
def test_lossless_video_comes_back_whole(tmp_path, name, frames):
    write_video(tmp_path / name, frames, fps=25)
    recording = read_recording(tmp_path / name, pixel_mm=2.5)
    assert np.array_equal(recording, frames)
    assert (recording.x[-1], recording.y[-1], recording.time[25]) == (47 * 2.5, 31 * 2.5, 1)
    assert recording.fps_source == "file header"


def test_chunks_carry_on_the_clock(tmp_path):
    write_video(tmp_path / "a.avi", FRAMES, fps=25)
    chunks = list(open_recording(tmp_path / "a.avi", pixel_mm=2).chunks(16))
    assert [(len(c), float(c.time[0])) for c in chunks] == [(16, 0), (16, 0.64), (8, 1.28)]


def test_a_given_rate_wins_and_the_disagreement_is_reported(tmp_path, caplog):
    write_video(tmp_path / "a.avi", FRAMES, fps=30)
    with caplog.at_level(logging.INFO, "vtlib"):
        recording = read_recording(tmp_path / "a.avi", pixel_mm=2, fps=23.18)
    assert recording.time[1] == 1 / 23.18
    assert "header says 30" in recording.fps_source
    assert "header says 30" in caplog.text


@pytest.mark.parametrize("kept", [0.02, 0.5, 0.9])
@pytest.mark.parametrize(
    ("name", "codec", "pixels", "options"),
    [
        ("a.avi", "mjpeg", "yuvj420p", {}),
        ("a.avi", "rawvideo", "bgr24", {}),
        ("a.mkv", "ffv1", "gray", {}),
        ("a.mp4", "mpeg4", "yuv420p", {}),
        ("a.mp4", "libx264", "yuv420p", {"movflags": "faststart"}),
    ],
)
def test_a_cut_off_video_is_an_error(tmp_path, name, codec, pixels, options, kept):
    path = tmp_path / name
    encode(path, codec, pixels, **options)
    assert len(read_recording(path, pixel_mm=2)) == len(FRAMES)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(InputError, match="cut off"):
        read_recording(path, pixel_mm=2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "--pixel-mm"),
        ({"pixel_mm": float("nan")}, "pixel size must be"),
        ({"pixel_mm": 2, "fps": 0}, "frame rate must be"),
        ({"preset": "usc"}, "usc-68, usc-84"),
        ({"preset": "usc-68"}, "48 × 32 px, but the preset"),
    ],
)
def test_a_missing_or_impossible_scale_is_refused(tmp_path, options, message):
    write_video(tmp_path / "a.avi", FRAMES, fps=25)
    with pytest.raises(InputError, match=message):
        read_recording(tmp_path / "a.avi", **options)


def encode_at(path, codec, pixels, ticks, per_second=25):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, rate=per_second)
        stream.height, stream.width, stream.pix_fmt = 32, 48, pixels
        for tick, pixels in zip(ticks, FRAMES, strict=False):
            frame = av.VideoFrame.from_ndarray(pixels, format="gray")
            frame.pts = tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [("a.avi", "ffv1", "gray"), ("a.mkv", "ffv1", "gray"), ("a.mp4", "libx264", "yuv420p")],
)
def test_dropped_frames_are_black_and_the_rest_keep_their_times(tmp_path, name, codec, pixels):
    ticks = [*range(10), *range(11, 20), *range(25, 35)]
    encode_at(tmp_path / name, codec, pixels, ticks)
    recording = read_recording(tmp_path / name, pixel_mm=2)
    assert recording.time[recording.any(["y", "x"])].values * 25 == pytest.approx(ticks)


def test_a_variable_frame_rate_is_refused(tmp_path):
    encode_at(tmp_path / "a.mkv", "ffv1", "gray", np.cumsum([4, 4, 6, 4, 1] * 4).tolist(), 100)
    with pytest.raises(InputError, match="no constant frame rate"):
        read_recording(tmp_path / "a.mkv", pixel_mm=2)


def test_a_gif_needs_its_rate_and_its_end(tmp_path):
    path = tmp_path / "a.gif"
    first, *rest = map(Image.fromarray, FRAMES)
    first.save(path, save_all=True, append_images=rest, duration=43)
    with pytest.raises(InputError, match="--fps"):
        read_recording(path, pixel_mm=2)
    assert np.array_equal(read_recording(path, pixel_mm=2, fps=23.18), FRAMES)
    path.write_bytes(path.read_bytes()[:30_000])
    with pytest.raises(InputError, match="cut off"):
        read_recording(path, pixel_mm=2, fps=23.18)


def test_a_players_rotation_is_applied(tmp_path):
    with av.open(tmp_path / "a.mov", "w") as container:
        stream = container.add_stream("png", rate=25)
        stream.height, stream.width, stream.pix_fmt = 32, 48, "gray"
        stream.set_display_rotation(90)  # anticlockwise
        container.mux(stream.encode(av.VideoFrame.from_ndarray(FRAMES[0], format="gray")))
        container.mux(stream.encode())
    shown = read_recording(tmp_path / "a.mov", pixel_mm=2)[0]
    assert np.array_equal(shown[0], FRAMES[0, :, -1])
