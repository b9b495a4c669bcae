"""What sets one speaker apart: a smooth deformation of the template head, and habits."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np

from vtlib.phantom.curves import bulge, rotate
from vtlib.schema import InputError

# Local differences in build: centre x, centre y, reach, and the spread of the shift in x and y.
_FEATURES = np.array(
    [
        (-28, -32, 13, 2.2, 2.2),  # nose
        (-12, 2, 13, 1.6, 0.8),  # lips
        (10, -11, 9, 1.2, 0.9),  # alveolar ridge
        (-8, 42, 17, 2.8, 2.5),  # chin
        (36, 62, 17, 2.5, 4.5),  # under the chin
        (66, -12, 16, 1.6, 2.0),  # velum
        (84, 25, 22, 2.2, 1.5),  # curve of the pharynx
        (68, 62, 18, 1.8, 2.0),  # larynx
        (25, -68, 26, 4.0, 4.0),  # top of the nasal cavity
    ]
)
_DOME = (30, -21, 14)
_BULGES = np.vstack([_FEATURES[:, :3], _DOME])
_MOUTH_CENTRE = np.array([40.0, 10.0])


@dataclass(frozen=True)
class Speaker:
    """Anatomy and habits. Draw one with `from_seed`; vary one with `dataclasses.replace`."""

    size: float  # relative to the template
    mouth_length: float  # relative, front to back
    pharynx_length: float  # relative
    palate_dome: float  # mm higher than the template's
    neck_slant: float  # mm backwards per mm down
    head_tilt: float  # degrees, chin up
    features: tuple[tuple[float, float], ...]  # local shifts in mm, of the nose, chin and so on
    retroflex: bool  # otherwise R is bunched
    tempo: float  # relative speed
    vowel_range: float  # relative distance of the vowels from schwa
    jaw_range: float  # relative
    seed: int  # of the tissue, the place in the coil and the accent
    hollow_mm: float = 0.0  # how much of the tongue's surface is missing, as after surgery
    hollow_place: float = 0.5  # along the tongue's outline, from the epiglottis (0) forwards

    @classmethod
    def from_seed(cls, seed: int) -> "Speaker":
        """A plausible adult."""
        rng = random_stream(seed, "speaker")
        shifts = rng.normal(size=(len(_FEATURES), 2)).clip(-1.8, 1.8) * _FEATURES[:, 3:]
        return cls(
            size=rng.uniform(0.92, 1.08),
            mouth_length=rng.uniform(0.97, 1.12),
            pharynx_length=rng.uniform(0.87, 1.13),
            palate_dome=rng.uniform(-6.0, 3.0),
            neck_slant=rng.uniform(-0.17, 0.2),
            head_tilt=rng.uniform(-5.0, 10.0),
            features=tuple((dx, dy) for dx, dy in shifts.tolist()),
            retroflex=bool(rng.random() < 0.35),
            tempo=rng.uniform(0.92, 1.15),
            vowel_range=rng.uniform(0.88, 1.08),
            jaw_range=rng.uniform(0.75, 1.15),
            seed=int(seed),
        )

    def deform(self, points: np.ndarray) -> np.ndarray:
        """Carry ``(n, 2)`` points of the template head to this speaker's head."""
        shifts = np.array([*self.features, (0.0, -self.palate_dome)])
        x, y = bulge(points, _BULGES, shifts).T
        x = x * self.mouth_length + self.neck_slant * _soft_ramp(y - 45)
        y = y + (self.pharynx_length - 1) * _soft_ramp(y - 10)
        return rotate(self.size * np.stack([x, y], axis=-1), self.head_tilt, _MOUTH_CENTRE)


def random_stream(seed: int, purpose: str, *more: int) -> np.random.Generator:
    """A generator of its own for each purpose, so that more noise never changes the motion."""
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"The seed must be a whole number, 0 or more, not {seed!r}.")
    return np.random.default_rng([*purpose.encode(), int(seed), *more])


def _soft_ramp(mm: np.ndarray) -> np.ndarray:
    return (mm + np.hypot(mm, 12)) / 2
