"""Labelled tokens to classify, from recordings or from a user's manifest."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from vtlib.classification import linear
from vtlib.classification.features import describe
from vtlib.io import volumes
from vtlib.io.manifest import refuse
from vtlib.schema import InputError, make_tokens
from vtlib.segmentation import segment
from vtlib.study.collection import Study
from vtlib.study.recording import Recording


class Spoken(NamedTuple):
    """Tokens, with a row for each in all three fields."""

    tokens: pd.DataFrame
    """``speaker``, ``phone``, ``start`` and ``end``."""
    middles: list[xr.DataArray]
    """The ``(y, x)`` frame at each token's middle."""
    examples: linear.TokenFeatures
    """Their classes are not yet numbered: see `numbered`."""

    def rows(self, chosen: np.ndarray) -> "Spoken":
        table = self.tokens.iloc[chosen].reset_index(drop=True)
        return Spoken(table, [self.middles[row] for row in chosen], self.examples.rows(chosen))

    def numbered(self, phones: Sequence[str]) -> "Spoken":
        """The tokens of `phones`, with classes that count in that order."""
        classes = pd.Index(phones).get_indexer(self.tokens["phone"])
        whole = self._replace(examples=self.examples._replace(classes=classes))
        return whole.rows(np.flatnonzero(classes >= 0))


def measure(recording: xr.DataArray, tokens: pd.DataFrame, speaker: str) -> Spoken:
    """Segment a recording, and describe its `tokens`."""
    features = describe(segment(recording), recording)
    start, end = tokens["start"].to_numpy(), tokens["end"].to_numpy()
    middles = recording.sel(time=(start + end) / 2, method="nearest")
    table = tokens[["phone", "start", "end"]].assign(speaker=speaker).reset_index(drop=True)
    return Spoken(
        table, list(middles), linear.examples_of(features, start, end, np.zeros(len(table), int))
    )


def joined(parts: Sequence[Spoken]) -> Spoken:
    return Spoken(
        pd.concat([part.tokens for part in parts], ignore_index=True),
        [frame for part in parts for frame in part.middles],
        linear.joined([part.examples for part in parts]),
    )


def read_spoken(
    manifest: str | Path, *, phones: Collection[str] | None = None
) -> Iterator[tuple[xr.DataArray, pd.DataFrame, str]]:
    """Check a whole manifest, then yield the arguments of `measure` for each of its files."""
    study, entries = Study(manifest, required=["speaker"]), []
    for recording, (read, tokens) in zip(study, study.map(_entry), strict=True):
        tokens = tokens if phones is None else tokens[tokens["phone"].isin(phones)]
        entries.append((read, tokens.assign(speaker=recording.speaker), recording.speaker))
    said_by = pd.concat(tokens for _, tokens, _ in entries).groupby("phone")["speaker"].unique()
    problems = [f"no file has the phone {p}." for p in phones or () if p not in said_by]
    problems += [
        f"only {speakers[0]} says {phone}, so it cannot be tested on another speaker. "
        "Add a speaker, or leave that phone out."
        for phone, speakers in said_by.items()
        if len(speakers) < 2
    ]
    if len(said_by) < 2:
        problems.append("there must be at least two phones to tell apart.")
    refuse(manifest, problems)
    return ((read(), tokens, speaker) for read, tokens, speaker in entries if len(tokens))


def _entry(recording: Recording) -> tuple[Callable[[], xr.DataArray], pd.DataFrame]:
    """A way to read its frames, and its tokens."""
    row = recording.cells
    if (row["phone"] is None) == (row["labels"] is None):
        raise InputError("Give either the phone that the file shows, or its labels file.")
    if volumes.is_nifti(row["file"]) and row["phone"]:
        still = volumes.middle_slice(row["file"])
        if row["pixel_mm"] or row["preset"]:
            raise InputError("A volume has its own pixel size. Leave pixel_mm and preset empty.")
        return lambda: still, _unstressed(make_tokens([0], [0], phone=row["phone"]))
    if row["phone"] and not (row["fps"] or row["preset"]):
        # One phone is held throughout, so the rate does not matter.
        recording = replace(recording, options=replace(recording.options, fps=1))
    file = recording.open()
    last = (file.stack.count - 1) / file.attrs["fps"]
    if row["labels"] is None:
        tokens = make_tokens([0], [last], phone=row["phone"])
    else:
        tokens = recording.tokens()
        tokens = tokens[
            (tokens["phone"] != "") & ((tokens["start"] + tokens["end"]) / 2).between(0, last)
        ]
        if not len(tokens):
            raise InputError(f"{row['labels']} has no phones in the recording. Check phone_tier.")
    return recording.read, _unstressed(tokens)


def _unstressed(tokens: pd.DataFrame) -> pd.DataFrame:
    """ARPAbet marks stress with a digit, which makes no other phone."""
    return tokens.assign(phone=tokens["phone"].str.replace(r"^([A-Z]{2})[012]$", r"\1", regex=True))
