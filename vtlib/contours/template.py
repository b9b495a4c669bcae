"""Average outlines of the three regions, whose points carry the contours' names.

They are shipped as data, so that editing the phantom, from which they were made, changes nobody's
contours. ``scripts/make_contour_template.py`` makes them.
"""

import functools
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vtlib.schema import REGIONS

STEP_MM = 2.0
BORDER_PX = 2.0  # tracers close a region just inside the image's edge, which is no anatomy
# In the order of schema.REGIONS. The nasal cavity is at both ends of its closed outline.
ORDERS = (
    ("nasal_cavity", "nose", "upper_lip", "palate", "velum", "nasal_cavity"),
    ("trachea", "epiglottis", "tongue", "incisor", "lower_lip", "jaw"),
    ("pharynx",),
)


class Template(NamedTuple):
    """One region's outline, in mm from the upper incisors, with the face to the left."""

    points: np.ndarray
    spread: np.ndarray
    """How far each point strays, in mm."""
    heading: np.ndarray
    """The mean of each point's unit tangents, which is short where they vary."""
    cuts: np.ndarray
    """The fractional point at which each of the region's `ORDERS` starts, and the last ends."""


@functools.cache
def templates() -> tuple[Template, ...]:
    stored = json.loads(Path(__file__).with_name("template.json").read_bytes())
    return tuple(
        Template(*(np.array(stored[region][field]) for field in Template._fields))
        for region in REGIONS
    )
