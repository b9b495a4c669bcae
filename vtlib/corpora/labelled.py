"""Clips with reference regions, real or simulated, reached in the same way."""

import functools
from pathlib import Path

import cv2
import numpy as np
import xarray as xr

from vtlib import phantom
from vtlib.corpora import timit_masks
from vtlib.io.manifest import Row, acquisition_of, read_manifest, refuse
from vtlib.io.recording import open_recording, open_stack
from vtlib.io.tracing import checked_regions
from vtlib.schema import PRESETS, InputError, make_recording, make_regions

SPEAKERS = {
    "phantom": tuple(f"P{seed}" for seed in range(8)),
    timit_masks.NAME: timit_masks.SPEAKERS,
}
USC = PRESETS["usc-68"]
CLIP_COUNT = len(timit_masks.SENTENCES)


class OwnCorpus(str):
    """The name "manifest", with a user's clips. It carries them to tasks, and into their keys."""

    clips: dict[str, list[xr.Dataset]]


def own_corpus(manifest: str | Path, *, least_speakers: int, least_clips: int) -> OwnCorpus:
    """The rows of a manifest, which have `masks`: a label image for each frame, in any format."""
    corpus, problems = OwnCorpus("manifest"), []
    corpus.clips = {}
    for row in read_manifest(manifest, required=["file", "speaker", "masks"]):
        try:
            corpus.clips.setdefault(row["speaker"], []).append(_own_clip(row))
        except InputError as error:
            problems.append(f"line {row['line']}: {error}")
    refuse(manifest, problems)
    if len(corpus.clips) < least_speakers or min(map(len, corpus.clips.values())) < least_clips:
        refuse(manifest, [f"it needs {least_speakers} speakers, each with {least_clips} clips."])
    return corpus


def _own_clip(row: Row) -> xr.Dataset:
    file = open_recording(row["file"], **acquisition_of(row))
    masks = open_stack(row["masks"], axes=row["axes"])
    if masks[:2] != file.stack[:2]:
        raise InputError(f"{row['masks']} has other frames than {row['file']}, in count or size.")
    name, shape = str(row["masks"]), masks.shape
    regions = np.array([checked_regions(m, shape, min(file.sides), name) for m in masks.frames()])
    # The thesis's crop is in the pixels of usc-68.
    zoom = np.array(file.sides) / USC.pixel_mm
    frames, regions = (
        np.reshape(
            [
                cv2.resize(p, None, fx=zoom[0], fy=zoom[1], interpolation=cv2.INTER_AREA)
                for p in np.float32(a).reshape(-1, *shape)
            ],
            (*a.shape[:-2], *np.round(zoom[::-1] * shape).astype(int)),
        )
        for a in (np.array(list(file.stack.frames())), regions)
    )
    grey = frames * 255 / frames.max()
    recording = make_recording(
        grey.round().astype(np.uint8), pixel_mm=USC.pixel_mm, fps=file.attrs["fps"]
    )
    return xr.Dataset({"recording": recording, "regions": make_regions(regions, like=recording)})


def speakers_of(corpus: str) -> tuple[str, ...]:
    return tuple(corpus.clips) if isinstance(corpus, OwnCorpus) else SPEAKERS[corpus]


def clip(corpus: str, speaker: str, number: int) -> xr.Dataset:
    """A speaker's clip, counted from 0: `recording` and `regions`, in the pixels of usc-68."""
    own = isinstance(corpus, OwnCorpus)
    return corpus.clips[speaker][number] if own else _known_clip(corpus, speaker, number)  # type: ignore[attr-defined]


@functools.lru_cache(maxsize=2 * CLIP_COUNT)
def _known_clip(corpus: str, speaker: str, number: int) -> xr.Dataset:
    if corpus == timit_masks.NAME:
        return timit_masks.load(speaker, timit_masks.SENTENCES[number])
    simulated = phantom.Speaker.from_seed(SPEAKERS[corpus].index(speaker))
    return phantom.simulate(simulated, phantom.SENTENCES[number], seed=number)


def tracing(corpus: str, speaker: str) -> xr.Dataset:
    """The speaker's one tracing under the protocol of docs/scores.md: the middle of clip 0."""
    first = clip(corpus, speaker, 0)
    return first.isel(time=first.sizes["time"] // 2)
