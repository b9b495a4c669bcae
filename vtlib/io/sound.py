"""Sound, from its own file or from inside a video."""

import itertools
from pathlib import Path

import av
import numpy as np
import xarray as xr

from vtlib.schema import InputError, make_sound

RATE_HZ = 16_000


def read_sound(path: str | Path) -> xr.DataArray:
    """Read sound as one channel at 16 kHz. In a video, its time counts from the first frame."""
    sound = sound_in(Path(path).expanduser())
    if sound is None:
        raise InputError(f"{path} holds no sound.")
    return sound


def sound_in(path: Path) -> xr.DataArray | None:
    """Like `read_sound`, with None for a file that has no sound."""
    try:
        with av.open(f"file:{path}", metadata_errors="ignore") as container:
            if not container.streams.audio:
                return None
            frames = container.decode(audio=0)
            if (first := next(frames, None)) is None:
                return None
            start = first.time or 0.0
            for video in container.streams.video[:1]:
                start -= float((video.start_time or 0) * (video.time_base or 0))
            resampler, parts = av.AudioResampler("flt", "mono", RATE_HZ), []
            for frame in itertools.chain([first], frames, [None]):
                parts += [part.to_ndarray()[0] for part in resampler.resample(frame)]
    except av.FFmpegError as error:
        raise InputError(f"The sound of {path} cannot be read ({error.strerror}).") from error
    return make_sound(np.concatenate(parts), rate_hz=RATE_HZ, start=start)


def sound_seconds(path: Path) -> float | None:
    """When a file's sound ends, on the clock of `read_sound`. Nothing is decoded."""
    try:
        with av.open(f"file:{path}", metadata_errors="ignore") as container:
            if not container.streams.audio:
                return None
            ends = [
                (packet.pts + (packet.duration or 0)) * packet.time_base
                for packet in container.demux(container.streams.audio)
                if packet.pts is not None and packet.time_base
            ]
            clock = (*container.streams.video, *container.streams.audio)[0]
            origin = (clock.start_time or 0) * (clock.time_base or 0)
            return float(max(ends) - origin) if ends else None
    except av.FFmpegError as error:
        raise InputError(f"The sound of {path} cannot be read ({error.strerror}).") from error
