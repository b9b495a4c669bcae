"""Dimension names, units and checks.

A *recording* is a ``(time, y, x)`` array, and *regions* are ``(time, region, y, x)`` memberships
in 0..1 whose 0.5 level is the outline. ``time`` is in seconds. ``x`` (rightwards) and ``y``
(downwards) are pixel centres in mm, so the spacing travels with the pixels. Points are (x, y).
"""

import enum
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

REGIONS = ("superior", "inferior", "posterior")
SUPERIOR, INFERIOR, POSTERIOR = range(3)
SITES = ("lips", "alveolar", "palatal", "velar", "pharyngeal", "velopharyngeal")
CONTOURS = (
    *("epiglottis", "tongue", "incisor", "lower_lip", "jaw", "trachea"),
    "pharynx",
    *("palate", "velum", "nasal_cavity", "nose", "upper_lip"),
)
RECORDING_DIMS = ("time", "y", "x")
REGION_DIMS = ("time", "region", "y", "x")


class Preset(NamedTuple):
    """A named acquisition."""

    pixel_mm: float
    fps: float
    size: int


PRESETS = {
    "usc-68": Preset(pixel_mm=200 / 68, fps=23.18, size=68),
    "usc-84": Preset(pixel_mm=2.4, fps=65040 / 781, size=84),  # 83.278; rounding it drifts
}


class InputError(ValueError):
    """The user's input cannot be used. The message says why, and what to do."""


class Quality(enum.IntFlag):
    """Why a frame's measurements are missing or doubtful. Stored in files: never renumber."""

    BLANK_FRAME = 1
    EMPTY_REGION = 2
    NO_AIRWAY = 4
    LARYNX_NOT_FOUND = 8
    LIPS_NOT_FOUND = 16
    MUCH_INTERPOLATED = 32
    DOUBTFUL_OUTLINE = 64


def _in(units: str, meaning: str) -> dict[str, Any]:
    return {"long_name": meaning, "units": units}


# Every variable of a result: its dimensions, and its attributes.
VARIABLES: dict[str, tuple[tuple[str, ...], dict[str, Any]]] = {
    "regions": (REGION_DIMS, {"long_name": "membership; the 0.5 level is the outline"}),
    "distance": (("time", "station"), _in("mm", "airway width")),
    "interpolated": (("time", "station"), {"long_name": "whether that width was interpolated"}),
    "anchor": (("time",), _in("mm", "station of a fixed point on the hard palate")),
    "length": (("time",), _in("mm", "lips to larynx")),
    "constriction": (("time", "site"), _in("mm", "narrowest gap")),
    "closed": (("time", "site"), {"long_name": "contact; false also where unknown"}),
    "location": (("time", "site"), _in("mm", "station minus anchor")),
    "contours": (("time", "contour", "point", "axis"), _in("mm", "named contours")),
    "token_start": (("token",), _in("s", "when the token starts")),
    "token_end": (("token",), _in("s", "when the token ends")),
    "token_phone": (("token",), {"long_name": "the phone label"}),
    "token_word": (("token",), {"long_name": "the word label"}),
    "quality": (
        ("time",),
        {
            "long_name": "0 for a valid frame, else a sum of flags",
            "flag_masks": np.array([flag.value for flag in Quality], np.uint16),
            "flag_meanings": " ".join(name.lower() for name in Quality.__members__),
        },
    ),
}
_TOKEN_COLUMNS = ("start", "end", "phone", "word")


def variables(**values: Any) -> dict[str, xr.Variable]:
    """Arrays, labelled as the variables of a result that they are named after."""
    return {k: xr.Variable(VARIABLES[k][0], array, VARIABLES[k][1]) for k, array in values.items()}


def make_recording(
    frames: np.ndarray, *, pixel_mm: float, fps: float, first_frame: int = 0, **attrs: Any
) -> xr.DataArray:
    """Label a ``(time, y, x)`` array with seconds and millimetres.

    Parameters
    ----------
    frames
        Grey images in any units, with y running down and x across.
    pixel_mm
        The side of a square pixel, in mm.
    fps
        Frames per second.
    first_frame
        The number of the first frame, if this is a later part of a recording.
    attrs
        Notes to keep with the recording, such as ``source``, which names its result.

    Returns
    -------
    DataArray
        The frames, with ``time`` in seconds, and ``x`` and ``y`` in mm.

    Examples
    --------
    >>> recording = vtlib.make_recording(np.zeros((50, 84, 84)), pixel_mm=2.5, fps=25)
    >>> float(recording.time[-1]), float(recording.x[-1])
    (1.96, 207.5)
    """
    for name, value in (("pixel size", pixel_mm), ("frame rate", fps)):
        if not (math.isfinite(value) and value > 0):
            raise InputError(f"The {name} must be a positive number, not {value}.")
    if frames.ndim != 3:
        raise InputError(f"Expected frames of shape (time, y, x), got {frames.shape}.")
    count, height, width = frames.shape
    coords = {
        "time": ("time", (first_frame + np.arange(count)) / fps, {"units": "s"}),
        "y": ("y", np.arange(height) * float(pixel_mm), {"units": "mm"}),
        "x": ("x", np.arange(width) * float(pixel_mm), {"units": "mm"}),
    }
    attrs = {"pixel_mm": float(pixel_mm), "fps": float(fps), **attrs}
    return xr.DataArray(frames, coords, RECORDING_DIMS, name="recording", attrs=attrs)


def make_regions(membership: np.ndarray, *, like: xr.DataArray) -> xr.DataArray:
    """Label ``(time, region, y, x)`` memberships with the coordinates of the recording `like`."""
    coords = {dim: like.coords[dim].variable for dim in RECORDING_DIMS}
    regions = variables(regions=membership.astype(np.float32, copy=False))
    return xr.Dataset(regions, {**coords, "region": list(REGIONS)})["regions"]


def make_sound(samples: np.ndarray, *, rate_hz: float, start: float = 0.0) -> xr.DataArray:
    """Label one channel of sound with seconds, on the clock of its recording."""
    # Computed when asked for: stored times would take twice the memory of the sound.
    end = start + len(samples) / rate_hz
    clock = xr.indexes.RangeIndex.linspace(start, end, len(samples), endpoint=False, dim="time")
    coords = xr.Coordinates.from_xindex(clock)
    return xr.DataArray(samples, coords, "time", "sound", {"rate_hz": rate_hz})


def make_tokens(start: Any = (), end: Any = (), *, phone: Any = "", word: Any = "") -> pd.DataFrame:
    """*Tokens* are stretches of speech in order of time. A label that is not known is empty."""
    order = np.argsort(np.asarray(start, float), kind="stable")
    times = (np.asarray(each, float)[order] for each in (start, end))
    labels = (
        np.broadcast_to(np.asarray(each, object), len(order))[order] for each in (phone, word)
    )
    columns = *times, *(pd.array(each, "str") for each in labels)
    return pd.DataFrame(dict(zip(_TOKEN_COLUMNS, columns, strict=True)))


def token_variables(tokens: pd.DataFrame) -> xr.Dataset:
    """Tokens as a result holds them."""
    values = {f"token_{name}": tokens[name].to_numpy() for name in _TOKEN_COLUMNS}
    return xr.Dataset(variables(**values) if len(tokens) else {})


def tokens_of(result: xr.Dataset) -> pd.DataFrame:
    """The tokens in a result of `vtlib.analyse`."""
    if "token_start" not in result:
        return make_tokens()
    start, end, phone, word = (result.variables[f"token_{k}"].values for k in _TOKEN_COLUMNS)
    return make_tokens(start, end, phone=phone, word=word)


def token_at(tokens: pd.DataFrame, times: np.ndarray) -> np.ndarray:
    """The row of the token in progress at each time, or -1."""
    row = np.searchsorted(tokens["start"], times, side="right") - 1
    return np.where(times < np.append(tokens["end"], -np.inf)[row], row, -1)


def labels_at(tokens: pd.DataFrame, column: str, times: np.ndarray) -> np.ndarray:
    """The ``phone`` or ``word`` at each time; empty between tokens."""
    return np.append(tokens[column].to_numpy(object), "")[token_at(tokens, times)]


def pixel_size(array: xr.DataArray | xr.Dataset) -> float:
    """The side of a pixel in mm, read from the coordinates so that slicing keeps it true."""
    if any(dim not in array.coords or array.coords[dim].size < 2 for dim in "yx"):
        raise InputError(
            "The array has no x and y coordinates in mm, so its pixel size is unknown. "
            "Read it with vtlib.read_recording, or label it with vtlib.schema.make_recording."
        )
    steps = np.concatenate([np.diff(array.coords[dim].values) for dim in "yx"])
    if steps[0] <= 0 or not np.allclose(steps, steps[0], rtol=1e-4):
        raise InputError("Pixels must be square, and x and y must increase in even steps.")
    return float(steps[0])


def with_dims(array: xr.DataArray, dims: tuple[str, ...]) -> xr.DataArray:
    """Put `array` in the order `dims`. A single frame gets a ``time`` axis of length 1."""
    if not isinstance(array, xr.DataArray):
        raise InputError(f"Expected an xarray.DataArray {dims}, got {type(array).__name__}.")
    if "time" not in array.dims:
        array = array.expand_dims("time")
        if "time" not in array.coords:
            array = array.assign_coords(time=[0.0])
    if set(array.dims) != set(dims):
        raise InputError(f"Expected the dimensions {dims}, got {array.dims}.")
    if "region" in dims and tuple(array["region"].values) != REGIONS:
        if set(array["region"].values) != set(REGIONS):
            raise InputError(f"Expected the regions {REGIONS}, got {array['region'].values}.")
        array = array.sel(region=list(REGIONS))
    return array.transpose(*dims)


def chunk_length(frame_shape: tuple[int, ...]) -> int:
    """How many frames to work on at once: about a million pixels, in blocks of 32 frames."""
    return 32 * int(np.clip(2**20 // (32 * math.prod(frame_shape)), 1, 8))


def chunks_of(recording: xr.DataArray) -> Iterator[xr.DataArray]:
    if not len(recording):
        raise InputError("The recording has no frames.")
    length = chunk_length(recording.shape[1:])
    return (recording[start : start + length] for start in range(0, len(recording), length))
