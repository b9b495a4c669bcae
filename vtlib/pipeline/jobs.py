"""A job: one recording, the options that hold for it, and whether its result is up to date."""

import functools
import json
import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from vtlib import __version__, fingerprint
from vtlib.io.names import printable_name
from vtlib.io.netcdf import CHECKSUM, NotAResultError, is_edited, read_summary
from vtlib.io.places import place_digest
from vtlib.io.recording import digest_of_array, digest_of_files, files_of
from vtlib.review.corrections import corrections_of
from vtlib.schema import InputError
from vtlib.study.labelling import companion_files
from vtlib.study.options import Options
from vtlib.study.recording import Recording

Attrs = dict[str, Any]
# Whatever else a result remembers was given for the frames that have now been overwritten.
_KEPT_FOR_A_NEW_TAKE = ("speaker", "visit", "weights", "contours")


@dataclass(frozen=True)
class Job:
    recording: Recording
    """With the options that its result remembers."""
    result: Path | None
    corrections: dict[int, Path]
    attrs: Attrs
    """For the result. ``settings_sha256`` covers all that could change it."""
    fresh: bool = False
    is_current: bool = False


def job_for(
    recording: Recording,
    source: Attrs,
    result: Path | None,
    earlier: Attrs | None = None,
    *,
    fresh: bool = False,
) -> Job:
    """Settle a recording's options and hash its inputs, without decoding any of them.

    `source` are its `source_attrs`, and `earlier` the attributes of the file at `result`, if they
    have been read already. Unless `fresh`, the options of that file hold where none is given.
    """
    file, options, attrs = recording.file, recording.options, dict(source)
    if result is not None:
        earlier = earlier or attrs_at(result)
        refuse_anothers(result, earlier, attrs, recording)
        if earlier and not fresh:
            remembered = _remembered(earlier, attrs, result, file)
            options = options.over(replace(remembered, **dict.fromkeys(recording.unset)))
        options.refuse_lost(result)
    corrections = corrections_of(result, attrs["source_sha256"]) if result else {}
    attrs |= {"vtlib_version": __version__, "code_sha256": _code_digest()}
    labels, sound = companion_files(file, options)
    inputs = [options.tracing, options.traced_on, options.weights, *labels, sound]
    inputs += corrections.values()
    names = [each.name for each in files_of(file)] if file and file.is_dir() else []
    settings = [attrs["source_sha256"], attrs["code_sha256"], file and file.name, names]
    settings += [options.plain_values(), list(map(_content, inputs)), _content_of_corpus(recording)]
    attrs["settings_sha256"] = fingerprint.digest(json.dumps(settings, default=float))
    job = Job(replace(recording, options=options), result, corrections, attrs, fresh)
    if result is None:
        return job
    attrs |= options.to_attrs(file, result)
    overlay, earlier = overlay_path(result), earlier or {}
    same = earlier.get("settings_sha256") == attrs["settings_sha256"]
    if same and (overlay.exists() or not options.contours) and not (fresh and is_edited(result)):
        return replace(job, is_current=True)
    if options.contours and overlay.exists() and not earlier.get("has_contours"):
        raise InputError(f"{overlay} exists. Choose another --out, or delete it.")
    must_keep(job, earlier)
    return job


def source_attrs(recording: Recording) -> Attrs:
    if (file := recording.file) is None:
        return {"source_sha256": digest_of_array(recording.read().values)}
    return {
        "source_sha256": digest_of_files(files_of(file)),
        "source_place_sha256": place_digest(file),
    }


def attrs_at(result: Path) -> Attrs:
    if blocked := next((folder for folder in result.parents if folder.is_file()), None):
        raise InputError(f"--out must be a folder, and {blocked} is a file.")
    try:
        return read_summary(result).attrs if result.exists() else {}
    except NotAResultError as error:
        raise InputError(f"{error} Choose another --out, or delete that file.") from error


def refuse_anothers(result: Path, earlier: Attrs, own: Attrs, recording: Recording) -> None:
    """Visits often reuse file names, and a second one must not wipe out the first's result."""
    keys = ("source_sha256", "source_place_sha256")
    if earlier and not any(key in earlier and earlier[key] == own.get(key) for key in keys):
        raise InputError(
            f"{result} exists, and holds the result of another recording than this "
            f"{printable_name(recording.file or recording.name)}. Choose another --out, analyse "
            "the folder that holds both, or delete that file."
        )


def must_keep(job: Job, earlier: Attrs) -> str:
    """Why the earlier result is to be kept beside the new one, or nothing if it need not be."""
    assert job.result is not None
    if not earlier:
        return ""
    if earlier["source_sha256"] != job.attrs["source_sha256"]:
        return "The recording has changed"
    if is_edited(job.result):
        if not job.fresh:
            raise InputError(
                f"{job.result} is out of date, but it has been edited since vtlib wrote it. Choose "
                "another --out, or give --fresh and the options again, which keeps a copy of it."
            )
        return "The result had been edited"
    return "" if CHECKSUM in earlier else "A result of vtlib 0.1 may hold edits that do not show"


def overlay_path(result: Path) -> Path:
    return result.with_name(f"{result.stem}_contours.mp4")


def _remembered(earlier: Attrs, own: Attrs, result: Path, file: Path | None) -> Options:
    options = Options.of_result(earlier, result, file)
    if earlier["source_sha256"] != own["source_sha256"]:
        logging.getLogger(__name__).warning(
            "%s has changed, so its earlier options are forgotten.", file
        )
        return Options.among({name: getattr(options, name) for name in _KEPT_FOR_A_NEW_TAKE})
    return options if file else replace(options, **dict.fromkeys(options.acquisition()))


def _content(source: str | Path | np.ndarray | xr.DataArray | None) -> list[str]:
    if not isinstance(source, Path):
        return [] if source is None else [digest_of_array(np.asarray(source))]
    # A file that is missing gets its message from the step that reads it.
    return [source.name, digest_of_files(files_of(source))] if source.exists() else []


def _content_of_corpus(recording: Recording) -> str:
    """What an array has besides its pixels."""
    if recording.file:
        return ""
    frames = recording.read()
    axes = [digest_of_array(frames[dim].values) for dim in frames.dims]
    return repr((axes, frames.attrs, recording.tokens().to_csv()))


@functools.cache
def _code_digest() -> str:
    steps = "vtlib.pipeline.plan.plan", "vtlib.pipeline.measure.measure"
    return fingerprint.of_names(*steps, "vtlib.io.netcdf.write_results").digest
