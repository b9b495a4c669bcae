"""DICOM: a series of one slice over time, in one file or many. No patient field is read."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path

import numpy as np

from vtlib.io.dicom_headers import Frame, anatomical_images, frames_of, is_mosaic, opened
from vtlib.io.dicom_time import in_time
from vtlib.io.stack import Stack, visible_files, with_gaps
from vtlib.schema import InputError

SAME_PLACE_MM = 0.5
_LAST_SERIES_TAG = 0x00280008  # NumberOfFrames; the long per-frame groups come after it


def is_dicom(file: Path) -> bool:
    """By content, since the files often have no extension."""
    if file.name.lower().endswith((".dcm", ".dcm.gz", ".ima")):
        return True
    with file.open("rb") as content:
        return content.read(132)[128:] == b"DICM" and file.name.upper() != "DICOMDIR"


def multiframe_recordings(folder: Path, files: list[Path]) -> list[Path]:
    """A path for each recording in a folder's DICOM files, if those hold many frames each.

    A series that is split over files is named by the folder, or by its first file if the folder
    holds other series too.
    """
    counts = (_series_of(file)[1] for file in files)
    if next(filter(None, counts), 1) == 1:
        return []
    series = _by_series(files)
    found = []
    for own in series:
        if len(own) > 1 and _is_one_recording(own):
            found.append(folder if len(series) == 1 else own[0])
        else:
            found += [file for file in own if _series_of(file)[1] > 1]
    return found


def open_dicom(path: Path) -> Stack:
    if path.is_dir():
        files = list(filter(is_dicom, visible_files(path)))
        return _stack_of(path, files, [frame for file in files for frame in frames_of(file)])
    frames, files = frames_of(path), [path]
    concatenated = bool(frames) and frames[0].get("ConcatenationUID") is not None
    if len(frames) > 1 or concatenated:
        series = _by_series(list(filter(is_dicom, visible_files(path.parent))))
        own = next((own for own in series if path in own), files)
        stands_for_all = concatenated or (len(series) > 1 and path == own[0])
        if len(own) > 1 and stands_for_all and _is_one_recording(own):
            files, frames = own, [frame for file in own for frame in frames_of(file)]
    return _stack_of(path, files, frames)


def _series_of(file: Path) -> tuple[tuple[str, str], int]:
    """What the files of one recording share, and this one's number of frames. It reads little."""
    from pydicom.filereader import read_partial

    with suppress(InputError), opened(file) as content:
        header = read_partial(content, lambda tag, *_: tag > _LAST_SERIES_TAG)
        series = header.get("SeriesInstanceUID") or str(file), header.get("ConcatenationUID", "")
        is_image = "SamplesPerPixel" in header or "NumberOfFrames" in header
        return series, int(header.get("NumberOfFrames") or 1) if is_image else 0
    return (str(file), ""), 1  # so that it is tried, and its fault is told


def _by_series(files: list[Path]) -> list[list[Path]]:
    found: dict[tuple[str, str], list[Path]] = {}
    for file in files:
        series, count = _series_of(file)
        if count:
            found.setdefault(series, []).append(file)
    return list(found.values())


def _is_one_recording(files: list[Path]) -> bool:
    """The files of a series may also be separate slices, or runs with pauses between them."""
    (_, concatenation), _ = _series_of(files[0])
    with suppress(InputError):
        stack = _stack_of(files[0], files, [frame for file in files for frame in frames_of(file)])
        return stack.count > 1
    return bool(concatenation)


def _stack_of(path: Path, files: list[Path], frames: list[Frame]) -> Stack:
    # pydicom parses a value when it is first used, and its warnings can quote that value.
    with warnings.catch_warnings(action="ignore"):
        _check_series(path, frames)
        images = anatomical_images(path, frames)
        _check_one_slice(path, [frame for own in images for frame in own])
        parts = [in_time(path, own) for own in images]
    (frames, rows, fps, why_no_fps), first = parts[0], parts[0].frames[0]
    if not np.array_equal(rows, parts[-1].rows):
        raise InputError(f"The real and imaginary images of {path} do not pair up. Copy it again.")
    spacing, shape = first.get("PixelSpacing"), (first.get("Rows"), first.get("Columns"))
    sides = (float(spacing[1]), float(spacing[0])) if spacing else None  # stored rows first
    # The steps in the scanner's coordinates from one pixel to the next, of which z is upwards.
    across, down = np.reshape(first.get("ImageOrientationPatient") or [0.0] * 6, (2, 3))
    lying = abs(across[2]) > max(abs(down[2]), 0.7)
    if lying:
        shape, sides, across, down = shape[::-1], sides and (sides[1], sides[0]), down, across
    step = -1 if down[2] > 0.7 else 1
    width, height = sides or (1, 1)
    corner = np.array(first.get("ImagePositionPatient") or [0, 0, 0], float)
    corner += down * height * (shape[0] - 1) * (step < 0)
    placement = np.array([across * width, down * height * step, corner]) if down.any() else None

    def upright() -> Iterator[np.ndarray]:
        stored = _pixels(frames)
        if len(parts) == 2:
            pairs = zip(stored, _pixels(parts[1].frames), strict=True)
            stored = (np.hypot(real, imaginary, dtype=np.float32) for real, imaginary in pairs)
        return with_gaps(((p.T if lying else p)[::step] for p in stored), rows)

    count = int(rows[-1]) + 1
    return Stack(
        count, shape, upright, files, sides, fps, why_no_fps=why_no_fps, placement=placement
    )


def _check_series(path: Path, frames: list[Frame]) -> None:
    if not frames:
        raise InputError(f"{path} holds no DICOM image.")
    if (series := len({frame.get("SeriesInstanceUID") for frame in frames})) > 1:
        raise InputError(f"{path} holds {series} DICOM series. Give each a folder of its own.")
    if frames[0].get("ConcatenationUID"):
        numbers = {frame.get("InConcatenationNumber") for frame in frames} - {None}
        total = frames[0].get("InConcatenationTotalNumber") or max(numbers, default=0)
        if 0 < len(numbers) < total:
            raise InputError(
                f"{path} has {len(numbers)} of the {total} files that its series is split over. "
                "Put them all in one folder."
            )


def _check_one_slice(path: Path, frames: list[Frame]) -> None:
    if is_mosaic(frames[0]):
        raise InputError(
            f"{path} is a mosaic: each image holds a stack of slices side by side. "
            "Export the midsagittal slice as a series of its own."
        )
    places = np.array([p for frame in frames if (p := frame.get("ImagePositionPatient"))], float)
    listed = np.array(frames[0].values("SliceLocationVector"), float)
    if any(len(mm) and np.ptp(mm, axis=0).max() > SAME_PLACE_MM for mm in (places, listed)):
        raise InputError(f"{path} is a stack of slices, and not one slice over time.")
    if len({(frame.get("Rows"), frame.get("Columns")) for frame in frames}) > 1:
        raise InputError(f"The frames of {path} differ in size.")


def _pixels(frames: list[Frame]) -> Iterator[np.ndarray]:
    from pydicom.pixels import iter_pixels

    for file, group in groupby(frames, lambda frame: frame.file):
        own = list(group)
        with opened(file) as content:
            for frame, pixels in zip(
                own, iter_pixels(content, indices=[f.number for f in own]), strict=True
            ):
                pixels = pixels.mean(axis=2, dtype=np.float32) if pixels.ndim == 3 else pixels
                if frame.get("PhotometricInterpretation") == "MONOCHROME1":
                    pixels = 2 ** frame.get("BitsStored") - 1 - pixels.astype(np.float32)
                slope, level = frame.get("RescaleSlope") or 1, frame.get("RescaleIntercept") or 0
                yield pixels if (slope, level) == (1, 0) else np.float32(pixels * slope + level)  # type: ignore[misc]
