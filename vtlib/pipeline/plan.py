"""All that can be checked and settled about a recording before any frame is segmented."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from vtlib.io.names import printable_name
from vtlib.io.pixels import Sides, square_shape
from vtlib.io.recording import digest_of_array, digest_of_files, open_recording, open_stack
from vtlib.schema import (
    RECORDING_DIMS,
    InputError,
    chunk_length,
    chunks_of,
    pixel_size,
    tokens_of,
    with_dims,
)
from vtlib.segmentation.pipeline import Setup, checked_setup
from vtlib.segmentation.tracing import RecordingSource, load_tracing
from vtlib.study.labelling import find_tokens
from vtlib.study.options import Options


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
    """For the result."""


def plan(recording: Path | xr.Dataset, options: Options, corrections: dict[int, Path]) -> Plan:
    """A dataset holds the frames as ``recording``, and perhaps their tokens."""
    source: RecordingSource
    if isinstance(recording, Path):
        file = open_recording(recording, **options.acquisition())
        source, count, shape, sides = file.stack, file.stack.count, file.stack.shape, file.sides
        chunks = functools.partial(file.chunks, chunk_length(square_shape(shape, sides)))
        attrs = dict(file.attrs)
        tokens, attrs["tokens"] = find_tokens(file, file.duration, options)
    else:
        if any(value is not None for value in options.acquisition().values()):
            raise InputError("An array carries its own pixel size and frame rate: give neither.")
        source = with_dims(recording["recording"], RECORDING_DIMS)
        count, shape, sides = len(source), source.shape[1:], (pixel_size(source),) * 2
        chunks = functools.partial(chunks_of, source)
        known = {k: v for k, v in source.attrs.items() if isinstance(v, str | float)}
        attrs = {"source": "recording", **known, "pixel_mm": sides[0]}
        tokens, attrs["tokens"] = find_tokens(None, float(source["time"][-1]), options)
        if not len(tokens) and len(own := tokens_of(recording)):
            tokens, attrs["tokens"] = own, "the corpus"
    corrected = {n: load_tracing(f, source, n, sides).regions for n, f in corrections.items()}
    if corrected:
        attrs["corrected_frames"] = " ".join(map(str, sorted(corrected)))
    tracing, traced_on, frame = options.tracing, options.traced_on, options.traced_frame
    if tracing is None and corrections:
        (frame, tracing), traced_on = min(corrections.items()), None
    axes, variable = options.traced_layout or (options.axes, options.variable)
    setup = checked_setup(
        source,
        square_shape(shape, sides),
        sides,
        method=options.method or "network",
        weights=options.weights,
        tracing=tracing,
        traced_on=(
            open_stack(traced_on, axes=axes, variable=variable)
            if isinstance(traced_on, Path)
            else traced_on
        ),
        traced_frame=frame,
    )
    attrs["method"] = setup.method
    if setup.weights is not None:
        attrs |= {"weights": setup.weights.name, "weights_sha256": digest_of_files([setup.weights])}
    if setup.tracing is not None:
        attrs |= {
            "tracing": _name(tracing),
            "tracing_sha256": digest_of_array(setup.tracing.regions),
        }
        attrs["traced_on"] = attrs["source"] if traced_on is None else _name(traced_on)
        attrs["traced_frame"] = frame or 0
    named = ("axes", "variable", "speaker", "visit", "audio_offset")
    attrs |= {name: value for name in named if (value := getattr(options, name))}
    return Plan(
        chunks, count, (shape, sides), setup, corrected, tokens, bool(options.contours), attrs
    )


def _name(source: object) -> str:
    return printable_name(source) if isinstance(source, Path) else "an array"
