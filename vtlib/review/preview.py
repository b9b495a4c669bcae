"""A result and its frames, made small enough for a web page to play."""

import base64
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import xarray as xr

from vtlib.io.netcdf import read_widths
from vtlib.io.pixels import with_square_pixels
from vtlib.schema import SITES, Quality, tokens_of

MAX_FRAMES = 3000  # a longer recording keeps every few, and its worst
MAX_SIDE_PX = 128
SHEET = 16  # frames along each side of one picture
OUTLINE_STEPS = 252
WIDEST_MM, STATIONS = 25, 200
SUSPECTS = 3


class Suspect(NamedTuple):
    flagged: bool
    jump_mm: float
    """How far its widths are from the mean of its two neighbours', on average."""
    frame: int


def worst_frames(result: Path, summary: xr.Dataset) -> tuple[Suspect, ...]:
    """Flagged frames first, then those that jump. Spread out, since faults come in runs."""
    flagged, jumps = summary.variables["quality"].values != 0, np.zeros(summary.sizes["time"])
    for first in range(1, len(jumps) - 1, MAX_FRAMES):
        bends = (
            abs(np.diff(read_widths(result, slice(first - 1, first + MAX_FRAMES + 1)), 2, 0)) / 2
        )
        known = np.isfinite(bends).sum(axis=1)
        jumps[first:][: len(bends)] = np.nansum(bends, axis=1) / known.clip(1)
    rank = jumps + 1000 * flagged
    worst: list[Suspect] = []
    while len(worst) < SUSPECTS and rank.max() >= 0:
        frame = int(rank.argmax())
        worst.append(Suspect(bool(flagged[frame]), round(float(jumps[frame]), 2), frame))
        rank[max(frame - 5, 0) : frame + 6] = -1
    return tuple(worst)


def preview_of(result: xr.Dataset, chunks: Iterable[xr.DataArray], worst: Iterable[Suspect]) -> str:
    """JSON that is safe inside a script element."""
    count = result.sizes["time"]
    kept = np.union1d(
        np.arange(0, count, (count - 1) // MAX_FRAMES + 1), [s.frame for s in worst]
    ).astype(int)
    pictures, outlines, widths, done = [], bytearray(), [], 0
    for chunk in chunks:
        part, rows = (
            slice(done, done + len(chunk)),
            kept[(kept >= done) & (kept < done + len(chunk))] - done,
        )
        size = np.round(np.array(chunk.shape[:0:-1]) * min(MAX_SIDE_PX / max(chunk.shape[1:]), 1))
        frames = np.nan_to_num(chunk.values[rows].astype(np.float32), posinf=0, neginf=0)
        pictures += [
            cv2.resize(f, size.astype(int).tolist(), interpolation=cv2.INTER_AREA) for f in frames
        ]
        for region in (
            np.concatenate(with_square_pixels(result["regions"][part]).values[rows])
            if len(rows)
            else ()
        ):
            outlines += _outline(region)
        widths.append(result["distance"][part].values[rows, :STATIONS])
        done += len(chunk)
    black, white = np.percentile(pictures[:: len(pictures) // 50 + 1], [0.5, 99.5])
    sheets = [
        _sheet((np.array(pictures[i : i + SHEET**2]) - black) / (white - black + 1e-30))
        for i in range(0, len(kept), SHEET**2)
    ]
    gaps = result["constriction"].values[kept].T.astype(float).round(1).astype(object)
    gaps[gaps != gaps] = None  # JSON has no NaN
    content: dict[str, Any] = {
        "frames": kept.tolist(),
        "times": result["time"].values[kept].round(4).tolist(),
        "size": pictures[0].shape[::-1],
        "sheets": sheets,
        "outlines": base64.b64encode(outlines).decode(),
        "heatmap": _heatmap(np.concatenate(widths)),
        "quality": result["quality"].values[kept].tolist(),
        "flags": {flag.value: str(flag.name).lower().replace("_", " ") for flag in Quality},
        "gaps": dict(zip(SITES, gaps.tolist(), strict=True)),
        "tokens": tokens_of(result).to_numpy().tolist(),
    }
    return json.dumps(content).replace("<", "\\u003c")


def _outline(membership: np.ndarray) -> bytes:
    """A count, and that many (x, y) in steps across the frame."""
    fine = cv2.resize(membership, (OUTLINE_STEPS,) * 2) > 0.5
    rings, _ = cv2.findContours(fine.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    points = cv2.approxPolyDP(max(rings, key=len), 0.8, True)[:255] if rings else np.empty(0)
    return bytes([len(points)]) + points.astype(np.uint8).tobytes()


def _sheet(frames: np.ndarray) -> str:
    rows = np.pad(frames, ((0, -len(frames) % SHEET), (0, 0), (0, 0))).reshape(
        -1, SHEET, *frames.shape[1:]
    )
    grey = 255 * rows.clip(0, 1).transpose(0, 2, 1, 3).reshape(-1, SHEET * frames.shape[2]) ** 0.75
    return _jpeg(grey.astype(np.uint8), 65)


def _heatmap(widths: np.ndarray) -> str:
    levels = (np.nan_to_num(widths.T) / WIDEST_MM).clip(0, 1)
    colours = cv2.applyColorMap((255 * levels).astype(np.uint8), cv2.COLORMAP_VIRIDIS)
    colours[np.isnan(widths.T)] = 255
    return _jpeg(colours, 80)


def _jpeg(pixels: np.ndarray, quality: int) -> str:
    _, content = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return "data:image/jpeg;base64," + base64.b64encode(content.data).decode()
