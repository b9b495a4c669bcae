"""The figure of a comparison between visits."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from vtlib.plots.profiles import NARROWER, WIDER, name_anatomy


def change_figure(stations: pd.DataFrame, reference: xr.Dataset) -> Figure:
    """Where on the speaker's outline the airway changed, and the profiles behind that."""
    figure = Figure(figsize=(8, 4.2), layout="constrained")
    axes = figure.subplot_mosaic("ab;ac", width_ratios=[1, 1.7])
    _draw_outline(axes["a"], stations, reference)
    widths, change, x = axes["b"], axes["c"], stations.index
    widths.sharex(change)
    widths.plot(x, stations["before_mm"], "--", color="0.4", label="before")
    widths.plot(x, stations["after_mm"], color="black", label="after")
    widths.set(ylabel="mean width (mm)", ylim=(0, None), xlim=(x[0], x[-1]))
    widths.legend(fontsize=7, ncols=2, frameon=False, loc="lower right")
    name_anatomy(widths, x.to_series().groupby(stations["site"]).mean(), label="")
    # The band is very wide at the cleft behind the lower lip, and would flatten the rest.
    reach = 1.4 * max(stations["change_mm"].abs().max(), 2.5 * stations["detectable_mm"].median())
    change.axhline(0, color="0.4", linewidth=0.8)
    change.fill_between(x, stations["low_mm"], stations["high_mm"], color="0.85", label="95% band")
    change.plot(x, stations["change_mm"], color="black", linewidth=1)
    for sign, colour, name in ((1, WIDER, "wider"), (-1, NARROWER, "narrower")):
        shown = stations["change_mm"].where(
            stations["changed"] & (sign * stations["change_mm"] > 0)
        )
        change.plot(x, shown, ".-", color=colour, label=name)
    change.set(xlabel="mm from the lips", ylabel="after − before (mm)", ylim=(-reach, reach))
    change.legend(fontsize=7, ncols=3, frameon=False, loc="lower right")
    return figure


def _draw_outline(ax: Axes, stations: pd.DataFrame, reference: xr.Dataset) -> None:
    for region in reference["regions"]:
        ax.contourf(region["x"], region["y"], region, [0.5, 2], colors=["0.82"])
    lines = reference["gridline"].values[:, ::2]
    changed = stations["changed"].to_numpy()
    colours = np.where(stations["change_mm"] > 0, WIDER, NARROWER)
    ax.add_collection(LineCollection(list(lines[changed]), colors=colours[changed], linewidths=2))
    for station in range(0, len(lines), 25):
        ax.plot(*lines[station].T, color="0.3", linewidth=0.6)
        ax.annotate(
            str(station),
            lines[station, 0],
            (0, -1),
            "data",
            "offset points",
            size=7,
            ha="center",
            va="top",
        )
    (left, top), (right, bottom) = lines.min(axis=(0, 1)) - 15, lines.max(axis=(0, 1)) + 12
    ax.set(xlim=(left, right), ylim=(bottom, top), aspect=1)
    ax.set_title("mean outline before; mm from the lips", size=8)
    ax.set_axis_off()
