"""One recording: its speaker, phrase, motion and sound."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr

from vtlib.schema import InputError

MIN_SPEAKERS = 3  # of each phrase


class Case(NamedTuple):
    speaker: str
    phrase: str
    read_motion: Callable[[], xr.DataArray]
    """Called whenever the field is needed, so that a cohort need not fit in memory."""
    samples: np.ndarray | None = None
    """The sound, as from `audio.samples_of`."""


def grid_of(motion: xr.DataArray) -> str:
    """In words, all that must agree between the fields that one detector sees."""
    counts = " × ".join(str(motion.sizes[dim]) for dim in "xyz")
    sides = " × ".join(f"{float(motion[dim][1] - motion[dim][0]):.3g}" for dim in "xyz")
    towards = f", towards {way}" if (way := motion.attrs.get("orientation")) else ""
    return f"{motion.sizes['time']} frames of {counts} voxels of {sides} mm{towards}"


def motion_on(case: Case, grid: str) -> xr.DataArray:
    motion = case.read_motion()
    if grid_of(motion) != grid:
        name = motion.attrs.get("source", case.speaker)
        raise InputError(f"{name} has {grid_of(motion)}, but the healthy cohort has {grid}.")
    return motion


def samples_in(case: Case) -> np.ndarray:
    if case.samples is None:
        raise InputError(f"{case.speaker} has no audio, which this detector needs.")
    return case.samples


def speakers_by_phrase(healthy: Sequence[Case]) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """The rows of each phrase, and their speakers, of whom there must be enough."""
    phrases, speakers = (np.array([getattr(c, n) for c in healthy]) for n in ("phrase", "speaker"))
    rows = {phrase: np.flatnonzero(phrases == phrase) for phrase in phrases.tolist()}
    for phrase, own in rows.items():
        if len(set(speakers[own])) < MIN_SPEAKERS:
            raise InputError(f"The phrase {phrase!r} needs {MIN_SPEAKERS} healthy speakers.")
    return {phrase: (own, speakers[own]) for phrase, own in rows.items()}
