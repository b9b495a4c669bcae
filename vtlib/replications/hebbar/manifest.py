"""A user's labelled clips: videos with Bresch-Narayanan tracks, listed in a manifest."""

from pathlib import Path

from vtlib.io.manifest import refuse
from vtlib.io.tracks import read_track
from vtlib.replications.hebbar.labels import LabelledClip, from_contours
from vtlib.schema import CONTOURS
from vtlib.study.collection import Study
from vtlib.study.recording import Recording


def read_clips(manifest: str | Path) -> list[LabelledClip]:
    clips, problems = Study(manifest, required=["speaker", "track"]).map(_clip_of), []
    if len({(clip.labels.shape[1:], round(clip.recording.fps)) for clip in clips}) > 1:
        problems.append("its videos differ in size or frame rate, and one network takes them all.")
    if len({clip.speaker for clip in clips}) < 2:
        problems.append("it has one speaker, and the networks are tested on another.")
    refuse(manifest, problems)
    return clips


def _clip_of(recording: Recording) -> LabelledClip:
    frames = recording.read()
    labels = from_contours(read_track(recording.cells["track"], like=frames), frames)
    return LabelledClip(frames, labels, CONTOURS, recording.speaker)
