"""Named contours over frames, in a figure or a video."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

import av
import cv2
import numpy as np
import xarray as xr

from vtlib.io.atomic import replacing
from vtlib.schema import pixel_size

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Neighbours differ in lightness as well as hue.
COLOURS = {
    "epiglottis": "#ffffff",
    "tongue": "#ff6e3a",
    "incisor": "#00fccf",
    "lower_lip": "#ff5aaf",
    "jaw": "#ffdc3d",
    "trachea": "#008df9",
    "pharynx": "#00c864",
    "palate": "#00c2f9",
    "velum": "#ffff80",
    "nasal_cavity": "#b06bff",
    "nose": "#afff2a",
    "upper_lip": "#f60239",
}
VIDEO_PX, _KEY_PX = 336, 96


def draw_contours(ax: "Axes", contours: xr.DataArray) -> None:
    """One frame's ``(contour, point, axis)`` polylines, labelled for a legend."""
    for name, line in zip(contours["contour"].values, contours.values, strict=True):
        ax.plot(*line.T, color=COLOURS[name], linewidth=1.1, label=name.replace("_", " "))


def draw_label_map(ax: "Axes", numbers: np.ndarray, names: Sequence[str]) -> None:
    """Over the frame in `ax`, the pixels whose `numbers` are places in `names`."""
    colours = np.zeros((*numbers.shape, 4), np.uint8)
    for number, (name, other) in enumerate(
        zip(names, list(COLOURS.values())[1:] * 2, strict=False)
    ):
        colours[numbers == number] = *bytes.fromhex(COLOURS.get(name, other)[1:]), 255
    ax.imshow(colours, extent=ax.images[0].get_extent(), interpolation="nearest")


def write_overlay(
    path: Path, chunks: Iterable[xr.DataArray], contours: xr.DataArray, fps: float
) -> None:
    """An MP4 of a recording's `chunks` with its `contours`, which are read a chunk at a time."""
    colours = [tuple(bytes.fromhex(COLOURS[name][1:])) for name in contours["contour"].values]
    with replacing(path) as temporary, av.open(f"file:{temporary}", "w", "mp4") as container:
        rate = Fraction(fps).limit_denominator(1001)
        stream = container.add_stream("libx264", rate, {"preset": "ultrafast", "threads": "1"})
        done, white = 0, 0.0
        for chunk in chunks:
            size = 2 * np.round(
                np.array(chunk.shape[:0:-1]) * VIDEO_PX / chunk.shape[1] / 2
            ).astype(int)
            if not done:
                canvas = _with_key(size, contours["contour"].values, colours)
                stream.height, stream.width = canvas.shape[:2]
            frames = np.nan_to_num(chunk.values.astype(np.float32), posinf=0, neginf=0)
            white = white or float(np.percentile(frames[len(frames) // 2 :], 99.5))
            corner = np.array([chunk["x"].values[0], chunk["y"].values[0]])
            lines = (contours[done : done + len(chunk)].values - corner) / pixel_size(chunk)
            lines = (lines + 0.5) * size / chunk.shape[:0:-1] - 0.5
            for frame, found in zip(frames, lines, strict=True):
                grey = cv2.resize(
                    cv2.convertScaleAbs(frame, alpha=255 / (white or 1)), size.tolist()
                )
                picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
                for line, colour in zip(found, colours, strict=True):
                    if np.isfinite(line[0, 0]):
                        cv2.polylines(
                            picture,
                            [(16 * line).astype(np.int32)],
                            False,
                            colour,
                            1,
                            cv2.LINE_AA,
                            4,
                        )
                canvas[:, : size[0]] = picture
                planes: Any = cv2.cvtColor(canvas, cv2.COLOR_RGB2YUV_I420)  # faster than FFmpeg's
                container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
            done += len(chunk)
        container.mux(stream.encode())


def _with_key(size: np.ndarray, names: np.ndarray, colours: list[tuple[int, ...]]) -> np.ndarray:
    canvas = np.zeros((size[1], size[0] + _KEY_PX, 3), np.uint8)
    for row, (name, colour) in enumerate(zip(names, colours, strict=True)):
        place = int(size[0]) + 6, 24 + 26 * row
        cv2.putText(
            canvas,
            name.replace("_", " "),
            place,
            cv2.FONT_HERSHEY_SIMPLEX,
            0.4,
            colour,
            1,
            cv2.LINE_AA,
        )
    return canvas
