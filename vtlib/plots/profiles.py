"""Widths along the tract, on an axis that names the anatomy. Every map is colour-blind-safe."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh

CLIP_MM = 20  # as in the thesis
WIDTH_MAP, CHANGE_MAP = "viridis", "RdBu"
WIDER, NARROWER = "#2166ac", "#b2182b"
PLACE_LABEL = "mm from the anchor on the hard palate"
_NAMED = ("lips", "alveolar", "palatal", "velar", "pharyngeal", "epiglottal")


def name_anatomy(ax: Axes, anatomy: pd.Series, label: str = PLACE_LABEL, slant: float = 0) -> None:
    """Write the sites above the axes. `anatomy` maps their names to their places on the x axis."""
    shown = anatomy[anatomy.index.isin(_NAMED)]
    top = ax.secondary_xaxis("top")
    top.set_ticks(
        shown.to_numpy(), shown.index, size=7, rotation=slant, ha="left" if slant else "center"
    )
    top.tick_params(pad=1, labelrotation_mode="anchor")
    ax.set_xlabel(label)


def draw_heatmap(ax: Axes, widths: xr.DataArray) -> QuadMesh:
    """``(time, place)`` widths, with time running down as in the thesis."""
    mesh = ax.pcolormesh(
        widths["place"], widths["time"], widths, cmap=WIDTH_MAP, vmin=0, vmax=CLIP_MM
    )
    ax.yaxis.set_inverted(True)
    ax.set_ylabel("time (s)")
    return mesh


def draw_deviations(ax: Axes, rows: pd.DataFrame, limit_mm: float) -> QuadMesh:
    """A band for each row of differences, whose columns are places. Red is narrower."""
    places, numbers = rows.columns.astype(float), np.arange(len(rows))
    mesh = ax.pcolormesh(places, numbers, rows, cmap=CHANGE_MAP, vmin=-limit_mm, vmax=limit_mm)
    ax.set_yticks(numbers, rows.index, size=8)
    ax.yaxis.set_inverted(True)
    return mesh
