"""Crops of a recording as mel spectrograms, the way back to sound, and scores of both."""

import functools

import librosa
import numpy as np
import xarray as xr

from vtlib.io.sound import at_rate
from vtlib.schema import InputError

RATE_HZ, CROP, CROPS = 22_050, 21_000, 100
BANDS, FFT, HOP = 64, 1024, 330  # which makes a crop 64 × 64
FLOOR_DB = -60.0
MAX_SECONDS = 3.0
QUIETEST = 1e-4  # RMS, of full scale
_PESQ_HZ = 16_000
_COMMON_HZ = 16_000


def samples_of(sound: xr.DataArray, name: object = "The sound") -> np.ndarray:
    """One utterance at `RATE_HZ`, with an RMS of 1."""
    seconds = len(sound) / sound.attrs["rate_hz"]
    if not CROP / RATE_HZ <= seconds <= MAX_SECONDS:
        raise InputError(
            f"{name} lasts {seconds:.2f} s. Expected the one utterance of its motion, "
            f"{CROP / RATE_HZ:.3f} to {MAX_SECONDS:.0f} s long."
        )
    if not sound.values.std() > QUIETEST:
        raise InputError(f"{name} is silent.")
    return resampled(sound)


def resampled(sound: xr.DataArray) -> np.ndarray:
    # What lies above the mel bands must not count in the RMS, or a score would depend on the
    # sample rate of the file.
    samples = librosa.resample(at_rate(sound, _COMMON_HZ), orig_sr=_COMMON_HZ, target_sr=RATE_HZ)
    return (samples - samples.mean()) / samples.std()


def crop_starts(samples: np.ndarray) -> np.ndarray:
    """Of `CROPS` windows that slide evenly from the start of a recording to its end."""
    return np.linspace(0, len(samples) - CROP, CROPS).round().astype(int)


def crops_of(samples: np.ndarray) -> np.ndarray:
    return np.lib.stride_tricks.sliding_window_view(samples, CROP)[crop_starts(samples)]


def mel_db(crops: np.ndarray) -> np.ndarray:
    """``(..., band, step)`` in dB, where 0 is about the loudest."""
    power = abs(librosa.stft(crops, n_fft=FFT, hop_length=HOP)) ** 2
    return librosa.power_to_db(_filters() @ power / FFT, amin=10 ** (FLOOR_DB / 10), top_db=None)


def sound_of(decibels: np.ndarray) -> np.ndarray:
    """A crop from its spectrogram, by Griffin-Lim."""
    power = np.linalg.pinv(_filters()) @ librosa.db_to_power(decibels) * FFT
    return librosa.griffinlim(np.sqrt(power.clip(0)), hop_length=HOP, length=CROP, random_state=0)


def corr2d(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Pearson's correlation over the last two axes."""
    a, b = (x - x.mean(axis=(-2, -1), keepdims=True) for x in (a, b))
    products = [(x * y).sum(axis=(-2, -1)) for x, y in ((a, b), (a, a), (b, b))]
    return products[0] / np.sqrt(products[1] * products[2])


def heard_scores(true: np.ndarray, made: np.ndarray) -> dict[str, float]:
    """Wide-band PESQ and STOI of a crop. PESQ is NaN if it finds no speech."""
    import pesq  # an extra: only the compendium needs it
    import pystoi

    pair = librosa.resample(np.array([true, made]), orig_sr=RATE_HZ, target_sr=_PESQ_HZ)
    quality = pesq.pesq(_PESQ_HZ, *pair, "wb", on_error=pesq.PesqError.RETURN_VALUES)
    return {"PESQ": quality if quality > 0 else np.nan, "STOI": pystoi.stoi(*pair, _PESQ_HZ)}


@functools.cache
def _filters() -> np.ndarray:
    return librosa.filters.mel(sr=RATE_HZ, n_fft=FFT, n_mels=BANDS, fmin=40, fmax=7600)
