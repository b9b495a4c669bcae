"""Video files, through PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from vtlib.io.stack import Stack, check_size, rows_of, with_gaps
from vtlib.schema import InputError

SUFFIXES = (".avi", ".mp4", ".m4v", ".mov", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".gif")
_GIF_TRAILER = b";"


def open_video(path: Path) -> Stack:
    """Scan a video without decoding it. One that is cut off or unevenly timed is an error."""
    with _open_video(path) as stream:
        check_size(path, stream.frames or 1, (stream.height, stream.width))
        is_square = stream.sample_aspect_ratio in (None, 0, 1)
        stored, ticks = 0, []
        for packet in _packets(stream):
            if packet.is_corrupt:
                raise _cut_off(path, stored, _promised_frames(stream))
            stored += packet.size > 0
            if packet.size and not packet.is_discard:
                ticks.append(packet.dts if packet.pts is None else packet.pts)
        timed = len(ticks) > 1 and None not in ticks
        times = np.sort(np.array(ticks, float)) * float(stream.time_base or 1)
        rows = rows_of(path, times) if timed else np.arange(len(ticks))
        is_gif = stream.codec_context.name == "gif"
        if (
            not len(rows)
            or max(stored, rows[-1] + 1) < (_promised_frames(stream) or 0)
            or (is_gif and not path.read_bytes().endswith(_GIF_TRAILER))
        ):
            raise _cut_off(path, stored, _promised_frames(stream))
        # A GIF times its frames in hundredths of a second, which is too coarse to trust.
        fps = None if is_gif or not stream.average_rate else float(stream.average_rate)
        if fps and rows[-1] >= len(rows):
            fps = float(rows[-1] / (times[-1] - times[0]))  # an average counts the gaps
    shape = next(_stored_frames(path)).shape
    return Stack(
        int(rows[-1]) + 1, shape, lambda: _decode(path, shape, rows), [path], None, fps, is_square
    )


def _decode(path: Path, shape: tuple[int, ...], rows: np.ndarray) -> Iterator[np.ndarray]:
    """Grey frames in order, at full depth."""
    done = 0
    for frame in with_gaps(_stored_frames(path), rows):
        if frame.shape != shape:
            raise InputError(f"{path} changes its frame size at frame {done}. Split it there.")
        yield frame
        done += 1
    if done <= rows[-1]:
        raise _cut_off(path, done, int(rows[-1]) + 1)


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


def _packets(stream: av.VideoStream) -> Iterator[av.Packet]:
    return stream.container.demux(stream)  # type: ignore[attr-defined]


def _stored_frames(path: Path) -> Iterator[np.ndarray]:
    with _open_video(path) as stream:
        # Frames are tiny: threads, or a new converter for each, cost more than the work.
        stream.thread_count = 1
        converter, count = VideoReformatter(), 0
        for packet in _packets(stream):
            for frame in stream.decode(packet):
                if frame.is_corrupt:
                    raise InputError(f"{path} is damaged at frame {count}. Export it again.")
                grey = "gray16le" if frame.format.components[0].bits > 8 else "gray"
                pixels = converter.reformat(frame, format=grey, threads=1).to_ndarray()
                yield np.rot90(pixels, round(frame.rotation / 90))  # as a player shows it
                count += 1
    if not count:
        raise _cut_off(path, 0, None)


def _cut_off(path: Path, found: int, promised: int | None) -> InputError:
    of = f" of the {promised} that its header promises" if promised and promised > found else ""
    return InputError(f"{path} is cut off after {found} frames{of}. Copy or export it again.")
