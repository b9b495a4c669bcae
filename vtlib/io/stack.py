"""What every reader of recordings gives, and the limits that they share."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vtlib.schema import InputError

MAX_SIDE_PX = 2048
MAX_FRAMES = 2_000_000
MAX_LOADED_GB = 8  # for formats that can only be read whole
MAX_JITTER = 0.35  # of a frame's duration; containers round their timestamps


class Stack(NamedTuple):
    """Frames that have not been decoded yet. What the file does not store is None."""

    count: int  # type: ignore[assignment]
    shape: tuple[int, ...]
    frames: Callable[[], Iterator[np.ndarray]]
    files: Sequence[Path]
    pixel_mm: tuple[float, float] | None = None
    """A pixel's width and height."""
    fps: float | None = None
    is_square: bool = True
    """Whether its pixels are, as far as it says."""
    why_no_fps: str = ""
    """A sentence on why the rate that the file states cannot be trusted."""
    is_video: bool = False
    field_rate: float | None = None
    """For interlaced video, whose two fields are each read as a frame: twice the header's rate."""
    placement: np.ndarray | None = None
    """Where the frames lie in the scanner, in mm to the left, back and top of the head (LPS).

    Its rows are the step to the next pixel across, the step down, and the first pixel's centre.
    """


def check_size(path: Path, count: int, shape: Sequence[int]) -> None:
    if max(shape) > MAX_SIDE_PX:
        raise InputError(f"{path} has a side of {max(shape)} px; at most {MAX_SIDE_PX}.")
    if not 0 < count <= MAX_FRAMES:
        raise InputError(f"{path} has {count:,} frames; expected 1 to {MAX_FRAMES:,}.")


def check_loaded(path: Path, size_bytes: float) -> None:
    if size_bytes > MAX_LOADED_GB * 1e9:
        raise InputError(f"{path} unpacks to over {MAX_LOADED_GB} GB. Save it as .npy or HDF5.")


def visible_files(folder: Path) -> list[Path]:
    """In natural order, where frame2 comes before frame10."""
    files = [f for f in folder.iterdir() if f.is_file() and not f.name.startswith(".")]
    return sorted(files, key=natural_key)


def natural_key(path: Path) -> list[str | int]:
    return [int(p) if i % 2 else p for i, p in enumerate(re.split(r"(\d+)", str(path).casefold()))]


def with_gaps(frames: Iterator[np.ndarray], rows: np.ndarray) -> Iterator[np.ndarray]:
    """Put each frame in its row. A missing one is black, so that the rest keep their times."""
    for frame, skipped in zip(frames, np.diff(rows, prepend=-1) - 1, strict=False):
        yield from [np.zeros_like(frame)] * skipped
        yield frame


def rows_of(path: Path, times: np.ndarray) -> np.ndarray:
    """For frames at rising `times`, their numbers on an even clock."""
    if len(times) < 2:
        return np.arange(len(times))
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
