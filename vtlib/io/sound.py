"""Sound, from its own file or from inside a video."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
import xarray as xr
from av.container import InputContainer

from vtlib.io.channels import speech_of
from vtlib.io.video import first_frame_seconds
from vtlib.schema import InputError, make_sound

LEAST_GAP_SECONDS = 0.002  # containers round their timestamps to milliseconds
MAX_OVERLAP_SECONDS = 1.0  # further back, the clock has restarted, as where files were joined
MAX_GAPS_SECONDS = 3600


def read_sound(path: str | Path, *, channel: int | None = None) -> xr.DataArray:
    """Read the speech in a file as one channel, at the file's own sample rate, ``rate_hz``.

    In a video, time counts from the first frame. Where packets are missing the sound is silent, and
    the attribute ``gaps`` lists those stretches in seconds.

    Parameters
    ----------
    path
        A sound file, or a video.
    channel
        The channel to read, counted from 1 through all of the file's audio streams. By default
        it is the one that holds the speech.

    Examples
    --------
    >>> vtlib.io.read_sound("word.wav").rate_hz
    16000
    """
    sound = sound_in(Path(path).expanduser(), channel)
    if sound is None:
        raise InputError(f"{path} holds no sound.")
    return sound


def sound_in(path: Path, channel: int | None = None) -> xr.DataArray | None:
    """Like `read_sound`, with None for a file that has no sound."""
    with _open_sound(path) as container:
        streams = [stream.index for stream in container.streams.audio if stream.codec_context]
        origin = _origin(path, container) if streams else None
    channels = [each for stream in streams for each in _channels(path, stream, origin)]
    if not channels:
        return None
    if channel is None:
        return speech_of(path, channels)
    if not 1 <= channel <= len(channels):
        raise InputError(f"{path} has the channels 1 to {len(channels)}, and no channel {channel}.")
    return channels[channel - 1]


def sound_seconds(path: Path) -> float | None:
    """When a file's sound ends, on the clock of `read_sound`. Nothing is decoded."""
    with _open_sound(path) as container:
        if not (streams := container.streams.audio):
            return None
        ends = [
            (packet.pts + (packet.duration or 0)) * packet.time_base
            for packet in container.demux(streams)
            if packet.pts is not None and packet.time_base
        ]
        if (origin := _origin(path, container)) is None:
            origin = float((streams[0].start_time or 0) * (streams[0].time_base or 0))
    return float(max(ends)) - origin if ends else None


def at_rate(sound: xr.DataArray, rate_hz: int) -> np.ndarray:
    """The samples of `sound` at another rate."""
    samples = np.ascontiguousarray(sound.values[None], np.float32)
    frame = av.AudioFrame.from_ndarray(samples, "flt", "mono")
    frame.rate = round(sound.attrs["rate_hz"])
    return np.concatenate(list(_converted(iter([frame]), frame.layout, rate_hz)))


@contextmanager
def _open_sound(path: Path) -> Iterator[InputContainer]:
    try:
        with av.open(f"file:{path}", metadata_errors="ignore") as container:
            yield container
    except av.FFmpegError as error:
        raise InputError(f"The sound of {path} cannot be read ({error.strerror}).") from error


def _origin(path: Path, container: InputContainer) -> float | None:
    """The time of the first frame. A sound file has none, though it may have a cover picture."""
    is_cover = av.stream.Disposition.attached_pic
    has_frames = any(not stream.disposition & is_cover for stream in container.streams.video)
    return first_frame_seconds(path) if has_frames else None


def _channels(path: Path, stream: int, origin: float | None) -> list[xr.DataArray]:
    """Every channel of a stream, with each packet at its own time."""
    stamps: list[float] = []
    durations: list[float] = []

    def timed(frames: Iterator[av.AudioFrame]) -> Iterator[av.AudioFrame]:
        for frame in frames:
            stamps.append(np.nan if frame.time is None else frame.time)
            durations.append(frame.samples / frame.rate)
            yield frame

    with _open_sound(path) as container:
        frames = timed(container.decode(container.streams[stream]))  # type: ignore[arg-type]
        if (first := next(frames, None)) is None:
            return []
        parts = list(_converted(itertools.chain([first], frames), first.layout, first.rate))
    samples = np.concatenate(parts).reshape(-1, first.layout.nb_channels)
    del parts
    heard = np.cumsum([0, *durations[:-1]])
    start, jumps = _jumps(heard, np.array(stamps))
    if sum(seconds for _, seconds in jumps) > MAX_GAPS_SECONDS:
        raise InputError(f"The sound of {path} has over an hour of gaps. Export it again.")
    start = 0.0 if origin is None else start - origin
    samples, gaps = _in_place(samples, jumps, first.rate)
    attrs = {"gaps": start + np.array(gaps)} if gaps else {}
    return [
        make_sound(np.ascontiguousarray(one), rate_hz=first.rate, start=start).assign_attrs(attrs)
        for one in samples.T
    ]


def _converted(
    frames: Iterator[av.AudioFrame], layout: av.AudioLayout, rate_hz: int
) -> Iterator[np.ndarray]:
    """Floating-point samples, with the channels interleaved."""
    # A stream may change its format on the way, but a resampler takes only one.
    for _, alike in itertools.groupby(frames, lambda f: (f.rate, f.layout.name, f.format.name)):
        resampler = av.AudioResampler("flt", layout, rate_hz)
        for frame in itertools.chain(alike, [None]):
            yield from (part.to_ndarray()[0] for part in resampler.resample(frame))


def _jumps(heard: np.ndarray, stamps: np.ndarray) -> tuple[float, list[tuple[float, float]]]:
    """The time of the first sample, and where and how far the stamps jump ahead of the samples.

    `heard` is how many seconds of samples come before each stamp.
    """
    is_stamped = ~np.isnan(stamps)
    heard, leads = heard[is_stamped], (stamps - heard)[is_stamped]
    if len(leads) < 2:
        return float(leads.sum()), []
    # Stamps that jitter back and forth must not chop up the sound. A real jump lasts.
    least = max(LEAST_GAP_SECONDS, -4 * np.quantile(np.diff(leads), 0.25, method="higher"))
    leads = np.median(np.lib.stride_tricks.sliding_window_view(np.pad(leads, 2, "edge"), 5), axis=1)
    jumps, lead = [], leads[0]
    for at, new in zip(heard.tolist(), leads.tolist(), strict=True):
        if abs(new - lead) > least:
            if new - lead > -MAX_OVERLAP_SECONDS:
                jumps.append((at, new - lead))
            lead = new
    return float(leads[0]), jumps


def _in_place(
    samples: np.ndarray, jumps: list[tuple[float, float]], rate_hz: int
) -> tuple[np.ndarray, list[tuple[float, float]]]:
    """The samples with silence in each gap, and the gaps. Of an overlap, the later part is kept."""
    if not jumps:
        return samples, []
    at, seconds = np.array([(0, 0), *jumps]).T
    cuts, starts = (np.round(rate_hz * x).astype(int) for x in (at, at + seconds.cumsum()))
    pieces, starts = np.split(samples, cuts[1:]), starts.clip(0)
    ends = starts + [len(piece) for piece in pieces]
    placed = np.zeros((ends.max(), samples.shape[1]), samples.dtype)
    for piece, start, end in zip(pieces, starts, ends, strict=True):
        placed[start:end] = piece
    between = zip(ends[:-1] / rate_hz, starts[1:] / rate_hz, strict=True)
    return placed, [(end, start) for end, start in between if end < start]
