"""Whether a narrow gap between two outlines holds air or tissue.

Tracers leave a gap where articulators touch, and segmenters learn that from them. The image still
tells the two apart: air darkens a gap, and tissue does not.
"""

import math
from typing import NamedTuple

import numba
import numpy as np

from vtlib.distance.gridlines import sample

TISSUE_MM = 7
AIR = 0.3  # a gap this dark, relative to the tissue beside it, is all air


class Rule(NamedTuple):
    shut: float
    """The fill at which a gap is shut."""
    slack_mm: float
    """The widest gap that outlines leave at contact."""


TONGUE = Rule(shut=0.75, slack_mm=4.0)
RULES = {
    "lips": Rule(shut=0.47, slack_mm=5.0),  # closed lips keep a dark seam
    "velopharyngeal": Rule(shut=0.85, slack_mm=5.0),
}


@numba.njit(cache=True)
def fill_of(image: np.ndarray, middles: np.ndarray, across: np.ndarray, pixel_mm: float) -> float:
    """The brightest of a gap's `middles`, relative to the brightest tissue on either side.

    `across` runs from each middle to one wall, and is never of length 0.
    """
    gap, sides = 0.0, np.zeros(2)
    for i in range(len(middles)):
        x, y = middles[i, 0] / pixel_mm, middles[i, 1] / pixel_mm
        gap = max(gap, sample(image, x, y))
        half = math.hypot(across[i, 0], across[i, 1])
        for side in range(2):
            for beyond in range(1, TISSUE_MM + 1):
                step = (2 * side - 1) * (half + beyond) / (half * pixel_mm)
                level = sample(image, x + step * across[i, 0], y + step * across[i, 1])
                sides[side] = max(sides[side], level)
    return gap / (sides.mean() + 1e-30)


def air_width(gap_mm: float, fill: float, site: str) -> float:
    """How much of a gap between outlines is air: 0 at contact, and never more than the gap."""
    rule = RULES.get(site, TONGUE)
    air = min(max((rule.shut - fill) / (rule.shut - AIR), 0), 1)
    # Noise makes a wide gap in dim tissue look filled, so brightness counts less as it widens.
    return min(gap_mm, max(air * gap_mm, 2 * (gap_mm - rule.slack_mm)))
