"""The order, the gaps and the rate of DICOM frames, from their counters and time stamps."""

import itertools
import math
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vtlib.io.clocks import Clock, clock_of, rows_by_clock
from vtlib.io.dicom_headers import Frame
from vtlib.io.stack import rows_of
from vtlib.schema import InputError

DAY_SECONDS = 86_400
LEAST_BLOCK_SECONDS = 0.5  # stamps that repeat for this long belong to a block of frames
LEAST_FPS = 3  # files that start further apart than this explains have pauses between them
MAX_DISAGREEMENT = 0.02
_MOMENTS = ("TemporalPositionIndex", "TemporalPositionIdentifier")
_TRIGGERS = ("TriggerTime", "NominalCardiacTriggerDelayTime")
_CLOCKS = (
    *("FrameAcquisitionDateTime", "FrameReferenceDateTime", "TemporalPositionTimeOffset"),
    *("AcquisitionTime", "AcquisitionDateTime", *_TRIGGERS, "FrameReferenceTime"),
)
_FRAME_TIME, _FRAME_TIME_VECTOR = 0x00181063, 0x00181065


class Timeline(NamedTuple):
    frames: list[Frame]
    rows: np.ndarray
    fps: float | None
    why_no_fps: str = ""


def in_time(path: Path, frames: list[Frame]) -> Timeline:
    """The frames in order, their rows, and the rate if the files give it."""
    if len(frames) == 1:
        return Timeline(frames, np.arange(1), None)
    frames = _in_file_order(frames)
    moments = _first_distinct(frames, _MOMENTS)
    counter = moments if moments is not None else _counter(frames)
    stamps = _best_stamps(path, frames, counter)
    if stamps is None or not _is_distinct(stamps):
        _check_one_image_each(path, frames, stamps, moments is not None)
        if counter is None:
            _check_stored_in_order(path, frames, stamps)
    order = np.lexsort(
        [key for key in (np.arange(len(frames)), counter, stamps) if key is not None]
    )
    frames, counted = [frames[i] for i in order], None
    if counter is not None and stamps is None:
        counted = rows_of(path, counter[order])
    elif counter is not None and (np.diff(counter[order]) > 0).all():
        with suppress(InputError):  # the clock may still tell
            counted = rows_of(path, counter[order])
    rows = np.arange(len(frames)) if counted is None else counted
    if stamps is not None:
        return _by_clock(path, frames, clock_of(stamps[order]), counted)
    if period := _stated_period(frames[0]):
        return Timeline(frames, rows, 1 / period)
    # On many scanners this is when the image was reconstructed, so it must be perfectly even.
    if (made := _seconds(frames, "ContentTime")) is not None and (np.diff(made) > 0).all():
        periods = clock_of(made).periods(rows)
        return Timeline(frames, rows, 1 / periods[0] if periods else None)
    if shown := frames[0].get("RecommendedDisplayFrameRate"):
        why = f"Its {shown} frames/s is a rate for display, which need not be that of the scan."
        return Timeline(frames, rows, None, why)
    return Timeline(frames, rows, None)


def _by_clock(
    path: Path, frames: list[Frame], clock: Clock, counted: np.ndarray | None
) -> Timeline:
    rows, stated = rows_by_clock(path, clock, counted), _stated_period(frames[0])
    if rows is None:
        rows, intervals = (
            np.arange(len(frames)) if counted is None else counted,
            np.diff(clock.times),
        )
        steps = intervals / np.diff(rows)
        usual = np.median(steps[steps > 0])
        # No rate that the user could give makes up for a pause.
        if steps.max() > 3 * usual + clock.tick:
            raise InputError(
                f"{path} has no constant frame rate: it pauses for {intervals[steps.argmax()]:.3g} "
                f"s after frame {steps.argmax()}. Give each run a folder of its own."
            )
        if stated and clock.agrees(rows, stated):
            return Timeline(frames, rows, 1 / stated)
        why = (
            f"Its time stamps show no constant frame rate: they are {intervals.min():.3g} to "
            f"{intervals.max():.3g} s apart. A rate that you give spaces the frames evenly."
        )
        return Timeline(frames, rows, None, why)
    period, frame_time = clock.period(rows), _frame_time(frames[0])
    # CineRate is a whole number, so a clock that tells the rate does it better.
    if stated and clock.agrees(rows, stated) and (frame_time or period is None):
        return Timeline(frames, rows, 1 / stated)
    if period is None:
        why = (
            f"Its time stamps repeat, and are too coarse to give the rate of {len(frames)} frames."
        )
        return Timeline(frames, rows, None, why)
    if frame_time and not math.isclose(period, frame_time, rel_tol=MAX_DISAGREEMENT):
        why = (
            f"Its time stamps give {1 / period:.4g} frames/s, but its FrameTime gives "
            f"{1 / frame_time:.4g}."
        )
        return Timeline(frames, rows, None, why)
    return Timeline(frames, rows, 1 / period)


def _frame_time(frame: Frame) -> float | None:
    """In seconds, unless the file points to the time of each frame instead."""
    if _FRAME_TIME_VECTOR in frame.values("FrameIncrementPointer") and frame.get("FrameTimeVector"):
        return None
    return float(frame.get("FrameTime") or 0) / 1000 or None


def _stated_period(frame: Frame) -> float | None:
    """In seconds. The durations of a frame's acquisition are left out, as frames can overlap."""
    resolution, rate = frame.get("TemporalResolution"), frame.get("CineRate")
    return _frame_time(frame) or (resolution / 1000 if resolution else 1 / rate if rate else None)


def _seconds(frames: list[Frame], name: str) -> np.ndarray | None:
    """A tag's value for each frame, if all of them have one. Times are in seconds."""
    from pydicom.valuerep import DT, TM

    if any(frame.get(name) is None for frame in frames):
        return None
    values = [frame.get(name) for frame in frames]
    try:
        if name.endswith("DateTime"):
            dates = list(map(DT, values))
            return np.array([(date - dates[0]).total_seconds() for date in dates])
        if name in ("AcquisitionTime", "ContentTime"):
            parts = [(t.hour, t.minute, t.second, t.microsecond) for t in map(TM, values)]
            times = np.array(parts) @ [3600, 60, 1, 1e-6]
            return times + DAY_SECONDS * (times < times.max() - DAY_SECONDS / 2)  # past midnight
        return np.array(values, float) / (1000 if name.endswith("Time") else 1)
    except (TypeError, ValueError):  # such as what an anonymiser left
        return None


def _is_distinct(values: np.ndarray) -> bool:
    return len(np.unique(values)) == len(values)


def _first_distinct(frames: list[Frame], names: tuple[str, ...]) -> np.ndarray | None:
    """The first of these tags that tells all the frames apart."""
    found = (_seconds(frames, name) for name in names)
    return next((values for values in found if values is not None and _is_distinct(values)), None)


def _by_file(frames: list[Frame]) -> list[list[Frame]]:
    return [list(own) for _, own in itertools.groupby(frames, lambda frame: frame.file)]


def _is_split(frames: list[Frame]) -> bool:
    """Whether they come from several files, of which some hold several."""
    return 1 < len({frame.file for frame in frames}) < len(frames)


def _file_starts(files: list[list[Frame]]) -> np.ndarray | None:
    names = ("AcquisitionDateTime", "AcquisitionTime", "ContentTime")
    return _first_distinct([own[0] for own in files], names)


def _file_numbers(files: list[list[Frame]]) -> np.ndarray | None:
    names = ("InConcatenationNumber", "ConcatenationFrameOffsetNumber", "InstanceNumber")
    return _first_distinct([own[0] for own in files], names)


def _in_file_order(frames: list[Frame]) -> list[Frame]:
    if not _is_split(frames):
        return frames
    files = _by_file(frames)
    keys = numbers if (numbers := _file_numbers(files)) is not None else _file_starts(files)
    return frames if keys is None else [frame for i in keys.argsort() for frame in files[i]]


def _counter(frames: list[Frame]) -> np.ndarray | None:
    """Numbers that rise evenly with time, for frames that have no temporal position."""
    if not _is_split(frames):
        return _first_distinct(frames, ("InstanceNumber", "AcquisitionNumber"))
    offsets = _seconds(frames, "ConcatenationFrameOffsetNumber")
    if offsets is None:
        return None
    numbers = offsets + [frame.number for frame in frames]
    return numbers if _is_distinct(numbers) else None


def _best_stamps(path: Path, frames: list[Frame], counter: np.ndarray | None) -> np.ndarray | None:
    """The times in seconds by the finest clock that runs through the whole series."""
    best, files = None, _by_file(frames)
    for name in _CLOCKS:
        # In a file of many frames, a time in the header is only that of the first.
        in_header = len(files) < len(frames) and name in frames[0].tags[-1]
        if in_header or (stamps := _seconds(frames, name)) is None or not np.ptp(stamps):
            continue
        # A trigger starts again at each heartbeat, if a pulse was logged.
        if name in _TRIGGERS or not _is_distinct(stamps):
            guides = [guide for guide in (counter, best) if guide is not None]
            if any((np.diff(stamps[np.lexsort([stamps, guide])]) < 0).any() for guide in guides):
                continue
        if _is_distinct(stamps):
            return stamps
        if best is None or len(set(stamps)) > len(set(best)):
            best = stamps
    if best is None and len(files) < len(frames):
        return _cine_stamps(path, files, counter is not None)
    return best


def _cine_stamps(path: Path, files: list[list[Frame]], counted: bool) -> np.ndarray | None:
    """Times within multi-frame files from their increments, and between them from their starts."""
    starts, within = _file_starts(files) if len(files) > 1 else None, []
    for own in files:
        numbers, vector = [frame.number for frame in own], own[0].values("FrameTimeVector")
        by_frame_time = _FRAME_TIME in own[0].values("FrameIncrementPointer") and _frame_time(
            own[0]
        )
        if len(vector) > numbers[-1] and any(vector[1:]) and not by_frame_time:
            within.append(np.cumsum([0, *vector[1:]])[numbers] / 1000)
        elif len(files) > 1 and (period := _stated_period(own[0])) and starts is not None:
            within.append(period * np.array(numbers))
        elif len(files) > 1 and len(own) == 1 and within:
            within.append(np.zeros(1))
        else:
            return None
    if len(files) == 1:
        return within[0]
    steps = np.concatenate([np.diff(times) for times in within])
    period = steps[steps < 1.5 * np.median(steps) + 1e-9].mean()
    lengths = np.array([times[-1] + period for times in within[:-1]])
    if starts is not None:
        pauses = np.diff(starts) - lengths
        whole_seconds = np.allclose(np.diff(starts), np.diff(starts).round(), rtol=0)
        pauses[abs(pauses) < (1 if whole_seconds else clock_of(starts).tick) + period / 2] = 0
        if pauses.min() < 0:
            raise InputError(f"The files of {path} overlap in time. Give each a folder of its own.")
        lengths += np.round(pauses / period) * period
    elif not counted:
        _check_stored_in_order(path, [frame for own in files for frame in own], None)
    return np.concatenate([s + t for s, t in zip(np.cumsum([0, *lengths]), within, strict=True)])


def _check_one_image_each(
    path: Path, frames: list[Frame], stamps: np.ndarray | None, numbered: bool
) -> None:
    """Tell a coarse clock from moments that have several images, such as one for each coil."""
    if numbered:
        return
    repeated = False
    for name in _MOMENTS:
        if (moments := _seconds(frames, name)) is not None and np.ptp(moments):
            # The files of a split series may each count from 1.
            owners = [frame.file for frame in frames] if _is_split(frames) else [0] * len(frames)
            repeated |= len(set(zip(owners, moments, strict=True))) < len(frames)
    if stamps is not None:
        step = np.diff(np.unique(stamps)).min()
        repeated |= 1.5 * clock_of(stamps).tick < step < LEAST_BLOCK_SECONDS
    if repeated:
        raise InputError(
            f"{path} holds several images of the same moment, and does not say how they differ. "
            "Remove any copies, or export one image of each moment, with the coils combined."
        )


def _check_stored_in_order(path: Path, frames: list[Frame], stamps: np.ndarray | None) -> None:
    """Without a counter or a fine clock, the order in which the frames are stored must do."""
    files = _by_file(frames)
    if len(files) == 1:
        return
    counts = np.array([len(own) for own in files[:-1]])
    starts = _file_starts(files) if _is_split(frames) else None
    if stamps is None and starts is not None and (np.diff(starts) > 1 + counts / LEAST_FPS).any():
        raise InputError(f"The files of {path} are separate runs. Give each a folder of its own.")
    if _is_split(frames) and (numbers := _file_numbers(files)) is not None:
        steps = np.diff(numbers)
        if stamps is None and np.ptp(steps) and (steps != counts).any():
            raise InputError(
                f"A file of the series in {path} is missing, so the later frames have no times. "
                "Copy the series again."
            )
        return
    if starts is not None:
        return
    copies = len({own[0].get("SOPInstanceUID") for own in files}) < len(files)
    if copies or stamps is None or len(set(stamps)) < 3 or (np.diff(stamps) < 0).any():
        raise InputError(
            f"The files of {path} have no distinct times or numbers, so their order is unknown. "
            "Remove any copies, or export the series again with its InstanceNumber."
        )
