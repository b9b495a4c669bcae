"""The articulators' parameters.

Lengths are mm in the *template* head, whose origin is the edge of the upper incisors, with x
backwards and y downwards. They are goals: tissue sent into a wall stops there and flattens.
"""

from typing import NamedTuple


class Pose(NamedTuple):
    """One position of every articulator. The defaults are a schwa."""

    jaw: float = 6.0  # opening at the incisors
    body_x: float = 44.0  # centre of the tongue body
    body_y: float = 14.0
    root: float = 0.0  # retraction of the tongue root
    tip_x: float = 6.0
    tip_y: float = 7.0
    tip_curl: float = 0.0  # degrees, upwards
    lip_opening: float = 9.0  # below 0 the lips press together
    lip_protrusion: float = 0.0
    velum: float = 0.0  # 0 is pressed on the pharyngeal wall, 1 hangs open
    epiglottis: float = 0.0  # backward lean, on top of what the tongue root causes
    larynx: float = 0.0  # lowering
    glottis: float = 0.0  # 0 is set for voicing, 1 is spread


ARTICULATORS = Pose._fields

# What each articulator can reach.
LOWEST = Pose(0, 30, -3, -5, -2, -16, -20, -4, -5, 0, -2, -6, 0)
HIGHEST = Pose(20, 55, 26, 12, 23, 20, 45, 24, 8, 1, 4, 7, 1)
