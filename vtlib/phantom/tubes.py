"""Tubes of known width: the simplest test of a distance function."""

import numpy as np
import xarray as xr

from vtlib.geometry import membership_from_distance
from vtlib.schema import make_recording, make_regions

FIELD_MM = 200.0


def tube(
    width_mm: float, *, pixel_mm: float, radius_mm: float | None = None, angle: float = 0.0
) -> xr.DataArray:
    """One frame's regions around a tube that starts, like lips, inside the image.

    It is straight, or turns downwards through a quarter circle of `radius_mm`, and is tilted by
    `angle` degrees. The inferior region is one wall, and the other two share the opposite wall.
    """
    size = round(FIELD_MM / pixel_mm)
    y, x = np.mgrid[:size, :size] * pixel_mm - [[[60.3]], [[100.7]]]
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    along, up = x * cos + y * sin, x * sin - y * cos
    outward = up
    if radius_mm is not None:
        outward = np.hypot(along.clip(0), (up + radius_mm).clip(0)) - radius_mm
        outward = np.where((along < 0) & (up < -radius_mm), -radius_mm, outward)
    inner, outer = (np.minimum(side * outward - width_mm / 2, along + 70) for side in (-1, 1))
    # The two parts of the outer wall overlap, so that it has no seam.
    superior, posterior = np.minimum(outer, 25 - along), np.minimum(outer, along - 15)
    regions = membership_from_distance(np.array([[superior, inner, posterior]]), pixel_mm)
    return make_regions(regions, like=make_recording(regions[:, 0], pixel_mm=pixel_mm, fps=1))
