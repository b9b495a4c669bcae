"""`constrictions`: degree, location and contact at six sites."""

from collections.abc import Iterator
from typing import NamedTuple

import numba
import numpy as np
import xarray as xr

from vtlib.articulation import contact
from vtlib.articulation.sites import find_sites
from vtlib.distance import distance_function
from vtlib.io.pixels import with_square_pixels
from vtlib.outlines import distances_to, outline_of
from vtlib.schema import (
    POSTERIOR,
    RECORDING_DIMS,
    SITES,
    SUPERIOR,
    InputError,
    Quality,
    pixel_size,
    variables,
    with_dims,
)
from vtlib.segmentation.frames import cleaned

TOUCHING_MM, WIDE_MM = 0.5, 10.0  # between these, brightness is tested too
NARROWEST_MM = 1.5  # lines within this of the narrowest are part of the constriction


class Gap(NamedTuple):
    """The narrowest lines across a site."""

    width: float
    station: float
    middles: np.ndarray
    across: np.ndarray


def constrictions(
    regions: xr.DataArray, recording: xr.DataArray | None, *, profile: xr.Dataset | None = None
) -> xr.Dataset:
    """The narrowest gap at the lips and at five sites behind them. See docs/constrictions.md.

    Parameters
    ----------
    regions
        ``(time, region, y, x)`` memberships, as from `vtlib.segment` or `vtlib.analyse`.
    recording
        The frames of those regions, whose brightness tells contact from a narrow gap. Give None
        only for exact outlines, which touch where the tissue does.
    profile
        ``vtlib.distance_function(regions, gridlines=True)``, to save computing it again.

    Returns
    -------
    Dataset
        On ``(time, site)``: ``constriction`` in mm, 0 at contact and NaN if unknown; ``closed``;
        and ``location``, in mm along the tract behind the anchor on the hard palate.

    Examples
    --------
    >>> recording = vtlib.read_recording("talk.avi", preset="usc-68")
    >>> gaps = vtlib.constrictions(vtlib.segment(recording), recording)
    >>> bool(gaps.closed.sel(site="lips").any())
    True
    """
    regions = with_square_pixels(regions)
    pixel_mm, count = pixel_size(regions), regions.sizes["time"]
    images = None if recording is None else _images_of(regions, recording)
    if profile is None or "gridline" not in profile:
        profile = distance_function(regions, gridlines=True)
    _check_same(regions, profile, ("time",), "profile")
    corner = np.array([regions["x"].values[0], regions["y"].values[0]])
    gridlines, widths = profile["gridline"].values - corner, profile["distance"].values
    # Every site is placed from the lips.
    placed = np.isfinite(widths[:, 0]) & (profile["quality"].values & Quality.LIPS_NOT_FOUND == 0)
    degree, station = np.full((2, count, len(SITES)), np.nan, np.float32)
    memberships = regions.values
    for i in np.flatnonzero(placed):
        for site, gap in _gaps(memberships[i], gridlines[i], widths[i], pixel_mm):
            width = 0.0 if gap.width < TOUCHING_MM else gap.width
            if images is not None and 0 < width < WIDE_MM:
                fill = contact.fill_of(images[i], gap.middles, gap.across, pixel_mm)
                width = contact.air_width(width, fill, site)
            degree[i, SITES.index(site)], station[i, SITES.index(site)] = width, gap.station
    location = station - profile["anchor"].values[:, None]
    return xr.Dataset(
        variables(constriction=degree, closed=degree == 0, location=location),
        {"time": regions["time"].variable, "site": list(SITES)},
    )


def _images_of(regions: xr.DataArray, recording: xr.DataArray) -> np.ndarray:
    recording = with_dims(recording, RECORDING_DIMS)
    _check_same(regions, recording, RECORDING_DIMS, "recording")
    return cleaned(recording.values)


def _check_same(
    regions: xr.DataArray, other: xr.DataArray | xr.Dataset, dims: tuple[str, ...], name: str
) -> None:
    for dim in dims:
        if regions.sizes[dim] != other.sizes[dim] or not np.allclose(regions[dim], other[dim]):
            raise InputError(f"The regions and the {name} differ in {dim}. Select both alike.")


def _gaps(
    regions: np.ndarray, gridline: np.ndarray, width: np.ndarray, pixel_mm: float
) -> Iterator[tuple[str, Gap]]:
    known = np.isfinite(width)
    inner, outer, width = (
        a.astype(float) for a in (gridline[known, 0], gridline[known, 2], width[known])
    )
    superior, posterior = (outline_of(regions[r], pixel_mm) for r in (SUPERIOR, POSTERIOR))
    sites = find_sites(outer, superior, posterior)
    for site, stations in sites.stations.items():
        if len(widths := width[stations]):
            yield (
                site,
                Gap(*_narrowest(inner[stations], outer[stations], widths, float(stations.start))),
            )
    if len(sites.velum):
        widths = distances_to(posterior, sites.velum)
        near = widths < widths.min() + NARROWEST_MM
        velum, wall = sites.velum[near].astype(float), posterior[:, 0].astype(float)
        nearest = abs((velum @ (1, 1j))[:, None] - wall @ (1, 1j)).argmin(axis=1)
        yield "velopharyngeal", Gap(*_narrowest(velum, wall[nearest], widths[near], np.nan))


@numba.njit(cache=True)
def _narrowest(
    starts: np.ndarray, ends: np.ndarray, widths: np.ndarray, first: float
) -> tuple[float, float, np.ndarray, np.ndarray]:
    """The fields of a `Gap`, of lines whose first is at the station `first`."""
    least, count, moment, total = widths.min(), 0, 0.0, 0.0
    middles, across = np.empty_like(starts), np.empty_like(starts)
    for i in range(len(widths)):
        # A long constriction has no one narrowest line, so its place is a weighted middle.
        margin = least + NARROWEST_MM - widths[i]
        if margin > 0:
            moment, total = moment + i * margin**2, total + margin**2
            for axis in range(2):
                across[count, axis] = (ends[i, axis] - starts[i, axis]) / 2
                middles[count, axis] = starts[i, axis] + across[count, axis]
            count += 1
    return least, first + moment / total, middles[:count], across[:count]
