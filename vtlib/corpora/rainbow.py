"""One speaker reading the Rainbow passage, with audio and aligned words and phones."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd
import parselmouth
import xarray as xr
from parselmouth.praat import call

from vtlib.corpora.store import checked_file
from vtlib.io import read_recording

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


def load() -> Passage:
    """The whole passage. Its pixel size is not stated, and is presumed to be that of `vcv`."""
    grid = parselmouth.read(str(checked_file(NAME, "example/rainbow.TextGrid")))
    words, phones = _intervals(grid, tier=1), _intervals(grid, tier=2)
    phones[["label", "stress"]] = phones["label"].str.extract(r"([A-Z]+)(\d)?")
    phones["stress"] = phones["stress"].astype("Int8")
    return Passage(read_recording(video_path(), preset="usc-84"), words, phones)


def _intervals(grid: parselmouth.Data, *, tier: int) -> pd.DataFrame:
    columns = {"start": "start time", "end": "end time", "label": "label"}
    table = pd.DataFrame(
        {name: call(grid, f"Get {what} of interval", tier, i + 1) for name, what in columns.items()}
        for i in range(call(grid, "Get number of intervals", tier))
    )
    return table[table["label"] != ""].reset_index(drop=True)
