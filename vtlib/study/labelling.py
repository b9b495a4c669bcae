"""A recording's tokens: from a label file, or else from its sound."""

import logging
import re
from pathlib import Path

import numpy as np
import pandas as pd

from vtlib.io import frame_rate, spreadsheet
from vtlib.io.names import printable_name, stem_of
from vtlib.io.recording import RecordingFile
from vtlib.io.sound import read_sound, sound_seconds
from vtlib.io.spreadsheet import NoHeaderError
from vtlib.io.tokens import read_tokens, textgrid_rows
from vtlib.schema import InputError, make_tokens
from vtlib.study.options import Options

logger = logging.getLogger(__name__)

LABEL_SUFFIXES = (".TextGrid", ".trans", *spreadsheet.SUFFIXES)
SOUND_SUFFIXES = (".wav", ".flac")


def companion_files(video: Path | None, options: Options) -> tuple[list[Path], Path | None]:
    """The files that may hold its labels, best first, and the file of its sound."""
    table, sound = options.labels or options.paired_labels, options.audio or options.paired_audio
    labels = [Path(table)] if table else _beside(video, LABEL_SUFFIXES)
    sounds = [Path(sound)] if sound else _beside(video, SOUND_SUFFIXES)
    return labels, next(iter(sounds), None)


def find_tokens(
    file: RecordingFile | None, duration: float, options: Options
) -> tuple[pd.DataFrame, str]:
    """The tokens and their source: the given labels, else those beside it, else the sound."""
    audio_offset = options.audio_offset or 0.0
    if not np.isfinite(audio_offset):
        raise InputError(f"The audio offset must be a number of seconds, not {audio_offset}.")
    video = file.path if file else None
    label_files, sound_file = companion_files(video, options)
    if sound_file is not None and file is not None:
        _check_sound_length(file, sound_file, audio_offset)
    elif file is not None and file.stack.is_video:
        sound_file = video
    tiers = {"phone_tier": options.phone_tier, "word_tier": options.word_tier}
    for path in label_files:
        try:
            tokens = _later(read_tokens(path, **tiers), audio_offset)
        except NoHeaderError as error:
            if options.labels:
                raise
            if not _holds_only_numbers(path):
                raise InputError(f"{error} If it holds no labels, rename the file.") from error
            logger.warning("%s holds only numbers, so it is not taken for a label file.", path)
            continue
        if file is not None and file.rate_is_claimed:
            _check_labels_end(file, path, tokens, sound_file, audio_offset)
        if ((tokens["start"] + tokens["end"]) / 2).median() > duration + 1:
            raise InputError(
                f"Most labels of {path} come after the recording's end at {duration:.1f} s. "
                "Check that they are its own and in seconds, and check the frame rate."
            )
        return tokens, printable_name(path)
    if any(tiers.values()):
        raise InputError("A tier is named, but there is no label file. Give it with --labels.")
    if sound_file is None or (sound_file == video and sound_seconds(sound_file) is None):
        return make_tokens(), "none"
    from vtlib.articulation.bursts import tokens_in  # slow to import

    tokens = _later(tokens_in(read_sound(sound_file)), audio_offset)
    return tokens, f"the sound of {printable_name(sound_file)}"


def _holds_only_numbers(table: Path) -> bool:
    """Under its header. Such a table is another measurement of the recording, such as formants."""
    rows = table.read_bytes().partition(b"\n")[2].strip()
    return bool(rows) and not re.search(rb"[^-+\d\s.,;]", re.sub(rb"(?i)nan?|\de", b"", rows))


def _check_sound_length(file: RecordingFile, sound: Path, offset: float) -> None:
    if (seconds := sound_seconds(sound)) is None:
        raise InputError(f"{sound} holds no sound.")
    if abs(seconds + offset - file.duration) > frame_rate.slack(file.duration):
        if file.rate_is_claimed:
            raise file.rate_conflict(f"the sound of {sound.name} ends", seconds + offset)
        message = "The sound of %s ends at %.1f s and the frames at %.1f s. Check the frame rate."
        logger.warning(message, sound, seconds + offset, file.duration)


def _check_labels_end(
    file: RecordingFile, path: Path, tokens: pd.DataFrame, sound: Path | None, offset: float
) -> None:
    if (end := tokens["end"].max()) > file.duration + frame_rate.slack(file.duration):
        raise file.rate_conflict(f"the labels of {path.name} end", end)
    # A table may label only a part, but a TextGrid spans the whole sound that it was made for.
    confirmed = frame_rate.preset_of_size(file.stack.shape) or (sound and sound_seconds(sound))
    if path.suffix.lower() == ".textgrid" and not confirmed:
        end = textgrid_rows(path)["end"].max() + offset
        if end < file.duration - frame_rate.slack(file.duration):
            raise file.rate_conflict(f"the TextGrid {path.name} ends", end)


def _later(tokens: pd.DataFrame, seconds: float) -> pd.DataFrame:
    return tokens.assign(start=tokens["start"] + seconds, end=tokens["end"] + seconds)


def _beside(video: Path | None, suffixes: tuple[str, ...]) -> list[Path]:
    if video is None:
        return []
    folder = video.resolve().parent if video.is_dir() else video.parent
    endings = dict.fromkeys(
        e for suffix in suffixes for e in (suffix, suffix.lower(), suffix.upper())
    )
    return [path for ending in endings if (path := folder / (stem_of(video) + ending)).is_file()]
