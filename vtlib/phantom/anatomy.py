"""The articulatory model: a pose in, the outlines of the three regions out.

Coordinates are mm in the template head (see `pose`). Each region is one closed curve, made of
named sections of control points. A point keeps its index in every pose, so it marks tissue.
"""

from dataclasses import dataclass

import numpy as np

from vtlib.geometry import arc_length, points_at
from vtlib.phantom.curves import SAMPLES, closed_spline, press, rotate
from vtlib.phantom.pose import Pose
from vtlib.phantom.speaker import Speaker
from vtlib.schema import CONTOURS

# Hebbar et al.'s twelve, in the order in which they run round the regions.


def points(text: str) -> np.ndarray:
    """An ``(n, 2)`` array from ``"x,y x,y ..."``."""
    return np.array([pair.split(",") for pair in text.split()], dtype=float)


MANDIBLE = points("2.5,16 6,19 9.5,27 13,35 12,42 6,43.5 1.5,40 2.5,32 1.5,23")

_PALATE = points("0.5,-4 5,-6.5 10,-10.5 16,-16 24,-20 34,-21.5 44,-20.7")
_VELUM_RAISED = points(
    "53,-19.5 61,-19 68,-16.5 72,-10 74.5,-2.5 77.5,-1.5 80,-8 82,-16 81.3,-23 74,-27.5 63,-27"
)
_VELUM_LOWERED = points(
    "53,-18.5 59,-14.5 64,-8.5 67,-1 69,6.5 72,8 73.8,2 73.5,-6 71,-14 66,-20.5 59,-24.5"
)
_NASAL_CAVITY = points("53,-26.5 55,-31 58,-39 55,-49 45,-57 32,-64 18,-69 6,-70")
_NOSE = points("-1,-63 -9,-53 -19,-44 -28,-35.5 -29,-29 -22,-24.5")
_UPPER_LIP = points("-14,-21 -13.5,-14 -15.5,-6.5 -13.5,-1.3 -8,0.8 -3,-0.8")
_UPPER_LIP_MOBILITY = np.array([0, 0.35, 0.9, 1, 1, 0.6])[:, None]
_LOWER_LIP = points("-0.5,12 -2,5 -7.5,2 -13,4 -15,10 -11.5,17.5")
_LOWER_LIP_MOBILITY = np.array([0.4, 0.85, 1, 1, 0.9, 0.35])[:, None]
_LIP_EDGE_UPPER, _LIP_EDGE_LOWER = 4, 2  # the control points at which the lips meet
# Teeth give no signal, so tracers leave them out: the lower incisor is a cleft in the outline.
_INCISOR_CLEFT = points("6.8,19 5,23 2.3,19.5")
_CHIN = points("-9,24 -12.5,32 -12,41 -4,48 9,51.5")
_UNDER_CHIN = points("26,55.5 42,61")
_NECK = points("51,68 55.5,79 59,92 64,106 70,124 79,152 95,205")
_TRACHEA = points("106,205 90,152 80.5,123 74.5,104 70,90 67,79 66,70 64.5,63")
_GLOTTIS_FRONT = 6
_PHARYNX = points(
    "12,-150 14,-100 24,-82 42,-73 57,-62 65,-50 69,-40 76,-33 79.5,-24 80,-12 80,0 80,12 "
    "80.3,24 80.8,36 81.5,47 81,55 77.5,57 73.5,58.5 72,63 73.5,70 78,78 83,89 88,103 94.5,122 "
    "104,151 120,205"
)
_ARYTENOID_TOP, _GLOTTIS_BACK = 17, 19
_BEHIND_THE_IMAGE = points("260,205 260,-150")
_JAW_PIVOT = np.array([95.0, -5.0])  # below the condyle, which slides forwards as it turns
_BODY_RADIUS = 23.0
_BODY_ANGLES = np.radians([-14, 20, 55, 88, 120])
_EPIGLOTTIS_BACKMOST = 75.5
_HOLLOW_REACH_MM = 8.0


@dataclass(frozen=True)
class Shape:
    """One speaker in one pose, in mm from that speaker's upper incisors."""

    polygons: tuple[np.ndarray, ...]  # in the order of schema.REGIONS
    contours: dict[str, np.ndarray]
    mandible: np.ndarray

    @property
    def lips(self) -> np.ndarray:
        """The point halfway between the edges of the lips."""
        upper = self.contours["upper_lip"][_LIP_EDGE_UPPER * SAMPLES]
        return (upper + self.contours["lower_lip"][_LIP_EDGE_LOWER * SAMPLES]) / 2

    @property
    def glottis(self) -> np.ndarray:
        """The middle of the airway at the level of the vocal folds."""
        front = self.contours["trachea"][_GLOTTIS_FRONT * SAMPLES]
        return (front + self.contours["pharynx"][_GLOTTIS_BACK * SAMPLES]) / 2

    @property
    def arytenoid(self) -> np.ndarray:
        """The upper front corner of the arytenoid's bulge."""
        return self.contours["pharynx"][_ARYTENOID_TOP * SAMPLES]


def build_shape(speaker: Speaker, pose: Pose) -> Shape:
    """Place the articulators, fit them to the speaker, and resolve their contacts."""
    polygons, contours = [], {}
    for sections in (_superior(pose), _inferior(pose), _posterior(pose)):
        curve = speaker.deform(closed_spline(np.concatenate(list(sections.values()))))
        curve = np.vstack([curve, curve[0]])
        start = 0
        for name, controls in sections.items():
            end = start + len(controls) * SAMPLES
            contours[name] = curve[start : end + 1]  # a view, so pressing it moves the polygon
            start = end
        polygons.append(curve)
    contours["pharynx"] = contours["pharynx"][: 1 - SAMPLES]

    cores = np.array([(20, -15), (38, 22), (-6, 45)], dtype=float)
    inside = speaker.deform(np.vstack([cores, _with_jaw(MANDIBLE, pose)]))
    velum_core, tongue_core, lip_core = inside[:3]
    press(contours["velum"], contours["pharynx"], velum_core)
    press(contours["lower_lip"], np.vstack([contours["upper_lip"], contours["palate"]]), lip_core)
    roof = np.vstack([contours[name] for name in ("upper_lip", "palate", "velum")])
    tongue = contours["tongue"][1:]  # its first point is the epiglottis's last
    for wall in (roof, contours["pharynx"], contours["lower_lip"], contours["epiglottis"]):
        press(tongue, wall, tongue_core)
    if speaker.hollow_mm:
        _hollow_out(tongue, speaker)
    return Shape(tuple(polygons), {name: contours[name] for name in CONTOURS}, inside[3:])


def _hollow_out(tongue: np.ndarray, speaker: Speaker) -> None:
    """Sink the surface in place, after contact, since the speaker does not make up for it."""
    along = arc_length(tongue)
    dip = np.exp(-0.5 * ((along - speaker.hollow_place * along[-1]) / _HOLLOW_REACH_MM) ** 2)
    dx, dy = (points_at(tongue, along + 5) - points_at(tongue, along - 5)).T
    tongue += (speaker.hollow_mm * dip / np.hypot(dx, dy))[:, None] * np.column_stack([dy, -dx])


def _superior(pose: Pose) -> dict[str, np.ndarray]:
    return {
        "palate": _PALATE,
        "velum": _VELUM_RAISED + pose.velum * (_VELUM_LOWERED - _VELUM_RAISED),
        "nasal_cavity": _NASAL_CAVITY,
        "nose": _NOSE,
        "upper_lip": _UPPER_LIP + _UPPER_LIP_MOBILITY * _upper_lip_shift(pose),
    }


def _inferior(pose: Pose) -> dict[str, np.ndarray]:
    root, body = _tongue_root(pose), _tongue_body(pose)
    epiglottis, vallecula = _epiglottis(pose, root)
    under_chin = _UNDER_CHIN + (_with_jaw(_UNDER_CHIN, pose) - _UNDER_CHIN) * [[0.8], [0.5]]
    # The tongue keeps its volume: when its body is low, the floor of the mouth sags.
    under_chin[:, 1] += 0.12 * (pose.body_y - Pose().body_y)
    return {
        "epiglottis": epiglottis,
        "tongue": np.vstack([vallecula, root, body, _tongue_front(pose, body[-1])]),
        "incisor": _with_jaw(_INCISOR_CLEFT, pose),
        "lower_lip": _lower_lip(pose),
        "jaw": np.vstack([_with_jaw(_CHIN, pose), under_chin, _with_larynx(_NECK, pose)]),
        "trachea": _with_larynx(_TRACHEA, pose),
    }


def _posterior(pose: Pose) -> dict[str, np.ndarray]:
    pharynx = _with_larynx(_PHARYNX, pose)
    pharynx[_ARYTENOID_TOP : _GLOTTIS_BACK + 1, 0] += 1.5 * pose.glottis
    return {"pharynx": pharynx, "border": _BEHIND_THE_IMAGE}


def _with_jaw(line: np.ndarray, pose: Pose) -> np.ndarray:
    return rotate(line, -np.degrees(pose.jaw / _JAW_PIVOT[0]), _JAW_PIVOT)


def _with_larynx(line: np.ndarray, pose: Pose) -> np.ndarray:
    share = np.interp(line[:, 1], [20, 55, 80, 150], [0, 1, 1, 0])
    return line + share[:, None] * (0.1 * pose.larynx, pose.larynx)


def _upper_lip_shift(pose: Pose) -> np.ndarray:
    return np.array([-0.8 * max(pose.lip_protrusion, -1.5), 1.2 - 0.2 * pose.lip_opening])


def _lower_lip(pose: Pose) -> np.ndarray:
    """The lip rides on the jaw, and stretches to make up the opening that is asked for."""
    carried = _with_jaw(_LOWER_LIP, pose)
    goal_y = _UPPER_LIP[_LIP_EDGE_UPPER, 1] + _upper_lip_shift(pose)[1] + pose.lip_opening
    drop = min(goal_y - carried[_LIP_EDGE_LOWER, 1], 7.0)
    return carried + _LOWER_LIP_MOBILITY * (-pose.lip_protrusion, drop)


def _tongue_root(pose: Pose) -> np.ndarray:
    x = 60.5 + 0.62 * (pose.body_x - 42) + pose.root
    return np.array([min(x, 72.0), 31 + 0.42 * pose.body_y + 0.3 * pose.larynx])


def _tongue_body(pose: Pose) -> np.ndarray:
    arc = _BODY_RADIUS * np.stack([np.cos(_BODY_ANGLES), -np.sin(_BODY_ANGLES)], axis=-1)
    arc[0] += (0.45 * pose.root, 0.45 * pose.root)
    return arc + np.array([pose.body_x, pose.body_y])


def _tongue_front(pose: Pose, body_front: np.ndarray) -> np.ndarray:
    """The blade, the tip, its underside, and the floor of the mouth."""
    teeth, floor = _with_jaw(np.array([(3.0, 4.0), (7.0, 13.0)]), pose)
    # The tip cannot sink into the floor of the mouth, nor pass through the lower teeth.
    tip_y = min(pose.tip_y, floor[1] - 9)
    tip_x = max(pose.tip_x, teeth[0] - 2 * max(teeth[1] - tip_y, 0))
    tip = np.array([min(tip_x, pose.body_x - 20), tip_y])
    slope = np.arctan2(pose.body_y - 10 - tip[1], pose.body_x - 10 - tip[0])
    blade = np.array([(10, -5.6), (2.6, -3.4), (0, 0), (1.2, 3.8), (4, 7.5)])
    blade = rotate(blade, np.degrees(slope) + pose.tip_curl, np.zeros(2)) + tip
    floor[0] += 0.45 * max(tip[0] - teeth[0] - 3, 0)
    blade[-1] = (blade[-1] + (blade[-2] + floor) / 2) / 2
    # Unless the tip curls back, the blade runs into the body with no furrow between them.
    chord = blade[1] + 0.4 * (body_front - blade[1])
    furrow = max(blade[0, 1] - chord[1], 0)
    blade[0] += (chord - blade[0]) * min(furrow / 2, 1) * np.interp(pose.tip_curl, [10, 25], [1, 0])
    return np.vstack([blade, floor])


def _epiglottis(pose: Pose, root: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A leaf that the tongue root pushes back, and the pit between the two."""
    tip = np.array([min(0.75 * root[0] + 22.5 + pose.epiglottis, _EPIGLOTTIS_BACKMOST), 32.0])
    base = np.array([62 + 0.35 * (root[0] - 60), 49.0])
    middle = (tip + base) / 2 + (1.0, 0)
    back = [base + np.array([2.8, 6]), middle + np.array([2, 1]), tip + np.array([1.6, 1.2])]
    front = [tip + np.array([-0.8, 0]), middle + np.array([-1.8, 0])]
    leaf = _with_larynx(np.array([*back, *front, base - np.array([1.5, 1])]), pose)
    return leaf[:-1], leaf[-1]
