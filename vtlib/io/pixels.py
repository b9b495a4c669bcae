"""Between a file's own pixels, whose sides may differ, and the square ones that the methods need.

Both grids start at the centre of the first pixel, so a place in mm is the same on either.
"""

import re

import cv2
import numpy as np
import xarray as xr

from vtlib.schema import INFERIOR, POSTERIOR, REGION_DIMS, InputError, with_dims

Sides = tuple[float, float]
PixelSize = float | Sides | str


def sides_of(given: PixelSize) -> Sides:
    """A pixel's width and height, from one number, a pair, or text such as ``2.4x3``."""
    parts = re.split(r"[x×]", given.lower().replace(",", ".")) if isinstance(given, str) else given
    try:
        width, height = np.broadcast_to(np.array(parts, float), 2).tolist()
    except ValueError as error:
        raise InputError(
            f"The pixel size {given!r} is not like 2.4, or 2.4x3 across by down."
        ) from error
    return width, height


def square_shape(shape: tuple[int, ...], sides: Sides) -> tuple[int, ...]:
    return tuple(
        int((n - 1) * s / min(sides) + 1e-6) + 1 for n, s in zip(shape, sides[::-1], strict=True)
    )


def squared(planes: np.ndarray, sides: Sides, *, cubic: bool = False) -> np.ndarray:
    """``(..., y, x)`` planes on square pixels with the shorter of `sides`."""
    if sides[0] == sides[1]:
        return planes
    shape = square_shape(planes.shape[-2:], sides)
    return _resampled(planes, min(sides) / np.array(sides), shape, cubic)


def on_own_grid(regions: xr.DataArray, shape: tuple[int, ...], sides: Sides) -> xr.DataArray:
    """Undo `squared`, for ``(time, region, y, x)`` memberships."""
    if sides[0] == sides[1]:
        return regions
    return _relabelled(
        regions, _resampled(regions.values, np.array(sides) / min(sides), shape), sides
    )


def with_square_pixels(regions: xr.DataArray) -> xr.DataArray:
    """``(time, region, y, x)`` memberships on square pixels, from those of any shape."""
    regions = with_dims(regions, REGION_DIMS)
    steps = [np.diff(regions[dim].values) if dim in regions.coords else np.empty(0) for dim in "xy"]
    if not all(len(s) and s[0] > 0 and np.allclose(s, s[0], rtol=1e-4) for s in steps):
        return regions  # `pixel_size` says what is wrong with them
    width, height = (float(s.mean()) for s in steps)
    if np.isclose(width, height, rtol=1e-4):
        return regions
    return _relabelled(regions, squared(regions.values, (width, height)), (min(width, height),) * 2)


def rows_in_view(regions: np.ndarray) -> slice:
    """The rows of one frame's ``(region, y, x)`` memberships, without black bars above and below.

    A bar cuts the pharyngeal wall off at once, where a true outline fades over a pixel or two.
    """
    used = np.flatnonzero(regions.any(axis=(0, 2)))
    first, last = (regions[:, row].max(axis=1) > 0.5 for row in used[[0, -1]])
    height = regions.shape[1]
    # Tracers often stop one row short of the image's edge, and that is no bar.
    barred_above = used[0] > 1 and first[POSTERIOR]
    barred_below = used[-1] < height - 2 and last[POSTERIOR] and last[INFERIOR]
    return slice(used[0] if barred_above else 0, used[-1] + 1 if barred_below else height)


def _relabelled(like: xr.DataArray, values: np.ndarray, sides: Sides) -> xr.DataArray:
    counts = values.shape[:-3:-1]
    mm = {
        d: (d, like[d].values[0] + np.arange(n) * s, {"units": "mm"})
        for d, n, s in zip("xy", counts, sides, strict=True)
    }
    return xr.DataArray(
        values, {**like.drop_vars(["x", "y"]).coords, **mm}, like.dims, like.name, like.attrs
    )


def _resampled(
    planes: np.ndarray, steps: np.ndarray, shape: tuple[int, ...], cubic: bool = False
) -> np.ndarray:
    flags = (cv2.INTER_CUBIC if cubic else cv2.INTER_LINEAR) | cv2.WARP_INVERSE_MAP
    moved = [
        cv2.warpAffine(
            plane, np.eye(2, 3) * steps[:, None], shape[::-1], None, flags, cv2.BORDER_REPLICATE
        )
        for plane in planes.astype(np.float32).reshape(-1, *planes.shape[-2:])
    ]
    return np.reshape(moved, (*planes.shape[:-2], *shape))
