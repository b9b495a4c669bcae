"""A recording on disk, with its pixel size and frame rate settled."""

import itertools
import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from vtlib.io import video
from vtlib.schema import PRESETS, InputError, make_recording

logger = logging.getLogger(__name__)

MAX_SIDE_PX = 2048
PIXEL_MM_RANGE = (0.05, 10.0)


@dataclass(frozen=True)
class RecordingFile:
    """What is known of a recording before its frames are decoded."""

    path: Path
    header: video.VideoHeader
    attrs: dict[str, Any]

    def chunks(self, size: int | None) -> Iterator[xr.DataArray]:
        """The recording, `size` frames at a time; whole if `size` is None."""
        frames, first = video.decode(self.path, self.header), 0
        while chunk := list(itertools.islice(frames, size)):
            yield make_recording(np.stack(chunk), first_frame=first, **self.attrs)
            first += len(chunk)


def read_recording(
    path: str | Path,
    *,
    pixel_mm: float | None = None,
    fps: float | None = None,
    preset: str | None = None,
) -> xr.DataArray:
    """Read a video as a ``(time, y, x)`` array, with time in s and x and y in mm.

    Parameters
    ----------
    pixel_mm
        The side of a pixel. Video files do not store it, so give this or `preset`.
    fps
        Frames per second. It wins over `preset`, and both win over the file's header.
    preset
        A named acquisition: ``"usc-68"`` or ``"usc-84"``.
    """
    (recording,) = open_recording(path, pixel_mm=pixel_mm, fps=fps, preset=preset).chunks(None)
    return recording


def open_recording(
    path: str | Path,
    *,
    pixel_mm: float | None = None,
    fps: float | None = None,
    preset: str | None = None,
) -> RecordingFile:
    """Like `read_recording`, but decode nothing yet."""
    path = Path(path).expanduser()
    if preset is not None and preset not in PRESETS:
        raise InputError(f"Unknown preset {preset!r}. The presets are {', '.join(PRESETS)}.")
    header = video.read_header(path)
    if max(header.shape) > MAX_SIDE_PX:
        raise InputError(f"{path} has a side of {max(header.shape)} px; at most {MAX_SIDE_PX}.")
    attrs = _pixel_size(path, header, pixel_mm, preset) | _frame_rate(path, header, fps, preset)
    return RecordingFile(path, header, {**attrs, "source": printable_name(path)})


def printable_name(path: str | Path) -> str:
    """A file's name as text that any file can store, even if its bytes are not UTF-8."""
    return Path(path).name.encode(errors="replace").decode()


def _pixel_size(
    path: Path, header: video.VideoHeader, given: float | None, preset: str | None
) -> dict[str, Any]:
    if given is not None:
        low, high = PIXEL_MM_RANGE
        if not low <= given <= high:
            raise InputError(f"The pixel size must be between {low} and {high} mm, not {given}.")
        return {"pixel_mm": given, "pixel_mm_source": "given"}
    if preset is None:
        raise InputError(
            f"{path} does not store its pixel size. Give it with --pixel-mm (the field of view "
            f"in mm over the width in pixels), or name a --preset: {', '.join(PRESETS)}."
        )
    size = PRESETS[preset].size
    if header.shape != (size, size):
        raise InputError(
            f"{path} is {header.shape[1]} × {header.shape[0]} px, but the preset {preset} is "
            f"{size} × {size}, so its pixel size may not hold. Give --pixel-mm."
        )
    return {"pixel_mm": PRESETS[preset].pixel_mm, "pixel_mm_source": f"preset {preset}"}


def _frame_rate(
    path: Path, header: video.VideoHeader, given: float | None, preset: str | None
) -> dict[str, Any]:
    if given is not None:
        if not 0 < given < math.inf:
            raise InputError(f"The frame rate must be a positive number, not {given}.")
        fps, source = given, "given"
    elif preset is not None:
        fps, source = PRESETS[preset].fps, f"preset {preset}"
    elif header.fps is not None:
        fps, source = header.fps, "file header"
    else:
        raise InputError(f"{path} does not store an exact frame rate. Give it with --fps.")
    if header.fps is not None and not math.isclose(fps, header.fps, rel_tol=1e-4):
        source += f"; the file header says {header.fps:g}"
        logger.info("%s: using %g frames/s (%s).", path, fps, source)
    return {"fps": fps, "fps_source": source}
