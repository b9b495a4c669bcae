"""Results drawn over a frame whose axes are in mm."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from vtlib.plots.frames import draw_memberships


def draw_comparison(ax: Axes, predicted: xr.DataArray, reference: xr.DataArray) -> None:
    """One frame's predicted regions in colour, over the reference in white."""
    for region in reference:
        ax.contour(region["x"], region["y"], region, [0.5], colors="white", linewidths=0.6)
    draw_memberships(ax, predicted)


def draw_gridlines(ax: Axes, gridline: np.ndarray, interpolated: np.ndarray) -> None:
    """Every other one of ``(station, end, axis)`` gridlines, interpolated ones in magenta."""
    gridline = np.asarray(gridline)
    colours = np.where(interpolated, "magenta", "cyan")[::2]
    ax.add_collection(LineCollection(list(gridline[::2]), colors=colours, linewidths=0.5))
    ax.plot(*gridline[:, 1].T, color="yellow", linewidth=0.9)
