"""Clips with reference regions, real or simulated, reached in the same way."""

import functools

import xarray as xr

from vtlib import phantom
from vtlib.corpora import timit_masks

SPEAKERS = {
    "phantom": tuple(f"P{seed}" for seed in range(8)),
    timit_masks.NAME: timit_masks.SPEAKERS,
}
CLIP_COUNT = len(timit_masks.SENTENCES)


@functools.lru_cache(maxsize=2 * CLIP_COUNT)
def clip(corpus: str, speaker: str, number: int) -> xr.Dataset:
    """A speaker's clip, counted from 0: `recording` and `regions`, at 68 px."""
    if corpus == timit_masks.NAME:
        return timit_masks.load(speaker, timit_masks.SENTENCES[number])
    simulated = phantom.Speaker.from_seed(SPEAKERS[corpus].index(speaker))
    return phantom.simulate(simulated, phantom.SENTENCES[number], seed=number)


def tracing(corpus: str, speaker: str) -> xr.Dataset:
    """The speaker's one tracing under the protocol of docs/scores.md: the middle of clip 0."""
    first = clip(corpus, speaker, 0)
    return first.isel(time=first.sizes["time"] // 2)
