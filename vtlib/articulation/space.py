"""Profiles on an axis that stays still: millimetres from the anchor on the hard palate."""

import numpy as np
import pandas as pd
import xarray as xr

from vtlib.articulation.sites import find_sites
from vtlib.articulation.tables import frames_of
from vtlib.distance import distance_function
from vtlib.outlines import outline_of
from vtlib.schema import POSTERIOR, SUPERIOR, InputError, Quality, pixel_size

PLACES_MM = np.arange(-80.0, 151.0)
SHAPE_FRAMES = 256


def usable(profile: xr.Dataset) -> np.ndarray:
    """The frames whose widths can be trusted. A larynx out of view spoils none of them."""
    return profile["quality"].values | Quality.LARYNX_NOT_FOUND == Quality.LARYNX_NOT_FOUND


def anchored(profile: xr.Dataset) -> xr.DataArray:
    """``(time, place)`` widths, where ``place`` is station minus anchor. Flagged frames are NaN."""
    widths = np.full((profile.sizes["time"], len(PLACES_MM)), np.nan, np.float32)
    station, distance, anchor = (profile[n].values for n in ("station", "distance", "anchor"))
    for i in np.flatnonzero(usable(profile) & np.isfinite(anchor)):
        widths[i] = np.interp(PLACES_MM + anchor[i], station, distance[i], np.nan, np.nan)
    return xr.DataArray(widths, {"time": profile["time"], "place": PLACES_MM}, name="width")


def token_means(widths: np.ndarray, time: np.ndarray, tokens: pd.DataFrame) -> np.ndarray:
    """Each token's mean of the ``(time, place)`` widths that are known."""
    spans, _ = frames_of(tokens, time)
    known, filled = np.isfinite(widths), np.nan_to_num(widths)
    sums, counts = (np.array([a[span].sum(axis=0) for span in spans]) for a in (filled, known))
    return (sums / np.where(counts, counts, np.nan)).reshape(len(spans), widths.shape[1])


def mean_shape(regions: xr.DataArray) -> xr.Dataset:
    """The distance function of the frames' mean, with the ``site`` that each station belongs to.

    It holds that mean as ``regions``, and only the stations that were measured.
    """
    some = regions.isel(time=slice(None, None, regions.sizes["time"] // SHAPE_FRAMES + 1))
    mean = some.mean("time").drop_vars("quality", errors="ignore")
    shape = distance_function(mean, gridlines=True).isel(time=0, drop=True)
    shape = shape.isel(station=shape["distance"].notnull())
    if not shape.sizes["station"]:
        raise InputError("Its frames have no airway in common.")
    corner = np.array([mean["x"].values[0], mean["y"].values[0]])
    walls = (outline_of(mean.values[r], pixel_size(mean)) for r in (SUPERIOR, POSTERIOR))
    stations = find_sites(shape["gridline"].values[:, 2] - corner, *walls).stations
    site = np.full(shape.sizes["station"], "", object)
    for name, span in stations.items():
        site[span] = name
    site[stations["pharyngeal"].stop :] = "epiglottal"
    site[stations["velar"].stop : stations["pharyngeal"].start] = "uvular"
    site[stations["lips"].stop : stations["alveolar"].start] = "dental"
    return shape.assign(regions=mean, site=("station", site))


def anatomy_of(shape: xr.Dataset) -> pd.Series:
    """The middle of each site of a `mean_shape`, in mm from the anchor."""
    places = pd.Series(shape["station"].values - float(shape["anchor"]))
    return places.groupby(shape["site"].values, sort=False).mean()
