"""A recording's tokens: where they come from, and how its result holds them."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from vtlib.io.names import printable_name, stem_of
from vtlib.io.sound import read_sound, sound_in
from vtlib.io.tokens import read_tokens
from vtlib.io.video import SUFFIXES as VIDEO_SUFFIXES
from vtlib.schema import InputError, make_tokens

logger = logging.getLogger(__name__)

TOKEN_VARIABLES = ("token_start", "token_end", "token_phone", "token_word")
LABEL_SUFFIXES = (".TextGrid", ".textgrid", ".trans", ".csv")
SOUND_SUFFIXES = (".wav", ".WAV", ".flac")


def find_tokens(
    video: Path | None,
    labels: str | Path | None,
    duration: float,
    phone_tier: str | None,
    word_tier: str | None,
    audio: str | Path | None = None,
    audio_offset: float = 0.0,
) -> tuple[pd.DataFrame, str]:
    """The tokens and their source: `labels`, else a label file beside the video, else the sound."""
    if not np.isfinite(audio_offset):
        raise InputError(f"The audio offset must be a number of seconds, not {audio_offset}.")
    insisted = (labels, phone_tier, word_tier) != (None, None, None)
    path = Path(labels) if labels is not None else _beside(video, LABEL_SUFFIXES)
    if path is None and insisted:
        raise InputError("A tier is named, but there is no label file. Give it with --labels.")
    if path is not None:
        try:
            tokens = read_tokens(path, phone_tier=phone_tier, word_tier=word_tier)
            if ((tokens["start"] + tokens["end"]) / 2).median() + audio_offset > duration + 1:
                raise InputError(
                    f"Most labels of {path} come after the recording's end at {duration:.1f} s. "
                    "Check that they are its own and in seconds, and check the frame rate."
                )
            return _later(tokens, audio_offset), printable_name(path)
        except InputError as error:
            # Nobody said that this file holds labels, so it must not stop the measurements.
            if insisted:
                raise
            logger.warning("Going on without labels. %s", error)
    sound: xr.DataArray | None
    if audio is not None:
        path = Path(audio).expanduser()
        sound = read_sound(path)
    else:
        embedded = (
            video if video and video.is_file() and video.suffix.lower() in VIDEO_SUFFIXES else None
        )
        path = _beside(video, SOUND_SUFFIXES) or embedded
        sound = _sound_if_any(path)
    if path is None or sound is None:
        return make_tokens(), "none"
    from vtlib.articulation.bursts import tokens_in  # slow to import

    if abs((heard := float(sound["time"][-1]) + audio_offset) - duration) > 1 + 0.02 * duration:
        message = "The sound of %s lasts %.1f s and the frames %.1f s. Check the frame rate."
        logger.warning(message, path, heard, duration)
    return _later(tokens_in(sound), audio_offset), f"the sound of {printable_name(path)}"


def token_variables(tokens: pd.DataFrame) -> xr.Dataset:
    if not len(tokens):
        return xr.Dataset()
    times = {
        f"token_{c}": ("token", tokens[c].to_numpy(), {"units": "s"}) for c in ("start", "end")
    }
    labels = {f"token_{c}": ("token", tokens[c].to_numpy(object)) for c in ("phone", "word")}
    return xr.Dataset({**times, **labels})


def tokens_of(result: xr.Dataset) -> pd.DataFrame:
    """The tokens in a result of `vtlib.analyse`."""
    if "token_start" not in result:
        return make_tokens()
    start, end, phone, word = (result[name].values for name in TOKEN_VARIABLES)
    return make_tokens(start, end, phone=phone, word=word)


def _later(tokens: pd.DataFrame, seconds: float) -> pd.DataFrame:
    return tokens.assign(start=tokens["start"] + seconds, end=tokens["end"] + seconds)


def _sound_if_any(path: Path | None) -> xr.DataArray | None:
    try:
        return None if path is None else sound_in(path)
    except InputError as error:
        logger.warning("Going on without tokens. %s", error)
        return None


def _beside(video: Path | None, suffixes: tuple[str, ...]) -> Path | None:
    if video is None:
        return None
    folder = video.resolve().parent if video.is_dir() else video.parent
    paths = (folder / (stem_of(video) + suffix) for suffix in suffixes)
    return next((path for path in paths if path.is_file()), None)
