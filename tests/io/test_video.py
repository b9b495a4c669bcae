import shutil
import subprocess
from fractions import Fraction

import av
import numpy as np
import pytest

from vtlib import InputError, read_recording
from vtlib.io import read_sound
from vtlib.io.timestamps import clock_of
from vtlib.io.video import open_video

RATE = Fraction(83278, 1000)
NOISE = np.random.default_rng(0).integers(1, 256, (32, 48), np.uint8)


def blob(moment):
    """A soft spot that circles, so that each moment has a picture of its own."""
    y, x = np.mgrid[:32, :48]
    across, down = 24 + 12 * np.cos(moment / 4), 16 + 5 * np.sin(moment / 4)
    return (30 + 200 * np.exp(-((x - across) ** 2 + (y - down) ** 2) / 40)).astype(np.uint8)


def encode(path, codec, frames, *, ticks=None, rate=25, pixels="yuv420p", matrix=None, **options):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, rate=rate, options=options)
        stream.height, stream.width, stream.pix_fmt = 32, 48, pixels
        if matrix is not None:
            a, b, c, d = (round(65536 * value) for value in matrix)
            stream.set_display_matrix([a, b, 0, c, d, 0, 0, 0, 1 << 30])
        for number, picture in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(picture, format="gray")
            frame.pts = number if ticks is None else int(ticks[number])
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def moments_in(recording, count):
    """Which of the first `count` blobs each frame shows; -1 for a blank one."""
    blobs = np.array([blob(n) for n in range(count)], float)
    return [abs(blobs - f).sum((1, 2)).argmin() if f.any() else -1 for f in recording.values]


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.wmv", "wmv2"), ("a.flv", "flv"), ("a.ts", "libx264"), ("a.mkv", "mpeg4")],
)
def test_the_rate_is_that_of_the_stamps(tmp_path, name, codec):
    stack = open_video(encode(tmp_path / name, codec, [blob(0)] * 600, rate=RATE))
    assert stack.count == 600
    assert 599 / stack.fps == pytest.approx(float(599 / RATE), abs=5e-4)


@pytest.mark.parametrize("name", ["a.avi", "a.mkv", "a.mp4", "a.ts", "a.h264"])
def test_an_exact_rate_stays_exact(tmp_path, name):
    path = encode(tmp_path / name, "libx264", [blob(0)] * 20, rate=Fraction(30000, 1001))
    assert open_video(path).fps == 30000 / 1001


def test_frames_that_share_a_stamp_in_an_mpg_file_stay_even(tmp_path):
    stack = open_video(encode(tmp_path / "a.mpg", "mpeg2video", map(blob, range(900)), bf="2"))
    assert (stack.count, stack.fps) == (900, 25)


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((-1, 0, 0, 1), NOISE[:, ::-1]),
        ((1, 0, 0, -1), NOISE[::-1]),
        ((-1, 0, 0, -1), NOISE[::-1, ::-1]),
        ((0, 1, 1, 0), NOISE.T),
        ((0, -1, -1, 0), NOISE[::-1, ::-1].T),
        ((0, 1, -1, 0), np.rot90(NOISE, -1)),
        ((0, -1, 1, 0), np.rot90(NOISE)),
    ],
)
def test_the_display_matrix_mirrors_and_turns(tmp_path, matrix, shown):
    path = encode(tmp_path / "a.mov", "png", [NOISE], pixels="gray", matrix=matrix)
    assert np.array_equal(read_recording(path, pixel_mm=2)[0], shown)


def test_an_oblique_turn_is_applied(tmp_path):
    picture = np.zeros((32, 48), np.uint8)
    picture[15:17, 33:35] = 255  # 10 px right of the centre
    clockwise = (0.8, 0.6, -0.6, 0.8)
    path = encode(tmp_path / "a.mov", "png", [picture], pixels="gray", matrix=clockwise)
    shown = read_recording(path, pixel_mm=2).values[0]
    assert np.argwhere(shown > 128).mean(axis=0) == pytest.approx([15.5 + 6, 23.5 + 8], abs=0.3)


def test_a_stretch_under_a_turn_needs_both_sides_as_shown(tmp_path):
    path = encode(tmp_path / "a.mov", "png", [NOISE], pixels="gray", matrix=(0, 2, -1, 0))
    with pytest.raises(InputError, match="not square"):
        read_recording(path, pixel_mm=2)
    assert read_recording(path, pixel_mm=(2, 4)).shape == (1, 95, 32)  # 47 steps of 4 mm


@pytest.mark.parametrize("codec", ["mpeg4", "libx264"])
@pytest.mark.parametrize("dropped", [(), (9, 10)])
def test_an_avi_with_b_frames_is_whole_and_in_order(tmp_path, codec, dropped):
    kept = [n for n in range(20) if n not in dropped]
    path = encode(tmp_path / "a.avi", codec, map(blob, kept), ticks=kept, bf="2")
    recording = read_recording(path, pixel_mm=2)
    assert moments_in(recording, 20) == [n if n in kept else -1 for n in range(20)]
    assert recording.fps == 25
    with av.open(path) as container:
        last = max(packet.pos for packet in container.demux() if packet.size)
    path.write_bytes(path.read_bytes()[: last - 8])  # exactly where a frame's chunk starts
    with pytest.raises(InputError, match="cut off"):
        read_recording(path, pixel_mm=2)


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs the ffmpeg program")
@pytest.mark.parametrize("b_frames", ["0", "2"])
def test_the_delay_of_an_avis_encoders_is_no_gap(tmp_path, b_frames):
    sources = f"-f lavfi -i testsrc=s=48x32:r={RATE} -f lavfi -i aevalsrc=sin(3000*t)*gt(t\\,0.3)"
    codecs = f"-t 0.5 -c:v mpeg4 -bf {b_frames} -c:a libmp3lame"
    subprocess.run(["ffmpeg", *sources.split(), *codecs.split(), tmp_path / "a.avi"], check=True)
    recording = read_recording(tmp_path / "a.avi", pixel_mm=2)
    assert recording.any(["y", "x"]).values.tolist() == [True] * 42
    sound = read_sound(tmp_path / "a.avi")
    assert sound.time.values[np.argmax(abs(sound.values) > 0.3)] == pytest.approx(0.3, abs=0.015)


def test_stamps_on_too_coarse_a_clock_ask_for_the_rate_and_get_no_blanks(tmp_path):
    ticks = np.round(np.arange(24) * 30 / 23.18)
    path = encode(tmp_path / "a.mkv", "ffv1", map(blob, range(24)), ticks=ticks, rate=30)
    with pytest.raises(InputError, match=r"no constant frame rate.* 23\.\d+ frames/s.*--fps"):
        read_recording(path, pixel_mm=2)
    assert moments_in(read_recording(path, pixel_mm=2, fps=23.18), 24) == list(range(24))


@pytest.mark.parametrize(
    "intervals",
    [
        [20] * 60 + [40] * 30,
        [20] * 200 + [40] * 5 + [20] * 200,
        [33] * 50 + [40] * 50,
        np.random.default_rng(0).choice([20, 20, 20, 40, 60], 100),
    ],
)
def test_a_rate_that_changes_is_refused(intervals):
    with pytest.raises(InputError, match="no constant frame rate"):
        clock_of("a.mkv", np.cumsum(intervals) / 1000, [50])


def test_jitter_and_a_long_dropout_keep_the_clock():
    rows = np.r_[:300, 500:900]
    times = np.round(rows / 83.278 + np.random.default_rng(0).uniform(-1e-3, 1e-3, 700), 3)
    clock = clock_of("a.wmv", times, [250 / 3])
    assert np.array_equal(clock.rows, rows)
    assert clock.fps == pytest.approx(83.278, abs=0.005)


def woven(first_line):
    frames = np.array([blob(2 * n + 1) for n in range(12)])
    frames[:, first_line::2] = [blob(2 * n)[first_line::2] for n in range(12)]
    return frames


@pytest.mark.parametrize("first_line", [0, 1])
def test_interlaced_video_has_a_frame_for_each_field(tmp_path, first_line):
    path = encode(tmp_path / "a.mp4", "libx264", woven(first_line), flags="+ildct", crf="8")
    recording = read_recording(path, pixel_mm=2)
    assert (recording.fps, moments_in(recording, 24)) == (50, list(range(24)))


def test_interlacing_that_is_not_declared_has_to_be_confirmed(tmp_path):
    path = encode(tmp_path / "a.avi", "ffv1", woven(1), pixels="gray")
    with pytest.raises(InputError, match=r"interlaced.* 50 frames/s.*--fps"):
        read_recording(path, pixel_mm=2)
    assert moments_in(read_recording(path, pixel_mm=2, fps=50), 24) == list(range(24))
    assert read_recording(path, pixel_mm=2, fps=25).fps == 50


def test_progressive_video_that_is_declared_interlaced_keeps_its_frames(tmp_path):
    path = encode(tmp_path / "a.mp4", "libx264", map(blob, range(12)), flags="+ildct")
    with pytest.raises(InputError, match=r"interlaced.*same moment.* 25 frames/s.*--fps"):
        read_recording(path, pixel_mm=2)
    assert moments_in(read_recording(path, pixel_mm=2, fps=25), 12) == list(range(12))


def test_an_edge_that_falls_two_lines_a_frame_is_not_interlacing(tmp_path):
    block = np.pad(np.full((6, 20), 200, np.uint8), ((0, 26), (4, 24)))
    falling = [np.roll(block, 2 * n, axis=0) for n in range(12)]
    stack = open_video(encode(tmp_path / "a.avi", "ffv1", falling, pixels="gray"))
    assert (stack.count, stack.fps) == (12, 25)
