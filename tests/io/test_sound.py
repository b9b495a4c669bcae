import wave
from fractions import Fraction

import av
import numpy as np
import pytest
from scipy.io import wavfile
from scipy.signal import lfilter

from vtlib import InputError
from vtlib.anomaly import audio
from vtlib.articulation.bursts import tokens_in
from vtlib.io import read_sound, write_video
from vtlib.io.sound import sound_seconds


def test_stereo_at_another_rate_keeps_its_pitch_and_timing(tmp_path):
    time = np.arange(88_200) / 44_100
    tone = 10_000 * np.sin(2 * np.pi * 440 * time) * (time > 1.5)
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((2, 2, 44_100, 0, "NONE", ""))
        file.writeframes(np.column_stack([0 * tone, tone]).astype("<i2").tobytes())
    sound = read_sound(tmp_path / "a.wav")
    assert (len(sound), sound.rate_hz) == (88_200, 44_100)
    assert sound.time.values[np.argmax(abs(sound.values) > 0.05)] == pytest.approx(1.5, abs=1e-3)
    assert abs(np.fft.rfft(sound.values)).argmax() / 2 == 440


def test_a_silent_video_says_so(tmp_path):
    write_video(tmp_path / "a.avi", np.zeros((2, 8, 8), np.uint8), fps=10)
    with pytest.raises(InputError, match="holds no sound"):
        read_sound(tmp_path / "a.avi")


WORDS = np.array([[0.4, 0.8], [1.6, 2.1], [3.0, 3.4]])
TIME = np.arange(64_000) / 16_000


def speech(rate=16_000, later=0.0):
    """Three words whose one formant glides, the same at any sample rate."""
    time = np.arange(4 * rate) / rate - later
    formant = 1500 + 1100 * np.sin(11 * time)
    voice = sum(
        np.sin(2 * np.pi * hertz * time + hertz**2) / (1 + ((hertz - formant) / 200) ** 2)
        for hertz in range(170, 3400, 170)
    )
    return 0.1 * voice * sum((start < time) & (time < end) for start, end in WORDS)


def noise(seed, size=64_000):
    return np.random.default_rng(seed).normal(0, 1, size)


def wav(path, *channels, rate=16_000):
    wavfile.write(path, rate, np.column_stack(channels).astype(np.float32))
    return path


def spans(sound):
    return tokens_in(sound)[["start", "end"]].to_numpy()


SPEECH = speech() + 0.003 * noise(0)
OTHERS = {
    "silence": 0 * TIME,
    "inverted": -SPEECH,
    "offset": 0.5 + 0 * TIME,
    "trigger of each frame": 0.9 * (TIME % 0.012 < 0.001),
    "trigger while the scanner runs": 0.9 * (TIME % 0.043 < 0.002) * (TIME > 1) * (TIME < 3),
    "trigger of each second": 0.9 * (TIME % 1 < 0.01),
    "square wave": 0.9 * (TIME % 0.5 < 0.25),
    "tone": 0.9 * np.sin(6000 * TIME),
    "beeps": 0.9 * np.sin(6000 * TIME) * (TIME % 1 < 0.3),
    "noise": 0.3 * noise(1),
    "rumble that stops": 0.05 * lfilter([1], [1, -0.95], noise(2)) * (TIME < 2.5),
    "trigger with crosstalk": 0.9 * (TIME % 0.012 < 0.001) + 0.05 * SPEECH,
}


@pytest.mark.parametrize("other", OTHERS)
def test_the_speech_is_found_beside_another_channel(tmp_path, other):
    for channels in [SPEECH, OTHERS[other]], [OTHERS[other], 0 * TIME, SPEECH]:
        found = read_sound(wav(tmp_path / "a.wav", *channels)).values
        assert min(abs(found - SPEECH).max(), abs(found + SPEECH).max()) < 1e-6


def test_the_speech_is_found_among_many_channels(tmp_path):
    others = [each for name, each in OTHERS.items() if name != "inverted"]
    found = read_sound(wav(tmp_path / "a.wav", *others, SPEECH))
    assert abs(found.values - SPEECH).max() < 1e-6


def test_two_speakers_have_to_be_told_apart(tmp_path):
    path = wav(tmp_path / "a.wav", SPEECH, speech(later=0.55))
    with pytest.raises(InputError, match=r"Channels 1 and 2 .*--audio"):
        read_sound(path)
    assert spans(read_sound(path, channel=2))[:2] == pytest.approx(WORDS[:2] + 0.55, abs=0.04)
    with pytest.raises(InputError, match="no channel 0"):
        read_sound(path, channel=0)


def video_with(path, *streams, stamp=lambda first: first, codec="pcm_s16le"):
    """Frames from 1 s on, and packets of 20 ms. `stamp` moves one, or drops it with None."""
    with av.open(path, "w") as container:
        video = container.add_stream("mpeg4", rate=25)
        video.height, video.width = 16, 32
        sounds = [container.add_stream(codec, rate=16_000, layout="mono") for _ in streams]
        picture = av.VideoFrame.from_ndarray(np.zeros((16, 32), np.uint8), format="gray")
        picture.pts = 25
        container.mux([*video.encode(picture), *video.encode()])
        for sound, samples in zip(sounds, streams, strict=True):
            for first in range(0, len(samples), 320):
                if (at := stamp(first)) is not None:
                    part = (samples[None, first : first + 320] * 32767).astype(np.int16)
                    frame = av.AudioFrame.from_ndarray(part, "s16", "mono")
                    frame.rate, frame.pts, frame.time_base = (
                        16_000,
                        16_000 + at,
                        Fraction(1, 16_000),
                    )
                    container.mux(sound.encode(frame))
            container.mux(sound.encode())
    return path


def test_the_speech_is_found_in_a_later_stream(tmp_path):
    path = video_with(tmp_path / "a.mkv", OTHERS["trigger of each frame"], SPEECH)
    assert spans(read_sound(path)) == pytest.approx(WORDS, abs=0.04)


@pytest.mark.parametrize("gap", [(16_000, 16_320), (16_000, 22_400)])
def test_a_gap_between_packets_moves_nothing(tmp_path, gap):
    noisy = speech() + 0.02 * noise(0)
    path = video_with(tmp_path / "a.mkv", noisy, stamp=lambda n: None if n in range(*gap) else n)
    sound = read_sound(path)
    assert sound.gaps * 16_000 == pytest.approx(np.array([gap]))
    assert abs(sound.values - noisy)[gap[1] :].max() < 1e-4
    assert spans(sound) == pytest.approx(WORDS, abs=0.04)
    assert sound_seconds(path) == pytest.approx(4)


def test_an_overlap_between_packets_moves_nothing(tmp_path):
    repeated = np.r_[SPEECH[:16_000], SPEECH[15_840:]]
    path = video_with(tmp_path / "a.mkv", repeated, stamp=lambda n: n - 160 * (n >= 16_000))
    assert abs(read_sound(path).values - SPEECH).max() < 1e-4


def test_stamps_that_jitter_leave_the_sound_whole(tmp_path):
    jitter = np.random.default_rng(0).integers(-80, 80, 200)
    path = video_with(tmp_path / "a.mkv", SPEECH, stamp=lambda n: n + int(jitter[n // 320]))
    assert abs(read_sound(path).values - SPEECH).max() < 1e-4


@pytest.mark.parametrize("rate", [8_000, 22_050, 96_000])
def test_tokens_and_spectrograms_do_not_depend_on_the_sample_rate(tmp_path, rate):
    hiss = 0.1 * np.sin(2 * np.pi * 10_000 * np.arange(4 * rate) / rate) * (rate > 20_000)
    sound = read_sound(wav(tmp_path / "a.wav", speech(rate) + hiss, rate=rate))
    usual = read_sound(wav(tmp_path / "b.wav", speech()))
    assert sound.rate_hz == rate
    assert spans(sound) == pytest.approx(WORDS, abs=0.04)
    own, expected = (audio.mel_db(audio.resampled(s)[: audio.CROP]) for s in (sound, usual))
    assert abs(own - expected)[expected > -15].max() < 0.5
