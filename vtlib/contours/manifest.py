"""A user's labelled clips: videos with Bresch-Narayanan tracks, listed in a manifest."""

from pathlib import Path

from vtlib.contours.labels import Clip, from_contours
from vtlib.io import read_recording
from vtlib.io.manifest import acquisition_of, read_manifest, refuse
from vtlib.io.tracks import read_track
from vtlib.phantom.anatomy import CONTOURS
from vtlib.schema import InputError


def read_clips(manifest: str | Path) -> list[Clip]:
    clips, problems = [], []
    for row in read_manifest(manifest, required=["file", "speaker", "track"]):
        try:
            recording = read_recording(row["file"], **acquisition_of(row))
            labels = from_contours(read_track(row["track"], like=recording), recording)
            clips.append(Clip(recording, labels, CONTOURS, row["speaker"]))
        except InputError as error:
            problems.append(f"line {row['line']}: {error}")
    if len({(clip.labels.shape[1:], round(clip.recording.fps)) for clip in clips}) > 1:
        problems.append("its videos differ in size or frame rate, and one network takes them all.")
    if not problems and len({clip.speaker for clip in clips}) < 2:
        problems.append("it has one speaker, and the networks are tested on another.")
    refuse(manifest, problems)
    return clips
