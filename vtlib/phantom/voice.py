"""The phantom's sound: pulses and noise, filtered by the tube of each moment's shape."""

from collections.abc import Callable, Sequence

import numpy as np
import xarray as xr

from vtlib.phantom.acoustics import SECTIONS, Tube, responses, tube_of
from vtlib.phantom.anatomy import Shape, build_shape
from vtlib.phantom.motion import STYLES, plan_utterance
from vtlib.phantom.phones import REST
from vtlib.phantom.pose import Pose
from vtlib.phantom.speaker import Speaker, random_stream
from vtlib.schema import make_sound

RATE_HZ = 16_000
_HOP, _FFT = 160, 1024
_GAIN, _BREATH, _FRICATION, _ROOM_NOISE = 0.2, 0.04, 0.1, 3e-4


def speak(
    speaker: Speaker,
    phones: str | Sequence[str],
    *,
    style: str = "normal",
    seed: int = 0,
    durations: Sequence[float] | None = None,
    shape_of: Callable[[Speaker, Pose], Shape] = build_shape,
) -> xr.DataArray:
    """The sound, at 16 kHz, of what `simulate` shows when it has the same arguments.

    The phones set only when the speaker breathes out. All else comes from the motion.

    Parameters
    ----------
    speaker, phones, style, seed, durations
        As in `simulate`. The durations are in seconds.
    shape_of
        A function that gives the tract's shape for a pose, by which the motion can be altered.

    Examples
    --------
    >>> speaker = vtlib.phantom.Speaker.from_seed(0)
    >>> vtlib.phantom.speak(speaker, "AA P AA").rate_hz
    16000
    """
    utterance = plan_utterance(speaker, phones, style=style, durations=durations, seed=seed)
    count = round(utterance.boundaries[-1] * RATE_HZ)
    times = np.arange(count // _HOP + 1) * _HOP / RATE_HZ
    rng = random_stream(seed, "voice", speaker.seed)
    pulses = _pulses(speaker, (len(times) + 1) * _HOP, rng)
    noise = rng.standard_normal(len(pulses))
    hertz, window = np.fft.rfftfreq(_FFT, 1 / RATE_HZ), np.hanning(2 * _HOP + 1)[:-1]
    # A glottal pulse falls by 12 dB an octave, and radiation gives 6 back.
    radiated = 1j * hertz / 300 / (1 + 1j * hertz / 300) ** 2
    samples = np.zeros(len(pulses) + _FFT)
    articulation = utterance.articulation_at(times).tolist()
    for step in np.flatnonzero(utterance.phones_at(times) != REST):
        pose = Pose(*articulation[step])
        tube = tube_of(shape_of(speaker, pose))
        voice, breath, frication = _sources(tube, pose.glottis)
        voiced, fricative = responses(tube, hertz)
        pulse, hiss = (
            np.fft.rfft(window * s[step * _HOP :][: 2 * _HOP], _FFT) for s in (pulses, noise)
        )
        spectrum = voiced * (voice * radiated * pulse + breath * hiss * np.minimum(hertz / 1500, 1))
        samples[step * _HOP :][:_FFT] += np.fft.irfft(spectrum + frication * fricative * hiss)
    samples = _GAIN * STYLES[style].effort * samples[_HOP:][:count]
    samples += _ROOM_NOISE * rng.standard_normal(count)
    return make_sound(np.tanh(samples).astype(np.float32), rate_hz=RATE_HZ)


def formants(speaker: Speaker, pose: Pose) -> np.ndarray:
    """The resonances of a pose below 5 kHz, in Hz.

    Parameters
    ----------
    speaker
        A simulated speaker, from `Speaker.from_seed`.
    pose
        The positions of the articulators, as from `pose_of`.

    Examples
    --------
    >>> speaker = vtlib.phantom.Speaker.from_seed(0)
    >>> vowel = vtlib.phantom.pose_of(speaker, "AA")
    >>> first_hz, second_hz, *_ = vtlib.phantom.formants(speaker, vowel)
    >>> bool(first_hz < 1000 < second_hz)
    True
    """
    hertz = np.arange(100.0, 5000.0, 2.0)
    gain = abs(responses(tube_of(build_shape(speaker, pose)), hertz)[0])
    return hertz[1:-1][(gain[1:-1] > gain[:-2]) & (gain[1:-1] > gain[2:])]


def _sources(tube: Tube, spread: float) -> tuple[float, float, float]:
    """The strengths of voicing, of noise at the glottis, and of noise at the narrowest place."""
    glottis_cm2, mouth_cm2 = 0.06 + 0.25 * spread, tube.areas_cm2[SECTIONS // 5 :].min()
    # The lungs' pressure is shared between the glottis and the way out, by their resistances.
    at_glottis = 1 / (1 + (glottis_cm2 / (mouth_cm2 + tube.port_cm2)) ** 2)
    voicing = float(np.clip((0.55 - spread) / 0.3, 0, 1))
    return (
        voicing * (0.25 + 0.75 * at_glottis),
        _BREATH * (1 - voicing) * at_glottis,
        _FRICATION * (1 - at_glottis) / np.sqrt(mouth_cm2 + 0.02),
    )


def _pulses(speaker: Speaker, count: int, rng: np.random.Generator) -> np.ndarray:
    """A train of pulses whose pitch wanders. Smaller speakers have higher voices."""
    knots = rng.normal(0, 0.05, count // 4000 + 2)
    pitch = (
        140
        * speaker.size**-4
        * np.exp(np.interp(np.arange(count) / 4000, range(len(knots)), knots))
    )
    return np.diff(np.floor(np.cumsum(pitch) / RATE_HZ), prepend=0) * np.sqrt(RATE_HZ / pitch) / 2
