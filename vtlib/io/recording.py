"""A recording on disk, in any format, with its pixel size and frame rate settled."""

import hashlib
import itertools
import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from vtlib.io import dicom, frame_rate, images, matrices, pixels, video, volumes
from vtlib.io.names import printable_name
from vtlib.io.pixels import PixelSize, Sides
from vtlib.io.sound import sound_seconds
from vtlib.io.stack import Stack, check_size, visible_files
from vtlib.schema import PRESETS, InputError, make_recording

logger = logging.getLogger(__name__)

PIXEL_MM_RANGE = (0.05, 10.0)
MAX_PIXEL_RATIO = 4


@dataclass(frozen=True)
class RecordingFile:
    """What is known of a recording before its frames are decoded."""

    path: Path
    stack: Stack
    sides: Sides
    """Of the file's own pixels."""
    attrs: dict[str, Any]
    rate_is_claimed: bool
    """Whether the rate rests on a video's header alone, so that other evidence may refute it."""

    @property
    def duration(self) -> float:
        return self.stack.count / self.attrs["fps"]

    def rate_conflict(self, what: str, end: float) -> InputError:
        return frame_rate.conflict(self.path, self.stack.count, self.attrs["fps"], what, end)

    def chunks(self, size: int | None) -> Iterator[xr.DataArray]:
        """The recording on square pixels, `size` frames at a time; whole if `size` is None."""
        frames, first = self.stack.frames(), 0
        while chunk := list(itertools.islice(frames, size)):
            square = pixels.squared(np.stack(chunk), self.sides, cubic=True)
            yield make_recording(square, first_frame=first, **self.attrs)
            first += len(chunk)


def read_recording(
    path: str | Path,
    *,
    pixel_mm: PixelSize | None = None,
    fps: float | None = None,
    preset: str | None = None,
    axes: str | None = None,
    variable: str | None = None,
) -> xr.DataArray:
    """Read a recording as a ``(time, y, x)`` array, with time in s and x and y in mm.

    docs/formats.md lists the formats. Pixels with unequal sides are resampled to the shorter.

    Parameters
    ----------
    path
        A file, or a folder of images or DICOM files.
    pixel_mm
        The side of a pixel in mm, or its width and height. Give this or `preset` if the file does
        not store it.
    fps
        Frames per second. Both of these win over `preset`, which wins over the file. A video
        whose header disagrees with its sound, or with a preset of its size, needs one of the two.
    preset
        A named acquisition: ``"usc-68"`` or ``"usc-84"``.
    axes, variable
        For a bare array, where it is ambiguous: the order of its axes, such as ``"yxt"``, and its
        name in the file.

    Examples
    --------
    >>> recording = vtlib.read_recording("talk.avi", preset="usc-68")
    >>> recording.dims, recording.fps
    (('time', 'y', 'x'), 23.18)
    """
    file = open_recording(
        path, pixel_mm=pixel_mm, fps=fps, preset=preset, axes=axes, variable=variable
    )
    (recording,) = file.chunks(None)
    return recording


def open_recording(
    path: str | Path,
    *,
    pixel_mm: PixelSize | None = None,
    fps: float | None = None,
    preset: str | None = None,
    axes: str | None = None,
    variable: str | None = None,
) -> RecordingFile:
    """Like `read_recording`, but decode nothing yet."""
    path = Path(path).expanduser()
    if preset is not None and preset not in PRESETS:
        raise InputError(f"Unknown preset {preset!r}. The presets are {', '.join(PRESETS)}.")
    stack = open_stack(path, axes=axes, variable=variable)
    sides, source = _pixel_size(path, stack, pixel_mm, preset)
    low, high = PIXEL_MM_RANGE
    if not all(low <= side <= high for side in sides) or max(sides) > MAX_PIXEL_RATIO * min(sides):
        raise InputError(
            f"{path}: the pixel size must be between {low} and {high} mm, with sides within "
            f"{MAX_PIXEL_RATIO} to 1, not {sides[0]:g} × {sides[1]:g}."
        )
    attrs = {
        "pixel_mm": min(sides),
        "pixel_mm_source": source,
        **frame_rate.chosen_rate(path, stack, fps, preset),
    }
    if sides[0] != sides[1]:
        attrs |= {"pixel_width_mm": sides[0], "pixel_height_mm": sides[1]}
    attrs["source"] = printable_name(path.absolute())
    claimed = stack.is_video and stack.count > 1 and fps is None and preset is None
    file = RecordingFile(path, stack, sides, attrs, claimed)
    if claimed:
        frame_rate.check_against_preset(path, stack, attrs["fps"])
        heard = sound_seconds(path)
        if heard is not None and abs(heard - file.duration) > frame_rate.slack(file.duration):
            raise file.rate_conflict("its sound ends", heard)
    return file


def open_stack(path: Path, *, axes: str | None = None, variable: str | None = None) -> Stack:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    suffix = path.suffix.lower()
    if path.is_dir():
        if any(map(dicom.is_dicom, visible_files(path))):
            stack = dicom.open_dicom(path)
        elif images.images_in(path):
            stack = images.open_images(path)
        else:
            raise InputError(f"{path} is a folder with no DICOM series and no images.")
    elif volumes.is_nifti(path):
        stack = volumes.open_nifti(path, axes)
    elif suffix in matrices.SUFFIXES:
        stack = matrices.open_matrix(path, axes, variable)
    elif suffix in images.SUFFIXES:
        stack = images.open_images(path)
    elif dicom.is_dicom(path):
        stack = dicom.open_dicom(path)
    else:
        stack = video.open_video(path)
    check_size(path, stack.count, stack.shape)
    return stack


def files_of(path: Path) -> Sequence[Path]:
    """The files that make up a recording. Most are one file, which is then not opened."""
    return [path] if path.is_file() and not dicom.is_dicom(path) else open_stack(path).files


def digest_of_files(files: Sequence[Path]) -> str:
    """The SHA-256 of their contents, one after another."""
    digest = hashlib.sha256()
    for file in files:
        with file.open("rb") as content:
            hashlib.file_digest(content, lambda: digest)
    return digest.hexdigest()


def digest_of_array(values: np.ndarray) -> str:
    return hashlib.sha256(np.ascontiguousarray(values).data).hexdigest()


def _pixel_size(
    path: Path, stack: Stack, given: PixelSize | None, preset: str | None
) -> tuple[Sides, str]:
    if given is not None:
        try:
            sides, source = pixels.sides_of(given), "given"
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
    elif preset is not None:
        size = PRESETS[preset].size
        if stack.shape != (size, size):
            raise InputError(
                f"{path} is {stack.shape[1]} × {stack.shape[0]} px, but the preset {preset} is "
                f"{size} × {size}, so its pixel size may not hold. Give --pixel-mm."
            )
        sides, source = pixels.sides_of(PRESETS[preset].pixel_mm), f"preset {preset}"
    elif stack.pixel_mm is not None:
        sides, source = stack.pixel_mm, "file header"
    else:
        raise InputError(
            f"{path} does not store its pixel size. Give it with --pixel-mm (the field of view "
            f"in mm over the width in pixels), or name a --preset: {', '.join(PRESETS)}."
        )
    if math.isclose(*sides, rel_tol=1e-4):
        if not stack.is_square:
            raise InputError(
                f"{path} has pixels that are not square. Give both sides, as in --pixel-mm 2.4x3."
            )
        sides = sides[0], sides[0]
    if stack.pixel_mm is not None and not np.allclose(sides, stack.pixel_mm, rtol=1e-3):
        source += "; the file header says {:g} × {:g}".format(*stack.pixel_mm)
        logger.warning("%s: using pixels of %g × %g mm (%s).", path, *sides, source)
    return sides, source
