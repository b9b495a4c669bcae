"""Every corpus, and the phantom, as a `vtlib.Study`."""

import functools
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import xarray as xr

from vtlib.corpora import (
    artspeech_stills,
    rainbow,
    registry,
    span_tracks,
    timit_contours,
    timit_masks,
    timit_polygons,
    vcv,
)
from vtlib.io.tokens import read_tokens
from vtlib.schema import make_tokens, token_variables
from vtlib.study.collection import Study
from vtlib.study.options import Options
from vtlib.study.recording import Recording

PHANTOM_SPEAKERS = 8
CLIP_COUNT = len(timit_masks.SENTENCES)


def study(name: str) -> Study:
    """A corpus, with the interface of a folder of your own. No file is read yet.

    Parameters
    ----------
    name
        One of `CORPORA`, or ``"phantom"``: eight simulated speakers with eleven sentences each.

    Returns
    -------
    Study
        Each recording's ``load()`` gives its frames as ``recording``, and the corpus's reference
        labels in mm and seconds. data/README.md lists them.

    Examples
    --------
    >>> clips = vtlib.corpora.study("phantom").select(speaker="P3")
    >>> len(clips), clips[0].load().regions.dims
    (11, ('time', 'region', 'y', 'x'))
    """
    if name != "phantom":
        registry.lookup(name)
    return Study.of(name, _recordings(name))


def _recordings(name: str) -> Iterator[Recording]:
    masked = [(speaker, n) for speaker in timit_masks.SPEAKERS for n in timit_masks.SENTENCES]
    sentences: dict[str, tuple[Callable[..., xr.Dataset], list[tuple[str, int]]]] = {
        "phantom": (
            _simulated,
            [(f"P{s}", n) for s in range(PHANTOM_SPEAKERS) for n in range(CLIP_COUNT)],
        ),
        timit_masks.NAME: (_masked, masked),
        timit_polygons.NAME: (timit_polygons.load, timit_polygons.clips()),
        timit_contours.NAME: (_tracked, timit_contours.clips()),
    }
    if name in sentences:
        load, clips = sentences[name]
        yield from (_record(f"{s}/{s}_{n}", s, partial(load, s, n)) for s, n in clips)
    elif name == artspeech_stills.NAME:
        yield from (_record(s, s, partial(_still, s)) for s in artspeech_stills.SPEAKERS)
    elif name == span_tracks.NAME:
        yield from (_record(f"template{n}", "", partial(_template, n)) for n in range(3))
    else:
        yield _record(name, name, _passage if name == rainbow.NAME else _vcv_task)


def _record(name: str, speaker: str, load: Callable[[], xr.Dataset]) -> Recording:
    return Recording(name, options=Options(speaker=speaker or None), loader=load)


@functools.lru_cache(maxsize=2 * CLIP_COUNT)
def _simulated(speaker: str, number: int) -> xr.Dataset:
    from vtlib import phantom  # slow to import

    person = phantom.Speaker.from_seed(int(speaker.removeprefix("P")))
    utterance = phantom.simulate(person, phantom.SENTENCES[number], seed=number)
    return utterance.assign(token_variables(phantom.tokens_of(utterance)))


@functools.lru_cache(maxsize=2 * CLIP_COUNT)
def _masked(speaker: str, sentence: int) -> xr.Dataset:
    return timit_masks.load(speaker, sentence)


def _tracked(speaker: str, sentence: int) -> xr.Dataset:
    """The tracks come without video, so they are laid on a clip of another corpus."""
    source = timit_masks if sentence in timit_masks.SENTENCES else timit_polygons
    return timit_contours.load(source.load(speaker, sentence))


def _passage() -> xr.Dataset:
    tokens = read_tokens(rainbow.labels_path())
    return token_variables(tokens).assign(recording=rainbow.load().recording)


def _vcv_task() -> xr.Dataset:
    recording, marked = vcv.load()
    words = marked["vowel"] + marked["consonant"] + marked["vowel"]
    tokens = make_tokens(marked["start"], marked["end"], word=words)
    return token_variables(tokens).assign(recording=recording)


def _still(speaker: str) -> xr.Dataset:
    return _with_lines(*artspeech_stills.load(speaker))


def _template(number: int) -> xr.Dataset:
    return _with_lines(*span_tracks.templates()[number])


def _with_lines(recording: xr.DataArray, contours: dict[str, np.ndarray]) -> xr.Dataset:
    """Named lines as one track, like those of timit-contours."""
    names = np.repeat(list(contours), list(map(len, contours.values())))
    points = (
        ("time", "point", "axis"),
        np.concatenate(list(contours.values()))[None],
        {"units": "mm"},
    )
    coords = {"contour": ("point", names), "axis": ["x", "y"]}
    return xr.Dataset({"recording": recording, "points": points}, coords)
