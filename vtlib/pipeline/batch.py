"""`analyse_all`: many recordings, in parallel, each failing alone."""

import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from vtlib.io.pixels import PixelSize
from vtlib.io.places import real_path
from vtlib.pipeline.outcome import Outcome
from vtlib.pipeline.run import Run
from vtlib.schema import InputError
from vtlib.study.collection import Study
from vtlib.study.discovery import find_recordings
from vtlib.study.options import Options
from vtlib.study.recording import Recording
from vtlib.study.results import ResultsFolder

SECONDS_PER_FRAME, START_SECONDS = 0.004, 3  # on one recent core, for the estimate

Inputs = str | Path | Sequence[str | Path] | Study


def analyse_all(
    inputs: Inputs,
    *,
    out: str | Path,
    pixel_mm: PixelSize | None = None,
    fps: float | None = None,
    preset: str | None = None,
    axes: str | None = None,
    variable: str | None = None,
    method: str | None = None,
    tracing: str | Path | np.ndarray | xr.DataArray | None = None,
    traced_on: str | Path | xr.DataArray | None = None,
    traced_frame: int | None = None,
    weights: str | Path | None = None,
    labels: str | Path | None = None,
    phone_tier: str | None = None,
    word_tier: str | None = None,
    audio: str | Path | None = None,
    audio_offset: float | None = None,
    contours: bool | None = None,
    speaker: str | None = None,
    visit: str | None = None,
    fresh: bool = False,
    profiles: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    dry_run: bool = False,
    progress: bool = True,
    tell: Callable[[Outcome], None] = lambda _: None,
) -> pd.DataFrame:
    """Analyse files, folders or manifests, and rebuild the tables and ``report.html`` in `out`.

    Only what is missing or has changed is done again. See docs/batches.md.

    Parameters
    ----------
    inputs
        One path, several, or a `vtlib.Study`.
    out
        The folder for the results.
    pixel_mm, fps, preset, axes, variable
        As in `vtlib.read_recording`: the pixel size in mm, the frames per second, a named
        acquisition, and the order and name of a bare array. A manifest's cells win over these and
        the next options.
    method, tracing, traced_on, traced_frame, weights
        As in `vtlib.segment`.
    labels, phone_tier, word_tier, audio, audio_offset, contours, speaker, visit
        As in `vtlib.analyse`. The offset is in seconds.
    fresh
        Forget the options that the results remember.
    profiles
        Also write every width to ``profiles.csv``.
    workers, scheduler
        How many local processes, by default one for each core; or a Dask scheduler's address.
    dry_run
        Check every recording, and write nothing.
    progress
        Whether to show progress bars, in a terminal or a notebook.
    tell
        Called with each recording's outcome, in order.

    Returns
    -------
    DataFrame
        A row for each recording. One that failed has its ``error``, and raises none.

    Examples
    --------
    >>> vtlib.analyse_all("study/manifest.csv", out="results").state.tolist()
    ['done', 'done']
    """
    options, folder = Options.among(locals()), ResultsFolder(Path(out).expanduser())
    if workers is not None and (workers < 1 or scheduler):
        raise InputError("Give either 1 or more workers or a scheduler.")
    recordings = _recordings(inputs, options, folder.path)
    run = Run(
        folder=folder,
        workers=workers,
        scheduler=scheduler,
        dry_run=dry_run,
        fresh=fresh,
        profiles=profiles,
        progress=progress,
        tell=tell,
    )
    table = pd.DataFrame(run.analyse(recordings)).set_index("recording")
    return table.assign(source=[recording.file for recording in recordings])


def seconds_for(outcomes: pd.DataFrame, workers: int | None) -> float:
    """About how long the work that a dry run found will take."""
    frames = outcomes["frames"][outcomes["state"] == "to do"]
    shared = max(frames.sum() / (workers or os.cpu_count() or 1), max(frames, default=0))
    return START_SECONDS + SECONDS_PER_FRAME * shared


def _recordings(inputs: Inputs, options: Options, out: Path) -> list[Recording]:
    if not isinstance(inputs, Path) and not len(inputs):
        raise InputError("Give at least one input.")
    if isinstance(inputs, Study):
        return [_from_study(each, options, out) for each in inputs]
    paths = [inputs] if isinstance(inputs, str | Path) else inputs
    recordings, spare = find_recordings([Path(path).expanduser() for path in paths], options, out)
    for file in spare:
        logging.getLogger(__name__).warning(
            "%s is not used: it has the name and folders of no one recording.", file
        )
    return recordings


def _from_study(recording: Recording, options: Options, out: Path) -> Recording:
    """One whose result is in `out` is analysed as if its file had been named."""
    if recording.result and (result := real_path(recording.result)).is_relative_to(real_path(out)):
        name = result.relative_to(real_path(out)).as_posix().removesuffix(".nc")
        return Recording(name, recording.file, options)
    return replace(recording, result=None, options=options.over(recording.options))
