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
_GROUPS = (
    *("PixelMeasuresSequence", "PlanePositionSequence", "FrameContentSequence"),
    "PixelValueTransformationSequence",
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


def is_multiframe(file: Path) -> bool:
    with suppress(InputError):
        return len(_frames_of(file)) > 1
    return False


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
    spacing = frames[0].get("PixelSpacing")  # between rows first
    sides = (float(spacing[1]), float(spacing[0])) if spacing else None
    return Stack(
        int(rows[-1]) + 1, shapes.pop(), lambda: with_gaps(_pixels(frames), rows), files, sides, fps
    )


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

    clocks = {
        "FrameAcquisitionDateTime": lambda text: DT(text).timestamp(),
        "TriggerTime": lambda ms: float(ms) / 1000,
        "AcquisitionTime": of_day,
    }
    counters = dict.fromkeys(
        ("TemporalPositionIndex", "TemporalPositionIdentifier", "InstanceNumber"), float
    )
    interval = frames[0].get("FrameTime")
    fps = 1000 / float(interval) if interval else None
    for name, number in (clocks | counters).items():
        values = [frame.get(name) for frame in frames]
        if len(frames) > 1 and None not in values and len(set(values)) == len(frames):
            try:
                times = np.array([number(value) for value in values])
            except ValueError as error:
                raise InputError(f"{path} has a {name} that is no time.") from error
            rows = rows_of(path, np.sort(times))
            fps = rows[-1] / np.ptp(times) if name in clocks and not fps else fps
            return [frames[i] for i in times.argsort()], rows, fps
    if len({frame.file for frame in frames}) > 1:
        raise InputError(f"The files of {path} have no distinct times. Are some of them copies?")
    return frames, np.arange(len(frames)), fps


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
