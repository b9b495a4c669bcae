"""Clips with reference regions, as the notebooks on segmentation score them."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import xarray as xr

from vtlib.io.manifest import refuse
from vtlib.io.recording import open_stack
from vtlib.io.tracing import checked_regions
from vtlib.schema import PRESETS, InputError, make_recording, make_regions
from vtlib.study.collection import Study
from vtlib.study.recording import Recording

USC = PRESETS["usc-68"]


def with_masks(manifest: str | Path, *, least_speakers: int, least_clips: int) -> Study:
    """A manifest whose `masks` hold a label image for each frame, as a corpus like timit-masks."""
    study = Study.of("manifest", Study(manifest, required=["speaker", "masks"]).map(_in_memory))
    counts = list(map(len, study.by_speaker().values()))
    if len(counts) < least_speakers or min(counts) < least_clips:
        refuse(manifest, [f"it needs {least_speakers} speakers, each with {least_clips} clips."])
    return study


def protocol_tracing(clips: list[Recording]) -> xr.Dataset:
    """A speaker's one tracing, as docs/scores.md has it: the middle of the first clip."""
    first = clips[0].load()
    return first.isel(time=first.sizes["time"] // 2)


def _in_memory(listed: Recording) -> Recording:
    """So that a task's key covers the content of its clips."""
    file, row = listed.open(), listed.cells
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
    clip = {"recording": recording, "regions": make_regions(regions, like=recording)}
    return replace(listed, loader=partial(xr.Dataset, clip))
