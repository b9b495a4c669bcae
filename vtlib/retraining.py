"""Retraining the default segmenter: ``vtlib train``."""

from collections.abc import Iterator
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import xarray as xr

from vtlib import fingerprint, phantom
from vtlib.corpora import timit_masks, timit_polygons
from vtlib.distance import distance_function
from vtlib.io.atomic import replacing
from vtlib.io.tracing import filled
from vtlib.schema import make_regions, pixel_size
from vtlib.segmentation.network.examples import TrainingClip
from vtlib.segmentation.network.objectives import train_networks
from vtlib.segmentation.network.weights import HELD_OUT

PHANTOM_SEEDS = range(1000, 1080)  # the notebooks and tests use seeds under 1000
PHANTOM_FRAMES = 24
# The line from the lips to the larynx, in an upright head of average size.
TRACT_SLOPE, TRACT_MM = np.radians(35), 115.0


def retrain(name: str, clips: list[TrainingClip], out: Path, *, steps: int) -> None:
    """Write ``<name>.safetensors`` and its losses, without the speakers that `name` holds out."""
    kept = [clip for clip in clips if clip.speaker not in HELD_OUT[name]]
    # Named by the data and the code, so that a run never resumes another training.
    code = fingerprint.of_names("vtlib.segmentation.network.objectives.train_networks").digest
    digest = joblib.hash([code, *map(tuple, kept)])
    checkpoints = out / "checkpoints" / f"{name}-{steps}-{digest[:12]}"
    networks, losses = train_networks(kept, steps=steps, checkpoints=checkpoints, progress=True)
    with replacing(out / f"{name}.safetensors") as temporary:
        temporary.write_bytes(networks.to_bytes())
    write_losses(losses, out / f"{name}-losses.csv")


def write_losses(losses: dict[str, list[float]], path: Path) -> None:
    """Each network's mean loss over every 100 steps."""
    table = pd.DataFrame({network: pd.Series(values) for network, values in losses.items()})
    means = table.groupby(table.index // 100 * 100).mean().rename_axis("step")
    means.to_csv(path, float_format="%.4f")


def training_clips() -> list[TrainingClip]:
    return [*_real_clips(), *simulated_clips(PHANTOM_SEEDS)]


def simulated_clips(seeds: range) -> Iterator[TrainingClip]:
    for seed in seeds:
        utterance = phantom.simulate(
            phantom.Speaker.from_seed(seed),
            phantom.SENTENCES[seed % len(phantom.SENTENCES)],
            preset="usc-84" if seed % 2 else "usc-68",
            style=list(phantom.STYLES)[seed % len(phantom.STYLES)],
            seed=seed,
        )
        utterance = utterance.isel(
            time=np.linspace(0, utterance.sizes["time"] - 1, PHANTOM_FRAMES).astype(int)
        )
        yield _clip(f"P{seed}", "phantom", utterance["recording"], utterance["regions"])


def _real_clips() -> Iterator[TrainingClip]:
    for speaker in timit_masks.SPEAKERS:
        for sentence in timit_masks.SENTENCES:
            utterance = timit_masks.load(speaker, sentence)
            yield _clip(speaker, timit_masks.NAME, utterance["recording"], utterance["regions"])
    for speaker, sentence in timit_polygons.clips():
        utterance = timit_polygons.load(speaker, sentence)
        utterance = utterance.isel(time=utterance["traced"].values)
        yield _clip(speaker, timit_polygons.NAME, utterance["recording"], _filled(utterance))


def _filled(utterance: xr.Dataset) -> xr.DataArray:
    """Memberships that keep the polygons' sub-pixel outlines."""
    polygons, shape = (
        utterance["polygons"].values / pixel_size(utterance),
        utterance["recording"].shape[1:],
    )
    regions = [[filled(p[np.isfinite(p[:, 0])], shape) for p in frame] for frame in polygons]
    return make_regions(np.array(regions), like=utterance["recording"])


def _clip(
    speaker: str, corpus: str, recording: xr.DataArray, regions: xr.DataArray
) -> TrainingClip:
    centres = distance_function(regions[::3], gridlines=True)["gridline"].sel(end="centre").values
    lines = [line[np.isfinite(line[:, 0])] for line in centres]
    lines = [line for line in lines if len(line)]
    middle = np.median([line.mean(axis=0) for line in lines], axis=0)
    across, down = np.median([line[-1] - line[0] for line in lines], axis=0)
    x, y = middle - float(recording["x"].mean())
    head = x, y, np.arctan2(down, across) - TRACT_SLOPE, np.hypot(across, down) / TRACT_MM
    frames = np.concatenate([recording.values[:, None], np.round(255 * regions.values)], axis=1)
    return TrainingClip(speaker, corpus, frames.astype(np.uint8), head)
