"""`analyse`: one recording to one result."""

import logging
from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr

from vtlib.io.names import printable, stem_of
from vtlib.io.netcdf import open_results
from vtlib.io.pixels import PixelSize
from vtlib.pipeline.jobs import job_for, source_attrs
from vtlib.pipeline.measure import measure
from vtlib.pipeline.outcome import Outcome, outcome_of
from vtlib.pipeline.run import Run
from vtlib.pipeline.writing import planned_for
from vtlib.schema import RECORDING_DIMS, InputError, with_dims
from vtlib.study.options import Options
from vtlib.study.recording import Recording
from vtlib.study.results import ResultsFolder


def analyse(
    recording: str | Path | xr.DataArray,
    *,
    out: str | Path | None = None,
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
    tables: bool = True,
    profiles: bool = False,
    progress: bool = True,
) -> xr.Dataset:
    """Segment a recording and measure its airway, with one row of ``time`` for every frame.

    For many recordings, and a report, use `vtlib.analyse_all`. A result in `out` remembers its
    options, so one that is left at None keeps the value that it had.

    Parameters
    ----------
    recording
        A file or a folder of frames, or an array from `vtlib.read_recording`.
    out
        A folder for ``<stem>.nc``. With it, frames stream to disk, so the recording may be of
        any length, and the result is that file, opened lazily. One that is up to date is kept.
    pixel_mm, fps, preset, axes, variable
        As in `vtlib.read_recording`, for a file: the pixel size in mm, the frames per second, a
        named acquisition, and the order and name of a bare array.
    method, tracing, traced_on, traced_frame, weights
        As in `vtlib.segment`. The default method is ``"network"``.
    labels, phone_tier, word_tier
        A label file, as in `vtlib.io.read_tokens`. By default it is the one beside the video with
        the same stem. With none, tokens are cut from the sound.
    audio, audio_offset
        The sound, if it is neither in the video nor beside it; and the time in the video, in
        seconds, at which the sound and the labels start.
    contours
        Whether to add those of `vtlib.detect_contours`, and ``<stem>_contours.mp4`` to `out`.
    speaker, visit
        Names for the tables.
    fresh
        Forget the options that the result remembers.
    tables, profiles
        Whether to rebuild ``frames.csv`` and ``tokens.csv`` from all the results in `out`, and
        also ``profiles.csv``.
    progress
        Whether to show a progress bar, in a terminal or a notebook.

    Returns
    -------
    Dataset
        ``regions``, as from `vtlib.segment`, the variables of `vtlib.distance_function` and
        `vtlib.constrictions`, and the tokens. Lengths are in mm, and times in seconds.

    Examples
    --------
    >>> result = vtlib.analyse("talk.avi", preset="usc-68")
    >>> lip_gap_mm = result.constriction.sel(site="lips")
    >>> lip_gap_mm.dims
    ('time',)
    """
    record = _record_of(recording, Options.among(locals()))
    if profiles and (out is None or not tables):
        raise InputError("profiles.csv is one of the tables, so it needs `out` and `tables`.")
    if out is None:
        chunks = list(measure(planned_for(job_for(record, source_attrs(record), None)), progress))
        result = xr.concat(chunks, "time", "minimal", "minimal", "override")
        _log(outcome_of("", "done", result.assign_attrs(frame_shape=result["regions"].shape[2:])))
        return result
    folder = ResultsFolder(Path(out).expanduser())
    settings = {"fresh": fresh, "tables": tables, "profiles": profiles, "progress": progress}
    (outcome,) = Run(folder=folder, with_report=False, tell=_log, **settings).analyse([record])  # type: ignore[arg-type]
    if outcome.error:
        raise InputError(outcome.error)
    return open_results(folder.path / f"{outcome.recording}.nc")


def _record_of(recording: str | Path | xr.DataArray, options: Options) -> Recording:
    if isinstance(recording, str | Path):
        file = Path(recording).expanduser()
        return Recording(printable(stem_of(file)), file, options)
    frames = with_dims(recording, RECORDING_DIMS)
    name = printable(stem_of(Path(frames.attrs.get("source", "recording"))))
    return Recording(name, None, options, loader=partial(xr.Dataset, {"recording": frames}))


def _log(outcome: Outcome) -> None:
    for note in outcome.notes:
        logging.getLogger(__name__).warning(note)
