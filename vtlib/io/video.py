"""Video files, through PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from vtlib.io import interlacing
from vtlib.io.stack import Stack, check_size, with_gaps
from vtlib.io.timestamps import Clock, clock_of
from vtlib.schema import InputError

SUFFIXES = (
    *(".avi", ".mp4", ".m4v", ".mov", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".gif"),
    *(".ts", ".mts", ".m2ts", ".flv", ".3gp", ".asf", ".vob", ".mxf"),
)
MAX_AVI_DELAY_SECONDS = 0.15
FRAMES_SEARCHED = {True: 300, False: 24}  # for interlacing, by whether the file declares it
_GIF_TRAILER = b";"
_NO_TIMESTAMPS = 0x80  # among the flags of a format
_BOTTOM_FIRST = (3, 5)  # FFmpeg's field orders BB and BT


def open_video(path: Path) -> Stack:
    """Scan a video, decoding only its start. One that is cut off or unevenly timed is an error."""
    with _open_video(path) as stream:
        check_size(path, stream.frames or 1, (stream.height, stream.width))
        is_square = stream.sample_aspect_ratio in (None, 0, 1)
        clock = _clock(path, stream)
    with _open_video(path) as stream:
        decoded = _decoded(path, stream)
        first = next(decoded)
        matrix, declared = _display_matrix(first), first.interlaced_frame
        start = _grey(chain([first], islice(decoded, FRAMES_SEARCHED[declared])))
        pixels = next(start)
        top_first = stream.codec_context.field_order not in _BOTTOM_FIRST
        scan = interlacing.scan_of(chain([pixels], start), declared=declared, top_first=top_first)
    field_rate = 2 * clock.fps if scan.is_interlaced and clock.fps else None
    clock = _with_scan(clock, scan)
    shape, count = _as_shown(pixels, matrix).shape, int(clock.rows[-1]) + 1

    def frames() -> Iterator[np.ndarray]:
        done = 0
        with _open_video(path) as stream:
            stored = _grey(_decoded(path, stream))
            if scan.is_interlaced:
                stored = interlacing.fields_of(stored, top_first=scan.top_first)
            for frame in with_gaps(stored, clock.rows):
                if frame.shape != pixels.shape:
                    raise InputError(
                        f"{path} changes its frame size at frame {done}. Split it there."
                    )
                yield _as_shown(frame, matrix)
                done += 1
        if done < count:
            raise _cut_off(path, done, count)

    stack = Stack(count, shape, frames, [path], None, clock.fps, is_square, clock.why_no_fps)
    return stack._replace(is_video=True, field_rate=field_rate)


def first_frame_seconds(path: Path) -> float:
    """When the first frame is shown, on the clock that the file's streams share."""
    with _open_video(path) as stream:
        if _is_avi(stream):
            # AVI has no start times, so its first few frames have to show the delay.
            ticks = [packet.dts for packet in islice(_packets(stream), 32)]
            return float(next(iter(_avi_ticks(stream, ticks)), 0) * (stream.time_base or 0))
        return float((stream.start_time or 0) * (stream.time_base or 0))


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


def _clock(path: Path, stream: av.VideoStream) -> Clock:
    """Read the timestamps, and check that the file holds all the frames that it promises."""
    stored, ticks, end, is_avi = 0, [], 0, _is_avi(stream)
    for packet in _packets(stream):
        if packet.is_corrupt:
            raise _cut_off(path, stored, stream.frames)
        stored += 1
        if not packet.is_discard:
            # AVI stores only the order of decoding. Its other times are FFmpeg's guesses.
            ticks.append(packet.dts if is_avi or packet.pts is None else packet.pts)
            end = max(end, (ticks[-1] or 0) + (packet.duration or 0))
    codec = stream.codec_context
    if not ticks or (codec.name == "gif" and not path.read_bytes().endswith(_GIF_TRAILER)):
        raise _cut_off(path, stored, stream.frames)
    if None in ticks or stream.container.format.flags & _NO_TIMESTAMPS:
        # FFmpeg assumes 25 frames/s for a bare stream, unless its codec states a rate.
        return Clock(np.arange(len(ticks)), float(codec.framerate) if codec.framerate else None)
    tick = float(stream.time_base or 1)
    stamps = np.sort(np.array(ticks, float))
    step = float(np.median(np.diff(stamps))) if len(stamps) > 1 else end - stamps[0]
    # AVI counts ticks of its clock, including those of dropped frames.
    if (stamps[-1] + max(step, 1) if is_avi else stored) < stream.frames:
        raise _cut_off(path, stored, stream.frames)
    # Matroska counts no frames, but tags each stream with its duration.
    if "DURATION" in stream.metadata and len(stamps) > 1:
        hours, minutes, seconds = map(float, stream.metadata["DURATION"].split(":"))
        if (3600 * hours + 60 * minutes + seconds) / tick > max(end, stamps[-1] + step) + step / 2:
            raise _cut_off(path, stored, None)
    if stream.container.format.name == "mpeg" and codec.framerate:
        # Small frames of an .mpg file share one stamp, and FFmpeg's guesses for the rest are poor.
        fps = float(codec.framerate)
        if round(np.ptp(stamps) * tick * fps) + 1 == len(stamps):
            return Clock(np.arange(len(stamps)), fps)
    rates = stream.average_rate, codec.framerate, stream.base_rate
    times = tick * (_avi_ticks(stream, ticks) if is_avi else stamps)
    clock = clock_of(path, times, [float(rate) for rate in rates if rate])
    # A GIF times its frames in hundredths of a second, which is too coarse to trust.
    return clock._replace(fps=None) if codec.name == "gif" else clock


def _is_avi(stream: av.VideoStream) -> bool:
    return stream.container.format.name == "avi"


def _avi_ticks(stream: av.VideoStream, stored_at: list[int | None]) -> np.ndarray:
    """When an AVI's frames are shown, from the places at which they are stored."""
    ticks = np.array(stored_at, float)
    if len(ticks) < 4:
        return ticks
    step = np.median(np.diff(ticks))
    # With B-frames, the decoder shows each frame this many frames after it has read it.
    depth = stream.codec_context.reorder_depth
    sounds = [sound.codec_context for sound in stream.container.streams.audio]
    is_compressed = any(sound and not sound.name.startswith("pcm") for sound in sounds)
    # FFmpeg stores the first frame at 0, and then waits for the delay of its encoders.
    wait = (ticks[1] - ticks[0] - step) * float(stream.time_base or 1)
    if (depth or is_compressed) and wait <= MAX_AVI_DELAY_SECONDS:
        ticks[0] = ticks[1] - step
    later = ticks[-1] + step * np.arange(1, depth + 1)
    return np.concatenate([ticks, later])[depth:] - depth * step


def _with_scan(clock: Clock, scan: interlacing.Scan) -> Clock:
    """Interlaced video has a row for each field. In doubt, the user has to give the rate."""
    rows, fps = clock.rows, clock.fps
    if scan.is_interlaced:
        rows, fps = (2 * rows[:, None] + [0, 1]).ravel(), fps and 2 * fps
        why = "The video seems to be interlaced, so each of its fields is read as a frame."
    elif scan.is_certain:
        return clock
    else:
        why = "The video is marked as interlaced, but its two fields seem to show the same moment."
    if fps and scan.is_certain:
        return Clock(rows, fps)
    return Clock(rows, None, why + (f" That makes {fps:g} frames/s." if fps else ""))


def _packets(stream: av.VideoStream) -> Iterator[av.Packet]:
    """Those that hold a frame. Xvid pads its delay with packets of one byte."""
    least = 2 if stream.codec_context.name == "mpeg4" else 1
    packets = stream.container.demux(stream)  # type: ignore[attr-defined]
    return (packet for packet in packets if packet.size >= least)


def _decoded(path: Path, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
    stream.thread_count = 1  # frames are tiny, so threads cost more than the work
    count = 0
    for packet in chain(_packets(stream), [None]):
        for frame in stream.decode(packet):
            if frame.is_corrupt:
                raise InputError(f"{path} is damaged at frame {count}. Export it again.")
            yield frame
            count += 1
    if not count:
        raise _cut_off(path, 0, None)


def _grey(frames: Iterator[av.VideoFrame]) -> Iterator[np.ndarray]:
    """At full depth."""
    converter = VideoReformatter()  # a new one for each frame would cost more than the work
    for frame in frames:
        grey = "gray16le" if frame.format.components[0].bits > 8 else "gray"
        yield converter.reformat(frame, format=grey, threads=1).to_ndarray()


def _display_matrix(frame: av.VideoFrame) -> np.ndarray | None:
    """A player shows the pixel (x, y) at ``(x, y) @ matrix`` (ISO 14496-12, the track header)."""
    data = frame.side_data.get("DISPLAYMATRIX")
    if data is None:
        return None
    matrix = np.frombuffer(bytes(data), np.int32).reshape(3, 3)[:2, :2].astype(float)
    if not np.linalg.det(matrix):
        return None
    # FFmpeg reports a stretch as the shape of the pixels.
    return matrix / np.linalg.norm(matrix, axis=1, keepdims=True)


def _as_shown(pixels: np.ndarray, matrix: np.ndarray | None) -> np.ndarray:
    if matrix is None:
        return pixels
    if abs(matrix[0, 1]) > abs(matrix[0, 0]):
        pixels, matrix = pixels.T, matrix[::-1]
    if abs(matrix[0, 1]) < 0.01:
        return pixels[:: int(np.sign(matrix[1, 1])), :: int(np.sign(matrix[0, 0]))]
    from scipy.ndimage import affine_transform  # slow to import

    to_stored, centre = np.linalg.inv(matrix).T[::-1, ::-1], (np.array(pixels.shape) - 1) / 2
    return affine_transform(pixels, to_stored, centre - to_stored @ centre, order=1)


def _cut_off(path: Path, found: int, promised: int | None) -> InputError:
    of = f" of the {promised} that its header promises" if promised and promised > found else ""
    return InputError(f"{path} is cut off after {found} frames{of}. Copy or export it again.")
