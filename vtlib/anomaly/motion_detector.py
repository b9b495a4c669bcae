"""Our detector: does any patch of the tongue move less than the rest of it implies?

Healthy frames give the covariance of motion across the tongue. With it, a matched filter finds the
local bump that best explains what is unusual in a frame. Each frame is judged alone, so a speaker's
timing, and the phrase, do not matter.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA

from vtlib import splits
from vtlib.anomaly.case import Case, grid_of, motion_on
from vtlib.io.arrays import load_arrays, save_arrays
from vtlib.schema import InputError

KIND = "motion detector"
MIN_SPEAKERS, FOLDS = 8, 8
NODES, SPAN = 9, 2.0  # along each axis, out to this many SDs of the tongue's extent
REACH = 0.25  # of a node, in those SDs
LEAST_COVER = 0.12
SMOOTHING = 1.5  # frames
PATCH = 1.5  # nodes
MODES = 60
NOISE_MM2 = 10.0  # a mode with less variance than this, over all nodes, is mostly noise
STILL_MM2 = 0.25  # keeps the share of a movement finite where there is none


class Nodes(NamedTuple):
    """A field on a lattice that is stretched to its tongue, so that speakers line up."""

    values: np.ndarray
    """``(time, component, x, y, z)``"""
    cover: np.ndarray
    """How much of each node lies in the tongue."""
    places: list[np.ndarray]


class Healthy(NamedTuple):
    inside: np.ndarray
    """The nodes that are in most tongues."""
    mean: np.ndarray
    filters: np.ndarray

    def lost(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The ``(time, node)`` mm that are missing from the movement, and each node's share."""
        seen = values[..., self.inside]
        bumps = ((seen.reshape(len(seen), -1) - self.mean) @ self.filters).reshape(seen.shape)
        expected = seen - bumps
        against, size = -(bumps * expected).sum(axis=1), (expected**2).sum(axis=1) + STILL_MM2
        return against / np.sqrt(size), against.sum(axis=0) / size.sum(axis=0)


@dataclass(frozen=True)
class MotionDetector:
    """Finds a patch of the tongue that moves less than the rest of it implies.

    Make one with `fit` or `load`. See docs/anomaly.md.

    Examples
    --------
    >>> from vtlib.anomaly import MotionDetector, read_cohort
    >>> detector = MotionDetector.fit(read_cohort("healthy.csv"))
    >>> (case,) = read_cohort("new.csv")
    >>> detector.score(case).score.shape
    ()
    """

    healthy: Healthy
    spread: np.ndarray
    """Of each node's lost share, in healthy speakers who were left out of the fit."""
    scores: np.ndarray
    """Of those speakers."""
    grid: str

    @classmethod
    def fit(cls, healthy: Sequence[Case]) -> "MotionDetector":
        """Learn from `healthy`, the cases of at least 8 speakers from `read_cohort`."""
        speakers = [case.speaker for case in healthy]
        if (count := len(set(speakers))) < MIN_SPEAKERS:
            raise InputError(f"Expected {MIN_SPEAKERS} healthy speakers or more, not {count}.")
        grid = grid_of(healthy[0].read_motion())
        values, covers, _ = zip(*(on_nodes(motion_on(case, grid)) for case in healthy), strict=True)
        inside = np.mean(covers, axis=0) > LEAST_COVER
        left_out: dict[int, np.ndarray] = {}
        for train, test in splits.by_speaker(speakers, FOLDS):
            model = _fitted([values[row] for row in train], inside)
            left_out |= {row: model.lost(values[row])[1] for row in test}
        shares = np.array([left_out[row] for row in range(len(healthy))])
        others = np.sqrt(((shares**2).sum(axis=0) - shares**2) / (len(shares) - 1))
        return cls(
            _fitted(values, inside), others.mean(axis=0), (shares / others).max(axis=1), grid
        )

    def score(self, case: Case) -> xr.Dataset:
        """How unusual a recording is, and when and where. docs/anomaly.md has the variables.

        Parameters
        ----------
        case
            One recording from `read_cohort`, on the same voxels as the healthy ones.
        """
        nodes = on_nodes(motion_on(case, self.grid))
        lost_mm, share = self.healthy.lost(nodes.values)
        lost = np.full((len(lost_mm), *nodes.cover.shape), np.nan, np.float32)
        surprise = lost[0].copy()
        lost[:, self.healthy.inside], surprise[self.healthy.inside] = lost_mm, share / self.spread
        peak, mm = np.unravel_index(np.nanargmax(surprise), surprise.shape), {"units": "mm"}
        return xr.Dataset(
            {
                "score": surprise[peak],
                "p_value": p_value(surprise[peak], self.scores),
                "peak_frame": np.moveaxis(lost, 0, -1)[peak].argmax(),
                **{
                    f"peak_{d}": ((), p[i], mm)
                    for d, p, i in zip("xyz", nodes.places, peak, strict=True)
                },
                "surprise": (("x", "y", "z"), surprise),
                "lost": (("time", "x", "y", "z"), lost, mm),
            },
            dict(zip("xyz", nodes.places, strict=True)),
        )

    def save(self, path: str | Path) -> None:
        """Write the detector to the file `path`, as safetensors."""
        save_arrays(path, KIND, self.arrays(), grid=self.grid)

    @classmethod
    def load(cls, path: str | Path) -> "MotionDetector":
        """Read the detector that `save` wrote to `path`."""
        arrays, notes = load_arrays(path, KIND)
        return cls.of(arrays, notes["grid"])

    def arrays(self) -> dict[str, np.ndarray]:
        return {**self.healthy._asdict(), "spread": self.spread, "scores": self.scores}

    @classmethod
    def of(cls, arrays: dict[str, np.ndarray], grid: str) -> "MotionDetector":
        healthy = Healthy(*(arrays[name] for name in Healthy._fields))
        return cls(healthy, arrays["spread"], arrays["scores"], grid)


def on_nodes(motion: xr.DataArray) -> Nodes:
    """Local means over the tongue, which is where the field is ever other than 0."""
    field = motion.values
    tongue = np.asarray(field.any(axis=(0, 1)), np.float32)
    cover, places = tongue, []
    for axis, dim in enumerate("xyz"):
        mm, mass = motion[dim].values, tongue.sum(axis=tuple({0, 1, 2} - {axis}))
        centre = np.average(mm, weights=mass)
        extent = max(np.sqrt(np.average((mm - centre) ** 2, weights=mass)), (mm[1] - mm[0]) / 2)
        places.append(centre + extent * np.linspace(-SPAN, SPAN, NODES))
        reach = max(REACH * extent, (mm[1] - mm[0]) / 2)
        weights = np.exp(-0.5 * ((mm[:, None] - places[-1]) / reach) ** 2) * (mm[1] - mm[0])
        weights = np.float32(weights / (reach * np.sqrt(2 * np.pi)))
        # Each pass takes the first spatial axis that is left, and puts its nodes last.
        field, cover = (np.tensordot(a, weights, (-3, 0)) for a in (field, cover))
    return Nodes(
        gaussian_filter(field / np.maximum(cover, 1e-12), SMOOTHING, axes=0), cover, places
    )


def _fitted(values: Sequence[np.ndarray], inside: np.ndarray) -> Healthy:
    rows = np.concatenate([each[..., inside].reshape(len(each), -1) for each in values])
    pca = PCA(min(MODES, *rows.shape), random_state=0).fit(rows)
    nodes = np.argwhere(inside)
    bumps = np.kron(np.eye(3), np.exp(-0.5 * cdist(nodes, nodes, "sqeuclidean") / PATCH**2))
    healthy_share = pca.explained_variance_ / (pca.explained_variance_ + NOISE_MM2)
    filters = bumps - pca.components_.T * healthy_share @ (pca.components_ @ bumps)
    return Healthy(inside, pca.mean_, (filters / (filters * bumps).sum(axis=0)).astype(np.float32))


def p_value(score: float, healthy: np.ndarray) -> float:
    """The share of healthy recordings that score as high, counting this one as one of them."""
    return (1 + np.count_nonzero(healthy >= score)) / (1 + len(healthy))
