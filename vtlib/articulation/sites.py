"""Where the six sites of constriction lie in one frame."""

from typing import NamedTuple

import numpy as np

from vtlib.distance.landmarks import depths_of
from vtlib.outlines import distances_to

# A place on the roof of the mouth is its distance from the pharyngeal wall, as a share of the upper
# lip's. Unlike a station, that does not move with the tongue, and it scales to a child.
ORAL_SITES = {
    "lips": (1.0, 0.9),
    "alveolar": (0.86, 0.71),
    "palatal": (0.71, 0.5),
    "velar": (0.5, 0.2),
}
ON_THE_WALL = 0.02
PHARYNX_SHARE = 0.28  # below the velum, and mostly above the epiglottis
VELUM_REACH = 0.2  # from its underside: further off is the nose, which tracers end anywhere


class Sites(NamedTuple):
    stations: dict[str, slice]
    """The gridlines of the four oral sites and the pharynx."""
    velum: np.ndarray
    """Points on the velum's outline."""


def find_sites(roof: np.ndarray, superior: np.ndarray, posterior: np.ndarray) -> Sites:
    """`roof` holds the gridlines' outer ends from the lips. The other two are outlines."""
    depth = np.minimum.accumulate(depths_of(roof, posterior))
    mouth_mm = depth[0]

    def first_behind(share: float) -> int:
        return int(np.count_nonzero(depth > share * mouth_mm))

    stations = {name: slice(*map(first_behind, shares)) for name, shares in ORAL_SITES.items()}
    wall = first_behind(ON_THE_WALL)
    stations["pharyngeal"] = slice(wall, wall + round(PHARYNX_SHARE * mouth_mm))
    underside = roof[first_behind(0.35) : first_behind(0.1), None].repeat(2, axis=1)
    points = superior[:, 0]
    return Sites(stations, points[distances_to(underside, points) < VELUM_REACH * mouth_mm])
