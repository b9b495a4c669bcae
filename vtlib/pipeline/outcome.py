"""What became of each recording, as the command, the table of outcomes and the report tell it."""

import logging
import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from vtlib.io.frame_rate import preset_of_size
from vtlib.io.names import printable
from vtlib.io.places import real_path
from vtlib.schema import PRESETS, InputError


@dataclass(frozen=True)
class Outcome:
    recording: str
    state: str
    """``done``, ``up to date``, ``failed`` or ``left out``; in a dry run, also ``to do``."""
    frames: int = 0
    flagged: int = 0
    tokens: int = 0
    tokens_from: str = ""
    pixel_mm: float = np.nan
    length_mm: float = np.nan
    """The median length of the vocal tract, by which to judge the pixel size."""
    fps: float = np.nan
    tracing: str = ""
    error: str = ""
    notes: tuple[str, ...] = ()


def outcome_of(name: str, state: str, result: xr.Dataset) -> Outcome:
    """From a result's `read_summary`."""
    quality, lengths = (result.variables[each].values for each in ("quality", "length"))
    counts = len(quality), int(np.count_nonzero(quality)), result.sizes.get("token", 0)
    return described(name, state, result.attrs, lengths, *counts)


def described(
    name: str, state: str, attrs: Mapping[str, Any], lengths: np.ndarray, *counts: int
) -> Outcome:
    """`counts` are those of the frames, the flagged frames and the tokens."""
    known = lengths[np.isfinite(lengths)]
    length_mm = float(np.median(known)) if len(known) else np.nan
    frames, flagged, tokens = counts
    return Outcome(
        *(name, state, frames, flagged, tokens, attrs.get("tokens", "")),
        pixel_mm=attrs["pixel_mm"],
        length_mm=length_mm,
        fps=attrs.get("fps", np.nan),
        tracing=attrs.get("tracing", ""),
        notes=(*str(attrs.get("notes", "")).splitlines(), *preset_notes(attrs, length_mm)),
    )


def failure(name: str, error: Exception) -> Outcome:
    expected = isinstance(error, InputError | OSError)
    message = str(error) if expected else f"{name}: unexpected {error!r}"
    return Outcome(name, "failed", error=printable(message))


def preset_notes(attrs: Mapping[str, Any], length_mm: float) -> Iterator[str]:
    """A wrong pixel size cannot be told from a small or large head, so it is only pointed out."""
    name, pixel_mm = preset_of_size(attrs["frame_shape"]), attrs["pixel_mm"]
    given = attrs.get("pixel_mm_source", "").startswith("given")
    if name and given and not np.isclose(pixel_mm, usual := PRESETS[name].pixel_mm, rtol=0.01):
        yield (
            f"{attrs['source']}: at {pixel_mm:.3g} mm per pixel, the vocal tract is "
            f"{length_mm:.0f} mm long. The preset {name} has frames of this size with {usual:.3g} "
            f"mm per pixel, which would make it {length_mm * usual / pixel_mm:.0f} mm."
        )


def without_folders(text: str, paths: Iterable[object]) -> str:
    """For what is stored or shown on a page, since folders are often named after patients."""
    files = [path for path in paths if isinstance(path, Path)]
    spellings = {each for file in files for each in (file, file.absolute(), real_path(file))}
    folders = {folder for file in spellings for folder in file.parents if folder.name}
    for folder in sorted(map(printable, map(str, folders)), key=len, reverse=True):
        text = text.replace(folder + os.sep, "")
    return text


@contextmanager
def logged_notes() -> Iterator[list[str]]:
    """What vtlib logs in this thread, kept for the outcome, since a worker's log is not seen."""
    notes: list[str] = []
    thread, logger = threading.get_ident(), logging.getLogger("vtlib")
    handler = logging.Handler()
    handler.addFilter(lambda record: record.thread == thread)
    handler.emit = lambda record: notes.append(printable(record.getMessage()))  # type: ignore[method-assign]
    before = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.propagate = False
    logger.setLevel(logging.INFO)
    try:
        yield notes
    finally:
        logger.removeHandler(handler)
        if not logger.handlers:
            logger.setLevel(before[0])
            logger.propagate = before[1]
