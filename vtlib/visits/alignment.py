"""One set of gridlines for several recordings of a speaker, laid by the parts that stay still."""

from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy.optimize import least_squares
from skimage.transform import EuclideanTransform

from vtlib.distance.gridlines import wall_offsets
from vtlib.geometry import arc_length, points_at
from vtlib.outlines import distances_to, outline_of
from vtlib.schema import INFERIOR, POSTERIOR, SUPERIOR, InputError, chunk_length, pixel_size

REACH_MM = 30.0
POINTS = 30
BONY_SITES = {SUPERIOR: ("alveolar", "palatal"), POSTERIOR: ("pharyngeal",)}


class Alignment(NamedTuple):
    matrix: np.ndarray
    """3 × 3: a turn, a shift and perhaps a mirror, from mm in the reference to the recording."""
    misfit_mm: float
    """The RMS distance that is left between the two palates and pharyngeal walls."""

    def carry(self, points: np.ndarray) -> np.ndarray:
        return points @ self.matrix[:2, :2].T + self.matrix[:2, 2]


def align(reference: xr.Dataset, shape: xr.Dataset) -> Alignment:
    """Fit one `mean_shape` to another by the hard palate and the pharyngeal wall alone."""
    source, target = _still_points(reference), _still_points(shape)
    facing = np.prod([np.sign(p[-1, :, 0].mean() - p[0, :, 0].mean()) for p in (source, target)])
    mirror = np.diag([facing, 1, 1])
    start = EuclideanTransform.from_estimate(
        source.reshape(-1, 2) * [facing, 1], target.reshape(-1, 2)
    )
    regions, centre = shape["regions"], target.mean(axis=(0, 1))
    outlines = [
        outline_of(regions.values[r], pixel_size(regions)) + _corner(regions) for r in BONY_SITES
    ]

    def adjusted(step: np.ndarray) -> Alignment:
        turn = EuclideanTransform(rotation=step[2] / 50).params  # in mm at the points, as the shift
        turn[:2, 2] = centre + step[:2] - turn[:2, :2] @ centre
        return Alignment(turn @ start.params @ mirror, np.nan)

    def gaps(step: np.ndarray) -> np.ndarray:
        points = adjusted(step - 1).carry(source)
        return np.concatenate([distances_to(*each) for each in zip(outlines, points, strict=True)])

    # Steps count from 1, because the differences that give the slopes are relative.
    fit = least_squares(gaps, np.ones(3), diff_step=0.02, loss="soft_l1", f_scale=0.5, xtol=1e-3)
    return adjusted(fit.x - 1)._replace(misfit_mm=float(np.sqrt(np.mean(fit.fun**2))))


def widths_on(reference: xr.Dataset, regions: xr.DataArray, alignment: Alignment) -> np.ndarray:
    """``(time, station)`` widths on the reference's gridlines, which no tongue moves."""
    pixel_mm, gridline = pixel_size(regions), reference["gridline"].values.astype(float)
    dx, dy = np.gradient(gridline[:, 1], axis=0).T
    outward = np.column_stack([dy, -dx]) / np.hypot(dx, dy)[:, None]
    outward *= np.sign(np.sum(outward * (gridline[:, 2] - gridline[:, 0])))
    outward = outward @ alignment.matrix[:2, :2].T
    centres = alignment.carry(gridline[:, 1]) - _corner(regions)
    widths = np.full((regions.sizes["time"], len(centres)), np.nan, np.float32)
    stations, length = np.arange(len(centres)), chunk_length(regions.shape[2:])
    for first in range(0, len(widths), length):
        for i, frame in enumerate(regions[first : first + length].values, first):
            outer = np.maximum(frame[SUPERIOR], frame[POSTERIOR])
            width = wall_offsets(frame[INFERIOR], centres, -outward, pixel_mm, REACH_MM)
            width += wall_offsets(outer, centres, outward, pixel_mm, REACH_MM)
            if (known := np.isfinite(width)).any():
                widths[i] = np.interp(stations, stations[known], width[known], np.nan, np.nan)
    return np.maximum(widths, 0)


def _still_points(shape: xr.Dataset) -> np.ndarray:
    """``(wall, point, axis)``: evenly along the hard palate, and along the pharyngeal wall."""
    outer, site = shape["gridline"].values[:, 2].astype(float), shape["site"].values
    lines = [outer[np.isin(site, names)] for names in BONY_SITES.values()]
    if min(map(len, lines)) < 5:
        raise InputError("It does not show both the hard palate and the pharyngeal wall.")
    return np.array(
        [points_at(line, np.linspace(0, arc_length(line)[-1], POINTS)) for line in lines]
    )


def _corner(regions: xr.DataArray) -> np.ndarray:
    return np.array([regions["x"].values[0], regions["y"].values[0]])
