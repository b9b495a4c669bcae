import wave

import numpy as np
import pytest

from vtlib import InputError
from vtlib.io import read_sound, write_video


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
