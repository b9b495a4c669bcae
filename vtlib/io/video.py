"""Video files, through PyAV."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from vtlib.schema import InputError

MAX_JITTER = 0.35  # of a frame's duration; containers round their timestamps
_GIF_TRAILER = b";"


class VideoHeader(NamedTuple):
    shape: tuple[int, ...]
    fps: float | None
    rows: np.ndarray
    """For each stored frame, its number on an even clock. Dropped frames leave gaps."""

    @property
    def frames(self) -> int:
        return int(self.rows[-1]) + 1


def read_header(path: Path) -> VideoHeader:
    """Scan a video without decoding it. One that is cut off or unevenly timed is an error."""
    with _open_video(path) as stream:
        if stream.sample_aspect_ratio not in (None, 0, 1):
            raise InputError(
                f"{path} has pixels that are not square ({stream.sample_aspect_ratio}). "
                "Export it with square pixels."
            )
        stored, ticks = 0, []
        for packet in _packets(stream):
            if packet.is_corrupt:
                raise _cut_off(path, stored, _promised_frames(stream))
            stored += packet.size > 0
            if packet.size and not packet.is_discard:
                ticks.append(packet.dts if packet.pts is None else packet.pts)
        timed = len(ticks) > 1 and None not in ticks
        times = np.sort(np.array(ticks, float)) * float(stream.time_base or 1)
        rows = _rows(path, times) if timed else np.arange(len(ticks))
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
    return VideoHeader(next(_stored_frames(path)).shape, fps, rows)


def decode(path: Path, header: VideoHeader) -> Iterator[np.ndarray]:
    """Grey frames in order, at full depth. A dropped one is black, so the rest keep their times."""
    done = 0
    for row, frame in zip(header.rows, _stored_frames(path), strict=False):
        if frame.shape != header.shape:
            raise InputError(f"{path} changes its frame size at frame {row}. Split it there.")
        yield from itertools.repeat(np.zeros_like(frame), row - done)
        yield frame
        done = row + 1
    if done < header.frames:
        raise _cut_off(path, done, header.frames)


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


def _rows(path: Path, times: np.ndarray) -> np.ndarray:
    intervals = np.diff(times)
    steps = intervals / (np.quantile(intervals, 0.5, method="lower") or np.inf)
    whole = steps.round().astype(int)
    # The rounding of the usual interval adds up over a gap.
    uneven = (whole < 1) | (abs(steps - whole) > MAX_JITTER * whole)
    if uneven.any() or whole.sum() > 2 * len(times):
        raise InputError(
            f"{path} has no constant frame rate: see frame {np.argmax(uneven | (whole > 1))}. "
            "Export it again at the rate of the scan."
        )
    whole = (intervals / intervals[whole == 1].mean()).round().astype(int).clip(1)
    return np.concatenate([[0], whole.cumsum()])


def _cut_off(path: Path, found: int, promised: int | None) -> InputError:
    of = f" of the {promised} that its header promises" if promised and promised > found else ""
    return InputError(f"{path} is cut off after {found} frames{of}. Copy or export it again.")
