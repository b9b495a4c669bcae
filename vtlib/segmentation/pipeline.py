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
    variables,
    with_dims,
)
from vtlib.segmentation.bars import Box
from vtlib.segmentation.frames import cleaned, shows_anatomy
from vtlib.segmentation.network.weights import weights_file
from vtlib.segmentation.sample import Lookahead, opening_picture, opening_sample
from vtlib.segmentation.threads import one_thread, set_opencv_threads
from vtlib.segmentation.tracing import RecordingSource, Tracing, TracingSource, load_tracing

METHODS = ("network", "levelset")
FIELD_OF_VIEW_MM = (80.0, 700.0)
MAX_REFUSED_CHUNKS = 10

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
    progress
        Whether to show a progress bar.

    Returns
    -------
    DataArray
        ``(time, region, y, x)`` memberships on the recording's grid; the 0.5 level is the
        outline. The coordinate ``quality`` flags doubtful frames, and blank ones, which are NaN.

    Examples
    --------
    >>> recording = vtlib.read_recording("talk.avi", preset="usc-68")
    >>> tongue_and_jaw = vtlib.segment(recording).sel(region="inferior") > 0.5
    >>> area_mm2 = tongue_and_jaw.sum(["x", "y"]) * recording.pixel_mm**2
    >>> area_mm2.dims
    ('time',)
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
    """Each chunk of one recording with its regions. Its first frames set the method up."""
    segmenter, name = None, "The recording"
    refusals: list[InputError] = []
    chunks = Lookahead(chunks)
    for chunk in chunks:
        pixel_mm, name = pixel_size(chunk), chunk.attrs.get("source", name)
        pixels = chunk.values
        if segmenter is None:
            rows, columns = picture = _picture(chunks, pixel_mm)
        frames = cleaned(pixels[:, rows, columns])
        regions = np.zeros((len(frames), len(REGIONS), *pixels.shape[1:]), np.float32)
        quality = np.full(len(frames), Quality.BLANK_FRAME, np.uint16)
        with one_thread(cv2.getNumThreads, set_opencv_threads):
            shown = shows_anatomy(frames, pixel_mm)
            if shown.any() and segmenter is None:
                sample = opening_sample(frames[shown], chunks, picture, pixel_mm)
                try:
                    segmenter = _segmenter(setup, sample, picture, pixel_mm)
                except InputError as refusal:  # perhaps only a title comes before the scan
                    refusals.append(refusal)
                    if len(refusals) == MAX_REFUSED_CHUNKS:
                        break
            if shown.any() and segmenter is not None:
                regions[shown, :, rows, columns], quality[shown] = segmenter(frames[shown])
        regions[quality == Quality.BLANK_FRAME] = np.nan
        yield chunk, make_regions(regions, like=chunk).assign_coords(variables(quality=quality))
    if segmenter is None:
        reason = refusals[-1] if refusals else "Found no vocal tract, only blank frames or noise."
        raise InputError(f"{name}: {reason}")


def _picture(chunks: Lookahead, pixel_mm: float) -> Box:
    """The part within any bars, which is all that a method sees, if a head could fit there."""
    picture = opening_picture(chunks)
    fits = min(side.stop - side.start for side in picture) * pixel_mm >= FIELD_OF_VIEW_MM[0]
    return picture if fits else (slice(None), slice(None))


def _segmenter(setup: Setup, sample: np.ndarray, picture: Box, pixel_mm: float) -> Segmenter:
    tracing = setup.tracing
    if tracing is not None:
        tracing = Tracing(*(planes[..., picture[0], picture[1]] for planes in tracing))
    # Imported here, so that each method pays only for its own libraries.
    if setup.method == "levelset":
        from vtlib.segmentation.levelset import LevelSet
        from vtlib.segmentation.tuned import shipped_parameters

        assert tracing is not None
        return LevelSet(sample, pixel_mm, tracing, shipped_parameters())
    from vtlib.segmentation.network.segmenter import NetworkSegmenter

    assert setup.weights is not None
    return NetworkSegmenter(sample, pixel_mm, tracing, setup.weights)
