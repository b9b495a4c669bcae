"""Folds for cross-validation that keep speakers, or stretches of time, apart."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vtlib.schema import InputError


class Fold(NamedTuple):
    """Row numbers."""

    train: np.ndarray
    test: np.ndarray


def by_speaker(speakers: Sequence[object] | np.ndarray, count: int | None = None) -> list[Fold]:
    """Each speaker's rows are tested once, in one of `count` folds, or else on their own."""
    names, number = np.unique(np.asarray(speakers), return_inverse=True)
    count = min(count or len(names), len(names))
    if count < 2:
        raise InputError("A split by speaker needs at least two speakers and two folds.")
    sides = (number % count == fold for fold in range(count))
    return [Fold(np.flatnonzero(~tested), np.flatnonzero(tested)) for tested in sides]


def by_time(start: np.ndarray, end: np.ndarray, count: int, *, gap: float = 0.0) -> list[Fold]:
    """`count` contiguous blocks of rows that are in order of time, each tested once.

    A row that overlaps the tested block, or comes within `gap` of it, is not trained on.
    """
    start, end = np.asarray(start), np.asarray(end)
    folds = []
    for test in np.array_split(np.arange(len(start)), count):
        apart = (end <= start[test].min() - gap) | (start >= end[test].max() + gap)
        folds.append(Fold(np.setdiff1d(np.flatnonzero(apart), test), test))
    return folds
