"""Each frame as a row of numbers from which the speaker's size and position are taken out."""

import cv2
import numpy as np
import xarray as xr

from vtlib.articulation.constriction import constrictions
from vtlib.distance import distance_function
from vtlib.distance.landmarks import depths_of
from vtlib.outlines import outline_of
from vtlib.schema import POSTERIOR, RECORDING_DIMS, REGION_DIMS, pixel_size, with_dims
from vtlib.segmentation.frames import cleaned

# Stations that line up between speakers: the lips, three depths of the roof of the mouth as shares
# of its length, and the larynx. Each gets a fixed number among the stations that are kept.
_DEPTHS, _NUMBERS = (0.86, 0.5, 0.1), (0, 5, 15, 23, 40)
_FROM_ROOF_MM, _FROM_CENTRE_MM = np.arange(-4, 25, 3), np.arange(-12, 13, 3)
_PICTURE_PX = 28
_PICTURE_SPAN = (-0.6, 0.8), (-0.35, 1.05)  # backwards and down from the palate, in mouth lengths
_TRACT_SLOPE = np.radians(35)
_STATIONS = _NUMBERS[-1] + 1
VIEWS = {
    "shape": _STATIONS + 12,
    "strips": _STATIONS * (len(_FROM_ROOF_MM) + len(_FROM_CENTRE_MM)),
    "picture": _PICTURE_PX**2,
}


def describe(regions: xr.DataArray, recording: xr.DataArray) -> xr.DataArray:
    """``(time, feature)``, with NaN for a frame whose airway was not found.

    The coordinate ``view`` groups the features. ``shape`` is the widths and constrictions.
    ``strips`` is the brightness along each gridline. ``picture`` is the image in a window on the
    hard palate, which is the same for all frames.
    """
    regions, recording = with_dims(regions, REGION_DIMS), with_dims(recording, RECORDING_DIMS)
    profile, pixel_mm = distance_function(regions, gridlines=True), pixel_size(regions)
    # Without the contact rule, which was partly set on a recording that scores the classifier.
    narrowest = constrictions(regions, None, profile=profile)
    gaps = np.log1p(narrowest["constriction"].fillna(5).values)
    places = narrowest["location"].fillna(0).values[:, :-1] / 10
    corner = np.array([regions["x"].values[0], regions["y"].values[0]])
    gridlines, widths = profile["gridline"].values - corner, profile["distance"].values
    found, memberships = np.flatnonzero(np.isfinite(profile["anchor"].values)), regions.values
    features = np.full((len(regions), sum(VIEWS.values())), np.nan, np.float32)
    images = [_evened(frame, pixel_mm) for frame in cleaned(recording.values)]
    windows = []
    for i in found:
        count = np.isfinite(widths[i]).sum()
        wall = outline_of(memberships[i, POSTERIOR], pixel_mm)
        depth = np.minimum.accumulate(depths_of(gridlines[i, :count, 2], wall))
        knots = [0, *(int((depth > share * depth[0]).sum()) for share in _DEPTHS), count - 1]
        kept = np.interp(range(_STATIONS), _NUMBERS, knots).round().astype(int).clip(0, count - 1)
        lines = gridlines[i, kept]
        windows.append(_window(lines, depth[0]))
        shape = np.sqrt(widths[i, kept]), gaps[i], places[i], [10 * count / depth[0]]
        strips = _sampled(images[i], _across(lines), pixel_mm)
        features[i, : -VIEWS["picture"]] = np.concatenate([*shape, strips])
    if windows:
        window = np.median(windows[:: len(windows) // 200 + 1], axis=0)
        features[found, -VIEWS["picture"] :] = [
            _sampled(images[i], window, pixel_mm) for i in found
        ]
    view = ("feature", np.repeat(list(VIEWS), list(VIEWS.values())))
    return xr.DataArray(
        features, {"time": regions["time"].variable, "view": view}, ("time", "feature")
    )


def _evened(frame: np.ndarray, pixel_mm: float) -> np.ndarray:
    """Without the coil's fall-off, and no sharper than the USC scans."""
    local = cv2.GaussianBlur(frame, (0, 0), 12 / pixel_mm) + 0.1 * frame.mean() + 1e-30
    return cv2.GaussianBlur(np.sqrt(frame / local), (0, 0), 1.2 / pixel_mm)


def _across(lines: np.ndarray) -> np.ndarray:
    """Points on each gridline, from its outer end and from its centre, towards the tongue."""
    dx, dy = np.gradient(cv2.GaussianBlur(lines[:, 1], (1, 5), 0), axis=0).T
    facing = np.sign(lines[-1, 1, 0] - lines[0, 1, 0])
    inward = facing * np.column_stack([-dy, dx]) / (np.hypot(dx, dy)[:, None] + 1e-9)
    starts = ((lines[:, 2], _FROM_ROOF_MM), (lines[:, 1], _FROM_CENTRE_MM))
    return np.hstack([start[:, None] + mm[:, None] * inward[:, None] for start, mm in starts])


def _window(lines: np.ndarray, mouth_mm: float) -> np.ndarray:
    across, down = lines[-1, 1] - lines[0, 1]
    tilt, facing = np.arctan2(down, abs(across)) - _TRACT_SLOPE, np.array([np.sign(across), 1])
    axes = np.array([[np.cos(tilt), np.sin(tilt)], [-np.sin(tilt), np.cos(tilt)]]) * facing
    grid = np.dstack(np.meshgrid(*(np.linspace(*span, _PICTURE_PX) for span in _PICTURE_SPAN)))
    return lines[_NUMBERS[1] : _NUMBERS[2], 2].mean(axis=0) + mouth_mm * grid @ axes


def _sampled(image: np.ndarray, points: np.ndarray, pixel_mm: float) -> np.ndarray:
    x, y = np.moveaxis(points / pixel_mm, -1, 0).astype(np.float32, order="C")
    return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).ravel()
