"""One speaker reading the Rainbow passage, with audio and aligned words and phones."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd
import xarray as xr

from vtlib.corpora.store import checked_file
from vtlib.io import read_recording
from vtlib.io.tokens import textgrid_rows

NAME = "rainbow"


class Passage(NamedTuple):
    """`words` and `phones` have the columns start and end (s) and label; pauses are left out.

    Phones are ARPAbet. A vowel's stress digit is in the column stress.
    """

    recording: xr.DataArray
    words: pd.DataFrame
    phones: pd.DataFrame


def video_path() -> Path:
    return checked_file(NAME, "example/rainbow.mp4")


def audio_path() -> Path:
    return checked_file(NAME, "example/rainbow.wav")


def labels_path() -> Path:
    return checked_file(NAME, "example/rainbow.TextGrid")


def load() -> Passage:
    """The whole passage. Its pixel size is not stated, and is presumed to be that of `vcv`."""
    rows = textgrid_rows(labels_path()).query("label != ''")
    words, phones = (
        tier.drop(columns="tier").reset_index(drop=True)
        for _, tier in rows.groupby("tier", sort=False)
    )
    phones[["label", "stress"]] = phones["label"].str.extract(r"([A-Z]+)(\d)?")
    phones["stress"] = phones["stress"].astype("Int8")
    return Passage(read_recording(video_path(), preset="usc-84"), words, phones)
