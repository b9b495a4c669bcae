"""One speaker of the USC 75-speaker corpus saying 18 vowel-consonant-vowel tokens."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from vtlib.corpora.store import checked_file
from vtlib.io import read_recording

NAME = "vcv"
CONSONANTS = ("p", "t", "k", "b", "d", "g")
VOWELS = {"A": "a", "O": "u", "E": "i"}  # the file's letters, and the vowels that the frames show
CLOSURE_LEAD_S = 0.13  # the closure comes this long before the middle of the gap between vowels


class Tokens(NamedTuple):
    """`tokens` has a row per token: vowel, consonant and rough times (s; allow 0.15 s).

    The times are start, first_vowel_end, closure, second_vowel_start and end.
    """

    recording: xr.DataArray
    tokens: pd.DataFrame


def video_path() -> Path:
    """The video, which also holds the audio."""
    return checked_file(NAME, "sub001/2drt/video/sub001_2drt_01_vcv1_r1_video.mp4")


def load() -> Tokens:
    file = checked_file(NAME, "data/sub001/timestamps/sub001_2drt_01_vcv1_r1_recon.csv")
    vowels = pd.read_csv(file, sep=";", header=0, names=["letter", "number", "start", "end"])
    first, second = (vowels[k::2].reset_index(drop=True) for k in (0, 1))
    tokens = pd.DataFrame(
        {
            "vowel": first["letter"].map(VOWELS),
            "consonant": np.repeat(CONSONANTS, len(VOWELS)),
            "start": first["start"],
            "first_vowel_end": first["end"],
            "closure": (first["end"] + second["start"]) / 2 - CLOSURE_LEAD_S,
            "second_vowel_start": second["start"],
            "end": second["end"],
        }
    )
    return Tokens(read_recording(video_path(), preset="usc-84"), tokens)
