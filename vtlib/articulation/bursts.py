"""Tokens cut from a recording by the peaks of its sound (van Leeuwen 2019, section 4.3.3)."""

from itertools import pairwise

import numpy as np
import pandas as pd
import xarray as xr
from scipy.ndimage import gaussian_filter1d
from scipy.signal import butter, find_peaks, sosfilt

from vtlib.schema import make_tokens

VOICE_HZ = (100, 3500)
STEP_SECONDS = 0.01
RANGE_DB = 40.0  # below the loudest, so that digital silence is not infinitely quiet
PROMINENCE_DB = 3.0
BRIDGE_SECONDS = 0.15  # smooths over the silence of a stop
EDGE_SHARE = 0.4


def loudness(sound: xr.DataArray) -> xr.DataArray:
    """The level in dB of the voice's band, every 10 ms."""
    rate = sound.attrs["rate_hz"]
    step = round(STEP_SECONDS * rate)
    edges = np.minimum(VOICE_HZ, 0.45 * rate)
    band = butter(2, edges, "bandpass", fs=rate, output="sos").astype(np.float32)
    samples = sosfilt(band, sound.values)[: len(sound) // step * step].reshape(-1, step)
    power = gaussian_filter1d(np.einsum("ij,ij->i", samples, samples).astype(float) / step, 1)
    level = 10 * np.log10(power + power.max(initial=1e-20) * 10 ** (-RANGE_DB / 10))
    time = float(sound["time"][0]) + (np.arange(len(level)) + 0.5) * step / rate
    # Missing packets are not a silence. Beside one, the background would pass for speech.
    is_missing = np.zeros(len(level), bool)
    for start, end in sound.attrs.get("gaps", ()):
        is_missing[slice(*np.searchsorted(time, [start, end]))] = True
    if is_missing.any() and not is_missing.all():
        level = level.clip(np.quantile(level[~is_missing], 0.1))
    return xr.DataArray(level, {"time": time}, "time", "loudness", {"units": "dB"})


def tokens_in(sound: xr.DataArray, *, spacing: float = 0.8) -> pd.DataFrame:
    """Cut a sound into one unlabelled token for each burst of speech.

    It suits lists of words with pauses between them. In running speech it finds phrases.

    Parameters
    ----------
    sound
        As from `vtlib.io.read_sound`.
    spacing
        The least time between the peaks of two bursts, in seconds.

    Returns
    -------
    DataFrame
        As from `vtlib.io.read_tokens`, with empty labels.

    Examples
    --------
    >>> len(vtlib.articulation.bursts.tokens_in(vtlib.io.read_sound("word.wav")))
    1
    """
    measured = loudness(sound)
    level, time = measured.values, measured["time"].values
    bridged = gaussian_filter1d(level, BRIDGE_SECONDS / STEP_SECONDS)
    peaks, _ = find_peaks(bridged, prominence=PROMINENCE_DB, distance=spacing / STEP_SECONDS)
    valleys = [
        a + bridged[a:b].argmin() for a, b in pairwise([0, *peaks, len(level)]) if len(peaks)
    ]
    spans = []
    for first, last in pairwise(valleys):
        part = level[first:last]
        loud = np.flatnonzero(part >= part.max() - (1 - EDGE_SHARE) * np.ptp(part))
        spans.append(time[first + loud[[0, -1]]])
    return make_tokens(*np.reshape(spans, (-1, 2)).T)
