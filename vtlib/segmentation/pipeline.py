"""`segment`: checks, blank frames and chunking around a segmentation method."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import xarray as xr
from tqdm.auto import tqdm

from vtlib.io.pixels import Sides
from vtlib.io.stack import Stack
from vtlib.schema import (
    RECORDING_DIMS,
    REGIONS,
    InputError,
    Quality,
    chunks_of,
    make_regions,
    pixel_size,
    quality_attrs,
    with_dims,
)
from vtlib.segmentation.frames import cleaned, likeness, shows_anatomy
from vtlib.segmentation.network.weights import weights_file
from vtlib.segmentation.threads import one_thread
from vtlib.segmentation.tracing import RecordingSource, Tracing, TracingSource, load_tracing

METHODS = ("network", "levelset")
FIELD_OF_VIEW_MM = (80.0, 700.0)
MAX_REFUSED_CHUNKS = 10
TYPICAL_MARGIN = 0.15

Segmenter = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


class Setup(NamedTuple):
    """A method and what it was given, checked."""

    method: str
    tracing: Tracing | None
    weights: Path | None


def segment(
    recording: xr.DataArray,
    *,
    method: str = "network",
    tracing: TracingSource | None = None,
    traced_on: RecordingSource | None = None,
    traced_frame: int | None = None,
    weights: str | Path | None = None,
    progress: bool = False,
) -> xr.DataArray:
    """Find the superior, inferior and posterior regions in every frame.

    Parameters
    ----------
    recording
        ``(time, y, x)``, as from `vtlib.read_recording`.
    method
        ``"network"``, which follows a tracing if it has one, or ``"levelset"``, which needs one.
    tracing
        One frame of this speaker: a file (docs/formats.md), an array of labels (0 air,
        1 superior, 2 inferior, 3 posterior), or ``(region, y, x)`` memberships.
    traced_on, traced_frame
        The recording that was traced (by default this one), and the frame, counted from 0.
    weights
        A file from ``vtlib train``, in place of the network's shipped weights.

    Returns
    -------
    DataArray
        ``(time, region, y, x)`` memberships on the recording's grid; the 0.5 level is the
        outline. The coordinate ``quality`` flags doubtful frames, and blank ones, which are NaN.
    """
    recording = with_dims(recording, RECORDING_DIMS)
    setup = checked_setup(
        recording,
        recording.shape[1:],
        (pixel_size(recording),) * 2,
        method=method,
        tracing=tracing,
        traced_on=traced_on,
        traced_frame=traced_frame,
        weights=weights,
    )
    parts = []
    with tqdm(total=len(recording), unit="frame", disable=not progress) as bar:
        for _, part in segment_chunks(chunks_of(recording), setup):
            parts.append(part)
            bar.update(len(part))
    return xr.concat(parts, "time")


def checked_setup(
    recording: RecordingSource,
    shape: tuple[int, ...],
    sides: Sides,
    *,
    method: str,
    tracing: TracingSource | None,
    traced_on: RecordingSource | None,
    traced_frame: int | None,
    weights: str | Path | None,
) -> Setup:
    """Refuse what cannot work before any frame is segmented, and load the tracing.

    `shape` is that of the square pixels, and `sides` are those of the file's own.
    """
    pixel_mm = min(sides)
    if method not in METHODS:
        raise InputError(f"Unknown method {method!r}. The methods are {', '.join(METHODS)}.")
    if weights is not None and method != "network":
        raise InputError("Only the network has weights.")
    weights = Path(weights or weights_file()).expanduser() if method == "network" else None
    if weights is not None and not weights.is_file():
        raise InputError(f"The weights {weights} do not exist.")
    name = recording.files[0] if isinstance(recording, Stack) else "the recording"
    low, high = FIELD_OF_VIEW_MM
    if min(shape) * pixel_mm < low or max(shape) * pixel_mm > high:
        raise InputError(
            f"At {pixel_mm:.3g} mm per pixel {name} is {shape[1] * pixel_mm:.0f} × "
            f"{shape[0] * pixel_mm:.0f} mm, and a side must be {low:.0f} to {high:.0f} mm. "
            "Check the pixel size."
        )
    if tracing is None:
        if method == "levelset":
            raise InputError(
                "The level set needs one traced frame of the speaker: give --tracing and "
                "--traced-frame."
            )
        if traced_on is not None or traced_frame is not None:
            raise InputError("--traced-on and --traced-frame describe a --tracing: give it too.")
        return Setup(method, None, weights)
    traced_on = recording if traced_on is None else traced_on
    loaded = load_tracing(tracing, traced_on, traced_frame, sides)
    if loaded.frame.shape != shape:
        raise InputError(
            f"The traced frame is {loaded.frame.shape[1]} × {loaded.frame.shape[0]} px, but {name} "
            f"is {shape[1]} × {shape[0]}. Trace a frame of the same acquisition."
        )
    return Setup(method, loaded, weights)


def segment_chunks(
    chunks: Iterable[xr.DataArray], setup: Setup
) -> Iterator[tuple[xr.DataArray, xr.DataArray]]:
    """Each chunk of one recording with its regions. The first with a head sets the method up."""
    segmenter, name = None, "The recording"
    refusals: list[InputError] = []
    for chunk in chunks:
        pixel_mm, name = pixel_size(chunk), chunk.attrs.get("source", name)
        frames = cleaned(chunk.values)
        regions = np.full((len(frames), len(REGIONS), *frames.shape[1:]), np.nan, np.float32)
        quality = np.full(len(frames), Quality.BLANK_FRAME, np.uint16)
        with one_thread(cv2.getNumThreads, cv2.setNumThreads):
            shown = shows_anatomy(frames, pixel_mm)
            if shown.any() and segmenter is None:
                try:
                    segmenter = _segmenter(setup, _typical(frames[shown]), pixel_mm)
                except InputError as refusal:  # perhaps only a title comes before the scan
                    refusals.append(refusal)
                    if len(refusals) == MAX_REFUSED_CHUNKS:
                        break
            if shown.any() and segmenter is not None:
                regions[shown], quality[shown] = segmenter(frames[shown])
        flags = ("time", quality, quality_attrs())
        yield chunk, make_regions(regions, like=chunk).assign_coords(quality=flags)
    if segmenter is None:
        reason = refusals[-1] if refusals else "Found no vocal tract, only blank frames or noise."
        raise InputError(f"{name}: {reason}")


def _typical(frames: np.ndarray) -> np.ndarray:
    """The frames that resemble the majority, so that spoilt ones do not blur the mean."""
    alike = likeness(frames, np.median(frames[:: len(frames) // 32 + 1], axis=0))
    return frames[alike >= np.median(alike) - TYPICAL_MARGIN]


def _segmenter(setup: Setup, sample: np.ndarray, pixel_mm: float) -> Segmenter:
    # Imported here, so that each method pays only for its own libraries.
    if setup.method == "levelset":
        from vtlib.segmentation.levelset import LevelSet
        from vtlib.segmentation.tuned import shipped_parameters

        assert setup.tracing is not None
        return LevelSet(sample, pixel_mm, setup.tracing, shipped_parameters())
    from vtlib.segmentation.network.segmenter import NetworkSegmenter

    assert setup.weights is not None
    return NetworkSegmenter(sample, pixel_mm, setup.tracing, setup.weights)
