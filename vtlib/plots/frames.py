"""Frames side by side, with whatever labels their corpus has."""

import math
from collections.abc import Iterable, Mapping

import matplotlib.pyplot as plt
import numpy as np
import seaborn as sns
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vtlib.schema import pixel_size

WIDTH_INCHES = 8
SCALE_BAR_MM = 50


def frame_grid(frames: Mapping[str, xr.DataArray], *, columns: int) -> tuple[Figure, list[Axes]]:
    """A panel for each ``(y, x)`` frame, titled by its key. The axes are in mm."""
    rows, side = math.ceil(len(frames) / columns), WIDTH_INCHES / columns
    figure = plt.figure(figsize=(WIDTH_INCHES, rows * (side + 0.2)), layout="constrained")
    axes = [figure.add_subplot(rows, columns, index + 1) for index in range(len(frames))]
    for ax, (title, frame) in zip(axes, frames.items(), strict=True):
        half, x, y = pixel_size(frame) / 2, frame["x"].values, frame["y"].values
        extent = (x[0] - half, x[-1] + half, y[-1] + half, y[0] - half)
        # A few very bright pixels near the coil would leave the rest dark.
        white = float(np.percentile(frame, 99.5))
        ax.imshow(frame, "gray", vmin=0, vmax=white, extent=extent, interpolation="nearest")
        ax.set_title(title, size=9, pad=3)
        ax.autoscale(False)
        ax.set_axis_off()
    left, bottom = axes[0].get_xlim()[0] + 6, axes[0].get_ylim()[0] - 6
    axes[0].plot([left, left + SCALE_BAR_MM], [bottom, bottom], color="white", linewidth=1.5)
    axes[0].text(left, bottom - 4, f"{SCALE_BAR_MM} mm", color="white", size=7)
    return figure, axes


def draw_lines(ax: Axes, lines: Iterable[np.ndarray | xr.DataArray]) -> None:
    """Draw ``(point, 2)`` polylines in mm, each in its own colour."""
    lines = list(lines)
    for line, colour in zip(lines, sns.color_palette("bright", len(lines)), strict=True):
        ax.plot(*np.asarray(line).T, color=colour, linewidth=1)


def draw_memberships(ax: Axes, regions: xr.DataArray) -> None:
    """Draw the outlines of one frame's ``(region, y, x)`` memberships."""
    for region, colour in zip(regions, sns.color_palette("bright", len(regions)), strict=True):
        ax.contour(region["x"], region["y"], region, [0.5], colors=[colour], linewidths=1)
