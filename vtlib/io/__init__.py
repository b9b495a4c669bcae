"""Files: recordings, sound, tracings and labels in, results out."""

from vtlib.io.recording import RecordingFile, open_recording, read_recording
from vtlib.io.sound import read_sound
from vtlib.io.tokens import read_tokens
from vtlib.io.tracing import read_labels, write_labels
from vtlib.io.video import write_video

__all__ = [
    "RecordingFile",
    "open_recording",
    "read_labels",
    "read_recording",
    "read_sound",
    "read_tokens",
    "write_labels",
    "write_video",
]
