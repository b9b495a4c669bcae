import numpy as np
import pytest
from scipy.ndimage import binary_erosion

from vtlib import InputError
from vtlib.phantom import Speaker
from vtlib.phantom.tagged import Impairment, say_tagged


@pytest.mark.parametrize(("phrase", "severity"), [("a geese", 0), ("a souk", 8)])
def test_the_motion_keeps_volume(phrase, severity):
    utterance = say_tagged(
        Speaker.from_seed(1), phrase, impairment=Impairment("back", severity), grid=44, noise_mm=0
    )
    motion = utterance.motion.values
    inside = binary_erosion(motion.any(axis=(0, 1)))
    slopes = np.stack(np.gradient(motion[::5], 2.0, axis=(2, 3, 4)), axis=2)[..., inside]
    volumes = np.linalg.det(np.eye(3) + slopes.transpose(0, 3, 1, 2))
    assert np.quantile(abs(volumes - 1), 0.99) < 0.02
    assert abs(np.linalg.det(np.eye(2) + slopes.transpose(0, 3, 1, 2)[..., :2, :2]) - 1).max() > 0.1
    assert 50 < motion.any(axis=(0, 1)).sum() * 8 / 1000 < 140  # cm³
    assert utterance.motion.shape == (26, 3, 44, 44, 44)
    assert 21_832 <= len(utterance.sound) * 22_050 / 16_000 <= 24_175


def test_an_impairment_is_local_and_has_its_size():
    options = {"speaker": Speaker.from_seed(2), "phrase": "a geese", "grid": 32}
    healthy, none, patient = (
        say_tagged(**options, impairment=Impairment(*i))
        for i in (("tip", 0), ("back", 0), ("back", 6))
    )
    assert none.motion.equals(healthy.motion) and none.sound.equals(healthy.sound)
    assert patient.lost_mm.max() == pytest.approx(6)
    lost = np.sqrt(((patient.motion - healthy.motion)[:, :2] ** 2).sum("component")).max(
        ["time", "z"]
    )
    away = np.hypot(lost.x - patient.place[0], lost.y - patient.place[1])
    assert lost.where(away < 6).max() == pytest.approx(6, abs=1.5)
    assert lost.where(away > 35).max() < 1
    assert not np.allclose(patient.sound, healthy.sound, atol=0.01)


def test_unknown_phrases_are_refused():
    with pytest.raises(InputError, match="a geese"):
        say_tagged(Speaker.from_seed(0), "a goose")
