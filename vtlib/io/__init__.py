"""Files: recordings and tracings in, results out."""

from vtlib.io.recording import RecordingFile, open_recording, read_recording
from vtlib.io.tracing import read_labels, write_labels
from vtlib.io.video import write_video

__all__ = [
    "RecordingFile",
    "open_recording",
    "read_labels",
    "read_recording",
    "write_labels",
    "write_video",
]
