"""The vocal tract distance function: airway width at every millimetre from the lips."""

from typing import NamedTuple

import numpy as np
import xarray as xr
from tqdm.auto import tqdm

from vtlib.distance.centreline import STEP_MM, Walls, find_centreline
from vtlib.distance.gridlines import wall_offsets
from vtlib.distance.landmarks import find_anchor, find_larynx, find_lips
from vtlib.io.pixels import rows_in_view, with_square_pixels
from vtlib.schema import (
    INFERIOR,
    POSTERIOR,
    SUPERIOR,
    InputError,
    Quality,
    pixel_size,
    variables,
)

STATIONS = 300
REACH_MM = 50.0
MAX_INTERPOLATED = 0.15
# A gridline that runs this much further than the nearest wall has left the airway: on the inner
# side into the cleft behind the lower lip, on the outer side up the nasopharynx. The outer limit
# is wider, because passing the tip of the velum to the pharyngeal wall is a true measurement.
INNER_DETOUR_MM = 8.0
OUTER_DETOUR_MM = 15.0


class Profile(NamedTuple):
    distance: np.ndarray = np.empty(0)
    interpolated: np.ndarray = np.empty(0, bool)
    gridline: np.ndarray = np.empty((0, 3, 2))
    anchor: float = np.nan
    length: float = np.nan
    quality: int = 0


def distance_function(
    regions: xr.DataArray, *, gridlines: bool = False, progress: bool = False
) -> xr.Dataset:
    """Measure the airway's width on gridlines 1 mm apart, from the lips to the larynx.

    This follows van Leeuwen (2019, section 4.3.2), but measures between the separate regions on a
    centreline that needs no thinning. `vtlib.distance.thinning` is the thesis's own route.

    Parameters
    ----------
    regions
        ``(time, region, y, x)`` memberships, as from `vtlib.segment` or `vtlib.analyse`. The
        head is upright and may face either way.
    gridlines
        Also return ``gridline`` ``(time, station, end, axis)``: the inner end, centre and outer
        end of each gridline in mm.
    progress
        Whether to show a progress bar.

    Returns
    -------
    Dataset
        ``distance`` and ``interpolated`` ``(time, station)``; ``anchor``, ``length`` and
        ``quality`` ``(time)``. Lengths are mm. Contact is 0, and unknown is NaN.

    Examples
    --------
    >>> recording = vtlib.read_recording("talk.avi", preset="usc-68")
    >>> profile = vtlib.distance_function(vtlib.segment(recording))
    >>> width_mm = profile.distance.sel(station=60)  # 60 mm behind the lips, in every frame
    >>> width_mm.dims
    ('time',)
    """
    regions = with_square_pixels(regions)
    pixel_mm, count = pixel_size(regions), regions.sizes["time"]
    memberships = regions.values
    if (memberships < -0.01).any() or (memberships > 1.01).any():
        raise InputError("Memberships must lie in 0..1. Divide a 0/255 mask by 255.")
    distance = np.full((count, STATIONS), np.nan, np.float32)
    interpolated = np.zeros((count, STATIONS), bool)
    lines = np.full((count if gridlines else 0, STATIONS, 3, 2), np.nan, np.float32)
    anchor, length = np.empty((2, count), np.float32)
    quality = np.empty(count, np.uint16)
    for i, frame in enumerate(tqdm(memberships, unit="frame", disable=not progress)):
        profile = _measure(np.ascontiguousarray(frame, np.float32), pixel_mm)
        n = len(profile.distance)
        distance[i, :n], interpolated[i, :n] = profile.distance, profile.interpolated
        anchor[i], length[i], quality[i] = profile.anchor, profile.length, profile.quality
        if gridlines:
            lines[i, :n] = profile.gridline
    if "quality" in regions.coords:
        # A blank frame has no regions, which is no second fault.
        earlier = regions["quality"].values.astype(np.uint16)
        quality = np.where(earlier & Quality.BLANK_FRAME, earlier, earlier | quality)

    def mm(meaning: str) -> dict[str, str]:
        return {"long_name": meaning, "units": "mm"}

    result = xr.Dataset(
        variables(
            distance=distance,
            interpolated=interpolated,
            anchor=anchor,
            length=length,
            quality=quality,
        ),
        {
            "time": regions["time"].variable,
            "station": ("station", np.arange(STATIONS) * STEP_MM, mm("distance from the lips")),
        },
    )
    if gridlines:
        lines += np.array([regions["x"].values[0], regions["y"].values[0]], np.float32)
        result["gridline"] = (("time", "station", "end", "axis"), lines, mm("gridline"))
        result = result.assign_coords(end=["inner", "centre", "outer"], axis=["x", "y"])
    return result


def _measure(regions: np.ndarray, pixel_mm: float) -> Profile:
    if not (regions.max(axis=(1, 2)) > 0.5).all():
        return Profile(quality=Quality.EMPTY_REGION)
    regions = np.ascontiguousarray(regions[:, : rows_in_view(regions).stop])
    walls = Walls.of(regions, pixel_mm)
    centreline = find_centreline(walls)
    if centreline is None:
        return Profile(quality=Quality.NO_AIRWAY)
    points, outward = centreline
    clearance = walls.clearances(points)
    to_outer = np.minimum(clearance[SUPERIOR], clearance[POSTERIOR])
    inner = wall_offsets(walls.inner, points, -outward, pixel_mm, REACH_MM)
    outer = wall_offsets(walls.outer, points, outward, pixel_mm, REACH_MM)
    measured = (np.abs(inner) <= clearance[INFERIOR] + INNER_DETOUR_MM) & (
        np.abs(outer) <= to_outer + OUTER_DETOUR_MM
    )
    lips = find_lips((clearance[INFERIOR] + to_outer) / 2, measured)
    if lips is None:
        return Profile(quality=Quality.NO_AIRWAY)
    larynx = find_larynx(regions, points[lips:], clearance[:, lips:], pixel_mm)
    known = np.flatnonzero(measured)
    last = known[-1] if larynx is None else lips + int(larynx)
    kept = np.arange(lips, min(last + 1, lips + STATIONS))
    inner, outer = (np.interp(kept, known, offset[known]) for offset in (inner, outer))
    offsets = np.stack([-inner, np.zeros_like(inner), outer], axis=1)
    gridline = points[kept, None] + offsets[..., None] * outward[kept, None]
    anchor = find_anchor(gridline[:, 2], walls.outlines[POSTERIOR])
    quality = (
        Quality.LIPS_NOT_FOUND * (lips == 0)
        | Quality.LARYNX_NOT_FOUND * (larynx is None)
        | Quality.MUCH_INTERPOLATED * bool(measured[kept].mean() < 1 - MAX_INTERPOLATED)
    )
    return Profile(
        distance=np.maximum(inner + outer, 0),
        interpolated=~measured[kept],
        gridline=gridline,
        anchor=np.nan if anchor is None else anchor * STEP_MM,
        length=np.nan if larynx is None or lips == 0 else larynx * STEP_MM,
        quality=quality,
    )
