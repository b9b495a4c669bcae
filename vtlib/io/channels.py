"""Which channel of a recording holds the speech."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xarray as xr

from vtlib.schema import InputError

BAND_EDGES_HZ = (100, 400, 800, 1300, 2000, 2800, 3800)
HOP_SECONDS = 0.016
RANGE_DB = 40.0
LEAST_RISE_DB = 3.0
LEAST_VARIETY_DB = 2.0
CROSSTALK_DB = 30.0
SAME_LEVELS = 0.5  # correlations: of two microphones in one room,
SAME_WAVE = 0.9  # and of the two sides of one stereo microphone


class _Activity(NamedTuple):
    time: np.ndarray
    level: np.ndarray
    """In dB, without clicks."""
    rise: float
    """From the background to the loudest stretch, in dB."""
    variety: float
    """How much the spectrum differs among the loud stretches, in dB."""


def speech_of(path: Path, channels: Sequence[xr.DataArray]) -> xr.DataArray:
    """The channel with the speech, averaged with any that hold the same wave.

    Silence, noise, a tone and a train of trigger pulses keep a steady level. If they are switched
    on and off, they still sound the same whenever they are on. Speech does neither.
    """
    first = channels[0]
    if len(first) < 0.25 * first.rate_hz:  # too short to hold a word
        return max(channels, key=lambda channel: channel.values.std())
    if all(np.array_equal(first.values, other.values) for other in channels[1:]):
        return first
    heard = dict(enumerate(map(_activity, channels)))
    rising = {n: a for n, a in heard.items() if a.rise >= LEAST_RISE_DB}
    varied = {n: a for n, a in rising.items() if a.variety >= LEAST_VARIETY_DB}
    likely = varied or rising or heard
    loudest = max(a.level.max() for a in likely.values())
    likely = {n: a for n, a in likely.items() if a.level.max() > loudest - CROSSTALK_DB}
    best = max(likely, key=lambda n: likely[n].rise)
    for n, other in likely.items():
        is_rival = rising and other.rise > heard[best].rise / 3
        level = np.interp(heard[best].time, other.time, other.level)
        if is_rival and _correlation(heard[best].level, level) < SAME_LEVELS:
            low, high = sorted([best + 1, n + 1])
            raise InputError(
                f"Channels {low} and {high} of {path} hold different sounds, and either may be the "
                "speech. Save the speaker's channel as a file of its own and give it with "
                "--audio, or in Python give read_sound its channel."
            )
    return _with_its_twins(channels[best], [channels[n] for n in likely])


def _activity(channel: xr.DataArray) -> _Activity:
    from scipy.fft import rfft, rfftfreq  # slow to import
    from scipy.ndimage import median_filter, uniform_filter1d

    hop = round(HOP_SECONDS * channel.rate_hz)
    samples = np.pad(channel.values, (0, max(0, 2 * hop - len(channel))))
    windows = np.lib.stride_tricks.sliding_window_view(samples, 2 * hop)[::hop]
    band = np.digitize(rfftfreq(2 * hop, 1 / channel.rate_hz), BAND_EDGES_HZ)
    in_band = band[:, None] == np.arange(1, len(BAND_EDGES_HZ))
    taper = np.hanning(2 * hop).astype(np.float32)
    blocks = np.array_split(windows, len(windows) // 2000 + 1)  # to spare memory
    power = np.concatenate([abs(rfft(block * taper)) ** 2 @ in_band for block in blocks])
    power = uniform_filter1d(power.astype(float), 6, axis=0).clip(0)
    total = median_filter(power.sum(axis=1), 15)
    floor = max(power.max(), 1e-10) * 10 ** (-RANGE_DB / 10)
    level = 10 * np.log10(total + floor)
    rise = level.max() - np.quantile(level, 0.1)
    spectra = 10 * np.log10(power[level >= level.max() - rise / 2] + floor)
    variety = np.median(abs(spectra - np.median(spectra, axis=0)), axis=0).mean()
    time = float(channel["time"][0]) + np.arange(len(level)) * hop / channel.rate_hz
    return _Activity(time, level, float(rise), float(variety))


def _with_its_twins(best: xr.DataArray, channels: Sequence[xr.DataArray]) -> xr.DataArray:
    total, count = best.values.copy(), 1
    for other in channels:
        if other is not best and other.shape == best.shape:
            correlation = _correlation(best.values, other.values)
            if abs(correlation) > SAME_WAVE:
                total += other.values if correlation > 0 else -other.values
                count += 1
    return best.copy(data=total / count)


def _correlation(a: np.ndarray, b: np.ndarray) -> float:
    """Pearson's, and 0 if either is constant."""
    a, b = a - a.mean(), b - b.mean()
    return float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b) or 1))
