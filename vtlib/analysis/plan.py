"""All that can be checked and settled about a recording before any frame is segmented."""

import functools
import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from vtlib.analysis.corrections import corrections_of
from vtlib.analysis.labelling import find_tokens
from vtlib.io import open_recording
from vtlib.io.manifest import ACQUISITION
from vtlib.io.names import printable, printable_name
from vtlib.io.pixels import PixelSize, Sides, square_shape
from vtlib.io.recording import digest_of_files, open_stack
from vtlib.schema import RECORDING_DIMS, InputError, chunk_length, chunks_of, pixel_size, with_dims
from vtlib.segmentation.pipeline import Setup, checked_setup
from vtlib.segmentation.tracing import RecordingSource, TracingSource, load_tracing


@dataclass(frozen=True, kw_only=True)
class Options:
    """Those of `vtlib.analyse` that decide a recording's result."""

    pixel_mm: PixelSize | None = None
    fps: float | None = None
    preset: str | None = None
    axes: str | None = None
    variable: str | None = None
    method: str = "network"
    tracing: TracingSource | None = None
    traced_on: RecordingSource | None = None
    traced_frame: int | None = None
    weights: str | Path | None = None
    labels: str | Path | None = None
    phone_tier: str | None = None
    word_tier: str | None = None
    audio: str | Path | None = None
    audio_offset: float = 0.0
    contours: bool = False
    speaker: str | None = None
    visit: str | None = None
    # Set by a batch: the axes and variable of `traced_on`, and the folder or manifest's hash.
    traced_layout: tuple[str | None, str | None] | None = None
    listed_in: str | None = None


@dataclass(frozen=True)
class Plan:
    chunks: Callable[[], Iterator[xr.DataArray]]
    count: int
    own_grid: tuple[tuple[int, ...], Sides]
    """The file's frame shape, and its pixels' sides."""
    setup: Setup
    corrected: dict[int, np.ndarray]
    """The regions that the user gave for some frames."""
    tokens: pd.DataFrame
    contours: bool
    attrs: dict[str, Any]
    """For the result. ``settings_sha256`` covers all that could change it."""


def plan(recording: str | Path | xr.DataArray, options: Options, result: Path | None) -> Plan:
    """`result` is where the result will go, and so where its corrections are."""
    acquisition = {name: getattr(options, name) for name in ACQUISITION}
    source: Any
    if isinstance(recording, str | Path):
        file = open_recording(recording, **acquisition)
        source, count, shape, sides = file.stack, file.stack.count, file.stack.shape, file.sides
        chunks = functools.partial(file.chunks, chunk_length(square_shape(shape, sides)))
        attrs = {**file.attrs, "source_sha256": digest_of_files(source.files)}
        attrs |= {name: acquisition[name] for name in ("axes", "variable") if acquisition[name]}
        # A hash, since folders are often named after patients.
        attrs["source_place_sha256"] = _digest(printable(str(file.path.resolve())).encode())
        duration, names = file.duration, [each.name for each in source.files]
    else:
        if any(value is not None for value in acquisition.values()):
            raise InputError("An array carries its own pixel size and frame rate: give neither.")
        source, file = with_dims(recording, RECORDING_DIMS), None
        count, shape, sides = len(source), source.shape[1:], (pixel_size(source),) * 2
        chunks = functools.partial(chunks_of, source)
        known = {k: v for k, v in source.attrs.items() if isinstance(v, str | float)}
        attrs = {
            "source": "recording",
            **known,
            "pixel_mm": sides[0],
            "source_sha256": _digest(source.values),
        }
        duration, names = float(source["time"][-1]), []

    corrections = corrections_of(result, attrs["source_sha256"]) if result else {}
    corrected = {n: load_tracing(f, source, n, sides).regions for n, f in corrections.items()}
    tracing, traced_on, frame = options.tracing, options.traced_on, options.traced_frame
    if tracing is None and corrections:
        (frame, tracing), traced_on = min(corrections.items()), None
    traced_name = attrs["source"] if traced_on is None else _name(traced_on)
    if isinstance(traced_on, str | Path):
        axes, variable = options.traced_layout or (options.axes, options.variable)
        traced_on = open_stack(Path(traced_on).expanduser(), axes=axes, variable=variable)
    traced: dict[str, Any] = {"tracing": tracing, "traced_on": traced_on, "traced_frame": frame}
    setup = checked_setup(
        source,
        square_shape(shape, sides),
        sides,
        method=options.method,
        weights=options.weights,
        **traced,
    )

    attrs |= {"vtlib_version": version("vtlib"), "method": options.method}
    if setup.weights is not None:
        attrs |= {"weights": setup.weights.name, "weights_sha256": digest_of_files([setup.weights])}
    if setup.tracing is not None:
        attrs |= {"tracing": _name(tracing), "tracing_sha256": _digest(setup.tracing.regions)}
        attrs |= {"traced_on": traced_name, "traced_frame": frame or 0}
    if corrected:
        attrs["corrected_frames"] = " ".join(map(str, sorted(corrected)))
    tiers = options.phone_tier, options.word_tier
    tokens, attrs["tokens"] = find_tokens(
        file, options.labels, duration, *tiers, options.audio, options.audio_offset
    )
    attrs |= {
        name: value
        for name in ("speaker", "visit", "audio_offset")
        if (value := getattr(options, name))
    }
    arrays = [*corrected.values(), *(setup.tracing or ())]
    settings = (
        attrs,
        count,
        names,
        options.contours,
        tokens.to_csv(),
        list(map(_digest, arrays)),
        _code_digest(),
    )
    attrs["settings_sha256"] = _digest(json.dumps(settings, default=float).encode())
    if options.listed_in:
        attrs["listed_in_sha256"] = options.listed_in
    return Plan(chunks, count, (shape, sides), setup, corrected, tokens, options.contours, attrs)


def _name(source: object) -> str:
    return printable_name(source) if isinstance(source, str | Path) else "an array"


def _digest(content: np.ndarray | bytes) -> str:
    return hashlib.sha256(
        content if isinstance(content, bytes) else np.ascontiguousarray(content).data
    ).hexdigest()


@functools.cache
def _code_digest() -> str:
    """An installation from git changes its code, and keeps its version."""
    return digest_of_files(sorted(Path(__file__).parents[1].rglob("*.py")))
