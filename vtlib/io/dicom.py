"""DICOM: a folder with a file for each frame, or one file of many. No patient field is read."""

import gzip
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vtlib.io.stack import Stack, check_size, rows_of, visible_files, with_gaps
from vtlib.schema import InputError

SAME_PLACE_MM = 0.5
DAY_SECONDS = 86_400
_GROUPS = (
    *("PixelMeasuresSequence", "PlanePositionSequence", "FrameContentSequence"),
    *("PixelValueTransformationSequence", "PlaneOrientationSequence"),
)


class _Frame(NamedTuple):
    file: Path
    number: int
    tags: list[Any]
    """Where its values may be, the most particular first."""

    def get(self, name: str) -> Any:
        return next((v for each in self.tags if (v := each.get(name)) not in (None, "")), None)


def is_dicom(file: Path) -> bool:
    """By content, since the files often have no extension."""
    if file.name.lower().endswith((".dcm", ".dcm.gz", ".ima")):
        return True
    with file.open("rb") as content:
        return content.read(132)[128:] == b"DICM" and file.name.upper() != "DICOMDIR"


def frame_count(file: Path) -> int:
    with suppress(InputError):
        return len(_frames_of(file))
    return 1  # so that it is tried, and its fault is told


def open_dicom(path: Path) -> Stack:
    files = [f for f in visible_files(path) if is_dicom(f)] if path.is_dir() else [path]
    frames = [frame for file in files for frame in _frames_of(file)]
    if not frames:
        raise InputError(f"{path} holds no DICOM image.")
    if (series := len({frame.get("SeriesInstanceUID") for frame in frames})) > 1:
        raise InputError(f"{path} holds {series} DICOM series. Give each a folder of its own.")
    places = np.array([p for frame in frames if (p := frame.get("ImagePositionPatient"))], float)
    if len(places) and np.ptp(places, axis=0).max() > SAME_PLACE_MM:
        raise InputError(f"{path} is a stack of slices, and not one slice over time.")
    if len(shapes := {(frame.get("Rows"), frame.get("Columns")) for frame in frames}) > 1:
        raise InputError(f"The frames of {path} differ in size.")
    frames, rows, fps = _in_time(path, frames)
    spacing, shape = frames[0].get("PixelSpacing"), shapes.pop()  # between rows first
    sides = (float(spacing[1]), float(spacing[0])) if spacing else None
    # How far towards the top of the head each of the two axes runs.
    along_row, along_column = (frames[0].get("ImageOrientationPatient") or [0] * 6)[2::3]
    lying = abs(along_row) > max(abs(along_column), 0.7)
    step = -1 if (along_row if lying else along_column) > 0.7 else 1
    if lying:
        shape, sides = shape[::-1], sides and (sides[1], sides[0])

    def upright() -> Iterator[np.ndarray]:
        return with_gaps(((p.T if lying else p)[::step] for p in _pixels(frames)), rows)

    return Stack(int(rows[-1]) + 1, shape, upright, files, sides, fps)


def _frames_of(file: Path) -> list[_Frame]:
    import pydicom

    with _opened(file) as content:
        header = pydicom.dcmread(content, stop_before_pixels=True)
        if "Rows" not in header:  # a report, or a scanner's private file
            return []
        count = int(header.get("NumberOfFrames") or 1)
        check_size(file, count, (header.Rows, header.Columns))
        own = header.get("PerFrameFunctionalGroupsSequence") or [{}] * count
        shared = header.get("SharedFunctionalGroupsSequence") or []
        return [
            _Frame(
                file,
                n,
                [*(g.get(s)[0] for g in (own[n], *shared) for s in _GROUPS if g.get(s)), header],
            )
            for n in range(count)
        ]


def _in_time(path: Path, frames: list[_Frame]) -> tuple[list[_Frame], np.ndarray, float | None]:
    """The frames in order, their rows, and the rate if the files give it."""
    from pydicom.valuerep import DT, TM

    def of_day(text: str) -> float:
        time = TM(text)
        return 3600 * time.hour + 60 * time.minute + time.second + time.microsecond / 1e6

    def first_of(*names: str) -> np.ndarray | None:
        """The first of these tags that tells all the frames apart, as numbers."""
        for name in names if len(frames) > 1 else ():
            values = [frame.get(name) for frame in frames]
            if None not in values and len(set(values)) == len(frames):
                try:
                    return np.array(list(map(readers.get(name, float), values)))
                except ValueError as error:
                    raise InputError(f"{path} has a {name} that is no time.") from error
        return None

    readers: dict[str, Any] = {
        "FrameAcquisitionDateTime": lambda text: DT(text).timestamp(),
        "AcquisitionTime": of_day,
    }
    counter = first_of("TemporalPositionIndex", "TemporalPositionIdentifier", "InstanceNumber")
    if (clock := first_of(*readers)) is not None:
        clock += DAY_SECONDS * (clock < clock.max() - DAY_SECONDS / 2)  # past midnight
    elif (trigger := first_of("TriggerTime")) is not None:
        # It starts again at each heartbeat, if a pulse was logged.
        steady = counter is None or (trigger.argsort() == counter.argsort()).all()
        clock = trigger / 1000 if steady else None
    times = counter if clock is None else clock
    if times is None and len({frame.file for frame in frames}) > 1:
        raise InputError(f"The files of {path} have no distinct times. Are some of them copies?")
    times = np.arange(len(frames)) if times is None else times
    # Some scanners round their clocks to a large part of a frame, while they count exactly.
    rounded = (
        counter is not None and np.ptp(counter) == len(frames) - 1 and _is_even(np.sort(times))
    )
    rows = np.arange(len(frames)) if rounded else rows_of(path, np.sort(times))
    interval = frames[0].get("FrameTime")
    fps = (
        1000 / float(interval) if interval else None if clock is None else rows[-1] / np.ptp(clock)
    )
    return [frames[i] for i in times.argsort()], rows, fps


def _is_even(times: np.ndarray) -> bool:
    even, step = np.linspace(times[0], times[-1], len(times), retstep=True)
    return bool(abs(times - even).max() < 0.45 * step)


def _pixels(frames: list[_Frame]) -> Iterator[np.ndarray]:
    from pydicom.pixels import iter_pixels

    for file, group in groupby(frames, lambda frame: frame.file):
        own = list(group)
        with _opened(file) as content:
            for frame, pixels in zip(
                own, iter_pixels(content, indices=[f.number for f in own]), strict=True
            ):
                pixels = pixels.mean(axis=2, dtype=np.float32) if pixels.ndim == 3 else pixels
                if frame.get("PhotometricInterpretation") == "MONOCHROME1":
                    pixels = 2 ** frame.get("BitsStored") - 1 - pixels.astype(np.float32)
                slope, level = frame.get("RescaleSlope") or 1, frame.get("RescaleIntercept") or 0
                yield pixels if (slope, level) == (1, 0) else np.float32(pixels * slope + level)  # type: ignore[misc]


@contextmanager
def _opened(file: Path) -> Iterator[Any]:
    from pydicom.errors import InvalidDicomError

    try:
        # pydicom's warnings and errors can quote a header's values, so none is passed on.
        with (
            (gzip.open if file.suffix == ".gz" else open)(file, "rb") as content,
            warnings.catch_warnings(action="ignore"),
        ):
            yield content
    except InputError:
        raise
    except (
        InvalidDicomError,
        AttributeError,
        EOFError,
        IndexError,
        OSError,
        RuntimeError,
        ValueError,
        struct.error,
    ):
        raise InputError(
            f"{file} is cut off, damaged, or in a kind of DICOM that cannot be decoded."
        ) from None
