"""The average outlines of the phantom, whose points carry the contours' names."""

import functools
from typing import NamedTuple

import numpy as np

from vtlib.geometry import arc_length
from vtlib.phantom.anatomy import CONTOURS, build_shape
from vtlib.phantom.motion import pose_of
from vtlib.phantom.phones import PHONES
from vtlib.phantom.speaker import Speaker

STEP_MM = 2.0
SEEDS = range(1000, 1040)  # the notebooks and tests use seeds under 1000
# People differ from the phantom by more than phantoms differ from each other.
LEAST_SPREAD_MM = 4.0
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
    speakers = [Speaker.from_seed(seed) for seed in SEEDS]
    shapes = [
        build_shape(s, pose_of(s, p)).contours for s, p in zip(speakers, PHONES, strict=False)
    ]
    lines = {name: np.array([shape[name] for shape in shapes]) for name in CONTOURS}
    top = lines["nasal_cavity"].shape[1] * 3 // 4
    parts = [[lines[name] for name in order] for order in ORDERS]
    parts[0][0], parts[0][-1] = lines["nasal_cavity"][:, top:], lines["nasal_cavity"][:, : top + 1]
    return tuple(map(_averaged, parts))


def _averaged(parts: list[np.ndarray]) -> Template:
    """`parts` are ``(shape, point, axis)``, and each ends where the next begins."""
    outlines = np.concatenate([part[:, :-1] for part in parts], axis=1)
    tangents = np.gradient(outlines, axis=1)
    heading = (tangents / (np.linalg.norm(tangents, axis=2, keepdims=True) + 1e-9)).mean(axis=0)
    spread = np.hypot(np.linalg.norm(outlines.std(axis=0), axis=1), LEAST_SPREAD_MM)
    columns = np.column_stack([outlines.mean(axis=0), spread, heading])
    along = arc_length(columns[:, :2])
    even = np.column_stack(
        [np.interp(np.arange(0, along[-1], STEP_MM), along, c) for c in columns.T]
    )
    firsts = np.cumsum([0, *(part.shape[1] - 1 for part in parts)]).clip(max=len(along) - 1)
    return Template(
        even[:, :2].copy(), even[:, 2].copy(), even[:, 3:].copy(), along[firsts] / STEP_MM
    )
