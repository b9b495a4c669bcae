"""`analyse`: one recording, streamed through segmentation and the measurements."""

import hashlib
from collections.abc import Iterable, Iterator
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from tqdm.auto import tqdm

from vtlib.analysis import tidy
from vtlib.analysis.labelling import TOKEN_VARIABLES, find_tokens, token_variables
from vtlib.articulation import constrictions
from vtlib.distance import distance_function
from vtlib.io import open_recording
from vtlib.io.netcdf import open_results, write_results
from vtlib.io.recording import printable_name
from vtlib.schema import (
    RECORDING_DIMS,
    InputError,
    chunk_length,
    chunks_of,
    pixel_size,
    with_dims,
)
from vtlib.segmentation.pipeline import Setup, checked_setup, segment_chunks
from vtlib.segmentation.tracing import RecordingSource, TracingSource

VARIABLES = {
    *("regions", "distance", "interpolated", "anchor", "length", "quality"),
    *("constriction", "closed", "location", "contours", *TOKEN_VARIABLES),
}


def analyse(
    recording: RecordingSource,
    *,
    out: str | Path | None = None,
    pixel_mm: float | None = None,
    fps: float | None = None,
    preset: str | None = None,
    method: str = "network",
    tracing: TracingSource | None = None,
    traced_on: RecordingSource | None = None,
    traced_frame: int | None = None,
    weights: str | Path | None = None,
    labels: str | Path | None = None,
    phone_tier: str | None = None,
    word_tier: str | None = None,
    contours: bool = False,
    tables: bool = True,
    profiles: bool = False,
    progress: bool = True,
) -> xr.Dataset:
    """Segment a recording and measure its airway, with one row of ``time`` for every frame.

    Parameters
    ----------
    recording
        A video file, or an array from `vtlib.read_recording`.
    out
        A folder for ``<stem>.nc``. With it, frames stream to disk, so the recording may be of
        any length, and the result is that file, opened lazily.
    pixel_mm, fps, preset
        As in `vtlib.read_recording`, for a file.
    method, tracing, traced_on, traced_frame, weights
        As in `vtlib.segment`.
    labels, phone_tier, word_tier
        A label file, as in `vtlib.io.read_tokens`. By default it is the one beside the video with
        the same stem. With none, tokens are cut from the video's sound.
    contours
        Whether to add those of `vtlib.detect_contours`, and ``<stem>_contours.mp4`` to `out`.
    tables, profiles
        Whether to put this recording's rows into ``frames.csv`` and ``tokens.csv`` in `out`, and
        also into ``profiles.csv``.

    Returns
    -------
    Dataset
        ``regions``, as from `vtlib.segment`, the variables of `vtlib.distance_function` and
        `vtlib.constrictions`, and the tokens.
    """
    if not isinstance(recording, str | Path):
        if (pixel_mm, fps, preset) != (None, None, None):
            raise InputError("An array carries its own pixel size and frame rate: give neither.")
        recording = with_dims(recording, RECORDING_DIMS)
        count, shape = len(recording), recording.shape[1:]
        chunks = partial(chunks_of, recording)
        known = {k: v for k, v in recording.attrs.items() if isinstance(v, str | float)}
        attrs: dict[str, Any] = {"source": "recording", **known, "pixel_mm": pixel_size(recording)}
        attrs["source_sha256"] = _digest(recording.values)
        video, duration = None, float(recording["time"][-1])
    else:
        file = open_recording(recording, pixel_mm=pixel_mm, fps=fps, preset=preset)
        count, shape = file.header.frames, file.header.shape
        chunks = partial(file.chunks, chunk_length(shape))
        attrs = {**file.attrs, "source_sha256": _file_digest(file.path)}
        video, duration = file.path, count / attrs["fps"]
    setup = checked_setup(
        recording,
        shape,
        attrs["pixel_mm"],
        method=method,
        tracing=tracing,
        traced_on=traced_on,
        traced_frame=traced_frame,
        weights=weights,
    )
    attrs |= {"vtlib_version": version("vtlib"), "method": method}
    if setup.weights is not None:
        attrs |= {"weights": setup.weights.name, "weights_sha256": _file_digest(setup.weights)}
    if setup.tracing is not None:
        attrs |= {
            "tracing": _name(tracing),
            "tracing_sha256": _digest(setup.tracing.regions),
            "traced_on": attrs["source"] if traced_on is None else _name(traced_on),
            "traced_frame": traced_frame or 0,
        }
    tokens, attrs["tokens"] = find_tokens(video, labels, duration, phone_tier, word_tier)
    if profiles and (out is None or not tables):
        raise InputError("profiles.csv is one of the tables, so it needs `out` and `tables`.")
    path = None if out is None else result_path(attrs["source"], out)
    if path is not None:
        _refuse_to_replace_another(path, attrs)
        if contours and overlay_path(path).exists() and not path.exists():
            raise InputError(f"{overlay_path(path)} exists. Choose another --out, or delete it.")
        if tables:
            tidy.refuse_foreign_tables(path.parent, profiles=profiles)
    # `disable=None` leaves the bar out of logs and pipes.
    hidden = None if progress else True
    with tqdm(total=count, desc=attrs["source"], unit="frame", disable=hidden, leave=False) as bar:
        timeless = token_variables(tokens).assign_attrs(attrs)
        measured = _measure(chunks(), setup, timeless, bar, contours)
        if path is None:
            return xr.concat(list(measured), "time", "minimal", "minimal", "override")
        write_results(path, measured)
    if tables:
        tidy.write_tables([path], profiles=profiles)
    result = open_results(path)
    if contours:
        from vtlib.plots.contours import write_overlay

        times = result["time"].values
        fps = 1 / float(times[1] - times[0]) if count > 1 else 1
        write_overlay(overlay_path(path), chunks(), result["contours"], fps)
    return result


def result_path(recording: str | Path, out: str | Path) -> Path:
    return Path(out).expanduser() / f"{Path(printable_name(recording)).stem}.nc"


def overlay_path(result: Path) -> Path:
    return result.with_name(f"{result.stem}_contours.mp4")


def _measure(
    chunks: Iterable[xr.DataArray], setup: Setup, timeless: xr.Dataset, bar: tqdm, contours: bool
) -> Iterator[xr.Dataset]:
    for frames, regions in segment_chunks(chunks, setup):
        profile = distance_function(regions, gridlines=True)
        narrowest = constrictions(regions, frames, profile=profile)
        profile = profile.drop_vars(["gridline", "end", "axis"])
        if contours:
            from vtlib.contours.naming import name_outlines  # slow to import

            profile["contours"] = name_outlines(regions)
        yield timeless.assign({**profile, **narrowest, "regions": regions.drop_vars("quality")})
        bar.update(len(regions))


def _refuse_to_replace_another(path: Path, attrs: dict[str, Any]) -> None:
    """Visits often reuse file names, and a second one must not wipe out the first's results."""
    if path.parent.is_file():
        raise InputError(f"--out must be a folder, and {path.parent} is a file.")
    if not path.exists():
        return
    try:
        with open_results(path) as existing:
            same = existing.attrs.get("source_sha256") == attrs["source_sha256"]
            same &= set(existing.data_vars) <= VARIABLES
    except OSError:
        same = False
    if not same:
        raise InputError(
            f"{path} exists, and holds something other than the result of this {attrs['source']}. "
            "Choose another --out, or delete that file."
        )


def _name(source: object) -> str:
    return printable_name(source) if isinstance(source, str | Path) else "an array"


def _file_digest(path: Path) -> str:
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _digest(array: np.ndarray) -> str:
    return hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()
