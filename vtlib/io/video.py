"""Video files, through PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from vtlib.schema import InputError


class VideoHeader(NamedTuple):
    shape: tuple[int, int]
    fps: float | None
    frames: int | None


def read_header(path: Path) -> VideoHeader:
    with _open_video(path) as stream:
        if stream.sample_aspect_ratio not in (None, 0, 1):
            raise InputError(
                f"{path} has pixels that are not square ({stream.sample_aspect_ratio}). "
                "Export it with square pixels."
            )
        fps = float(stream.average_rate) if stream.average_rate else None
        return VideoHeader((stream.height, stream.width), fps, _promised_frames(stream))


def decode(path: Path) -> Iterator[np.ndarray]:
    """Grey frames in order, at full depth. A file that ends early is an error."""
    with _open_video(path) as stream:
        promised, found = _promised_frames(stream), 0
        # Frames are tiny: threads, or a new converter for each, cost more than the work.
        stream.thread_count = 1
        converter = VideoReformatter()
        for packet in stream.container.demux(stream):  # type: ignore[attr-defined]
            if packet.is_corrupt:
                raise InputError(_cut_off(path, found, promised))
            found += packet.size > 0
            for frame in stream.decode(packet):
                grey = "gray16le" if frame.format.components[0].bits > 8 else "gray"
                yield converter.reformat(frame, format=grey, threads=1).to_ndarray()
        if found < (promised or 1):
            raise InputError(_cut_off(path, found, promised))


def write_video(path: str | Path, frames: np.ndarray, *, fps: float) -> None:
    """Write 8- or 16-bit grey ``(time, y, x)`` frames losslessly (FFV1; use .avi or .mkv)."""
    grey = "gray16le" if frames.dtype == np.uint16 else "gray"
    with av.open(f"file:{path}", "w") as container:
        stream = container.add_stream("ffv1", rate=Fraction(fps).limit_denominator(1001))
        stream.height, stream.width = frames.shape[1:]
        stream.pix_fmt = grey
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format=grey)))
        container.mux(stream.encode())


@contextmanager
def _open_video(path: Path) -> Iterator[av.VideoStream]:
    if not path.is_file():
        raise InputError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
    try:
        # The prefix keeps FFmpeg from reading a name such as "visit:1.avi" as an address.
        with av.open(f"file:{path}", metadata_errors="ignore") as container:
            if not container.streams.video:
                raise InputError(f"{path} holds no video.")
            yield container.streams.video[0]
    except av.FFmpegError as error:
        raise InputError(
            f"{path} is cut off, damaged or not a video ({error.strerror}). "
            "Copy or export it again."
        ) from error


def _promised_frames(stream: av.VideoStream) -> int | None:
    if stream.frames:
        return stream.frames
    # Matroska counts no frames, but tags each stream with its duration.
    if "DURATION" in stream.metadata and stream.average_rate:
        hours, minutes, seconds = map(float, stream.metadata["DURATION"].split(":"))
        duration = 3600 * hours + 60 * minutes + seconds
        start = float((stream.start_time or 0) * (stream.time_base or 0))
        return round((duration - start) * stream.average_rate)
    return None


def _cut_off(path: Path, found: int, promised: int | None) -> str:
    of = f" of the {promised} that its header promises" if promised else ""
    return f"{path} is cut off: it holds {found} whole frames{of}. Copy or export it again."
