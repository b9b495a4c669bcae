"""How bright a speaker's tissues are, painted once in a reference pose."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from vtlib.phantom.anatomy import Shape, build_shape, points
from vtlib.phantom.curves import closed_spline
from vtlib.phantom.pose import Pose
from vtlib.phantom.speaker import Speaker, random_stream

ATLAS_CORNER = np.array([-110.0, -130.0])  # an atlas has 1 mm pixels, and its first lies here
_ATLAS_SIZE = 300
_SUBPIXEL_BITS = 4
_NASAL_PASSAGES = (
    "-6,-46 8,-54 26,-55 46,-48",
    "0,-39 18,-44 36,-42 52,-37",
    "6,-31 28,-32 50,-30",
)
# Signal relative to the tongue's muscle.
_FAT, _MARROW, _GLAND, _CORTEX, _AIR = 1.75, 1.4, 1.25, 0.08, 0.05


@dataclass(frozen=True)
class Tissue:
    """An atlas for each region. Each goes on past its outline, which cuts it out later."""

    reference: Shape
    atlases: tuple[np.ndarray, ...]


@lru_cache(maxsize=16)
def paint_tissue(speaker: Speaker) -> Tissue:
    """The speaker's tissues, the same in every recording."""
    shape = build_shape(speaker, Pose(jaw=4, lip_opening=6, tip_y=4, velum=0.5))
    rng = random_stream(speaker.seed, "tissue")
    painters = (_paint_superior, _paint_inferior, _paint_posterior)
    return Tissue(shape, tuple(paint(_Canvas(speaker, rng), shape) for paint in painters))


class _Canvas:
    """Soft-edged painting, in which every stroke's strength varies a little with the speaker."""

    def __init__(self, speaker: Speaker, rng: np.random.Generator) -> None:
        self.speaker, self.rng = speaker, rng
        self.signal = np.ones((_ATLAS_SIZE, _ATLAS_SIZE), np.float32)

    def place(self, text: str) -> np.ndarray:
        line = points(text)
        return self.speaker.deform(line + self.rng.normal(0, 0.5, line.shape))

    def patch(self, outline: np.ndarray, signal: float, blur: float = 0.8) -> None:
        mask = np.zeros(self.signal.shape, np.uint8)
        cv2.fillPoly(mask, [_to_pixels(closed_spline(outline))], 255, shift=_SUBPIXEL_BITS)
        self._blend(mask, signal, blur)

    def stroke(self, line: np.ndarray, signal: float, width: int, blur: float = 0.8) -> None:
        mask = np.zeros(self.signal.shape, np.uint8)
        cv2.polylines(mask, [_to_pixels(line)], False, 255, width, shift=_SUBPIXEL_BITS)
        self._blend(mask, signal, blur)

    def mottled(self, strength: float) -> np.ndarray:
        for grain_mm, share in ((1.1, 1.0), (4.0, 0.45)):
            white = self.rng.standard_normal(self.signal.shape, np.float32)
            noise = cv2.GaussianBlur(white, (0, 0), grain_mm)
            self.signal *= np.exp(strength * share * noise / noise.std())
        return self.signal

    def _blend(self, mask: np.ndarray, signal: float, blur: float) -> None:
        cover = cv2.GaussianBlur(mask.astype(np.float32) / 255, (0, 0), blur)
        self.signal += cover * (signal * self.rng.uniform(0.87, 1.13) - self.signal)


def _to_pixels(line: np.ndarray) -> np.ndarray:
    return np.round((line - ATLAS_CORNER) * 2**_SUBPIXEL_BITS).astype(np.int32)


def _paint_superior(canvas: _Canvas, shape: Shape) -> np.ndarray:
    place, patch, stroke = canvas.place, canvas.patch, canvas.stroke
    patch(place("-10,-30 20,-28 56,-28 62,-45 25,-75 -5,-65"), 0.9, blur=3)  # septum
    stroke(place("-6,-66 10,-71 32,-65 50,-54 60,-42"), 0.2, 14, blur=4)  # air cells
    # The slice is thicker than the septum, so it catches the turbinates and the air between them.
    for passage in _NASAL_PASSAGES:
        line = place(passage) + canvas.rng.normal(0, 1.5, (1, 2))
        stroke(line - (0, 4), canvas.rng.uniform(0.8, 1.35), 2, blur=1.2)
        stroke(line, canvas.rng.uniform(0.25, 0.8), 2, blur=1.2)
    stroke(shape.contours["nose"][10:], 1.6, 6, blur=1.2)
    stroke(place("-19,-29 -11,-32 -1,-33"), canvas.rng.uniform(0.05, 0.5), 4, blur=1.3)  # nostril
    stroke(shape.contours["upper_lip"], 1.55, 9, blur=1.2)
    stroke(place("-6,-16 -7,-9 -10,-6"), 0.8, 2, blur=1)  # the lip's ring muscle
    patch(shape.contours["velum"][::6], _GLAND, blur=2)
    stroke(place("-5,-24 8,-25.5 22,-25.5 38,-25.5 53,-24"), 0.15, 3)  # bone of the hard palate
    patch(place("-1,-5 -2,-15 -1,-23 12,-24 21,-23 12,-16 5,-9"), 0.45)  # alveolar process
    patch(place("1,-17 3,-22 13,-22 7,-16"), 1.1, blur=1)
    stroke(place("0,-2 2,-11"), _AIR, 2)  # root of the incisor
    stroke(place("20,-24 34,-25 48,-24"), canvas.rng.uniform(0.3, 1.1), 1)  # marrow
    return canvas.mottled(0.19)


def _paint_inferior(canvas: _Canvas, shape: Shape) -> np.ndarray:
    place, patch, stroke = canvas.place, canvas.patch, canvas.stroke
    stroke(shape.contours["tongue"][12:50], 1.15, 9, blur=2)  # fat under the mucosa
    # The genioglossus fans out from the back of the mandible.
    origin = shape.mandible[3]
    for end in shape.contours["tongue"][6:48:4]:
        fibre = origin + np.array([[0.15], [canvas.rng.uniform(0.6, 0.85)]]) * (end - origin)
        stroke(fibre, canvas.rng.uniform(0.65, 1.25), 2, blur=1)
    stroke(place("17,45 34,47 50,50"), 0.65, 5, blur=1)  # geniohyoid
    stroke(place("19,42 35,43.5 49,46"), 1.2, 1, blur=1)
    patch(place("50,62 70,58 85,110 105,200 85,200 58,105"), 1.0, blur=2)  # front of the neck
    fat_mm = int(canvas.rng.integers(7, 16))
    stroke(shape.contours["jaw"][18:], 0.4, fat_mm + 5)  # mylohyoid and the strap muscles
    stroke(shape.contours["jaw"], _FAT, fat_mm)
    stroke(shape.contours["lower_lip"], 1.55, 8, blur=1.2)
    stroke(place("-6,13 -5,23 -3,35"), 0.8, 2, blur=1)  # ring muscle and mentalis
    patch(place("56,52 61,51 62,60 58,64"), _FAT, blur=1.2)  # fat before the epiglottis
    patch(place("49,50 54,49 55,55 51,56"), 0.35)  # hyoid
    stroke(place("57,67 61,78"), 0.45, 2)  # thyroid cartilage
    patch(shape.mandible, _CORTEX)
    stroke(shape.mandible, _CORTEX, 2)
    centre = shape.mandible[2:8].mean(axis=0)
    patch(centre + (shape.mandible[2:8] - centre) * (0.45, 0.62), _MARROW)
    return canvas.mottled(0.14)


def _paint_posterior(canvas: _Canvas, shape: Shape) -> np.ndarray:
    place, patch, stroke = canvas.place, canvas.patch, canvas.stroke
    canvas.signal *= 0.9
    patch(place("15,-92 45,-80 85,-70 115,-35 170,-30 170,-130 15,-130"), 1.05, blur=3)  # brain
    stroke(shape.contours["pharynx"][36:], 1.3, 9, blur=1.5)  # mucosa
    patch(place("44,-70 62,-74 76,-62 74,-49 64,-46 56,-58"), 0.15, blur=2)  # sphenoid sinus
    stroke(place("80,-64 82,-46 92,-32"), _MARROW, 6, blur=1.2)  # clivus
    stroke(place("87,-64 90,-46 98,-33"), 0.3, 2)
    spine = points("93,-22 93,10 94,40 98,70 107,100 117,130 131,175")
    stroke(canvas.speaker.deform(spine), 0.25, 17, blur=1)  # ligaments and cortex
    stroke(canvas.speaker.deform(spine + np.array([16, 0])), 0.5, 13, blur=1.2)  # spinal fluid
    stroke(canvas.speaker.deform(spine + np.array([17, -3])), 0.95, 7, blur=1.2)  # spinal cord
    patch(place("85,-21 87,-22 87,-14 85,-14"), _MARROW)  # arch of the atlas
    patch(place("92,-20 97,-19 99,-2 99,9 88,10 90,-4"), 0.9)  # axis
    pitch = canvas.rng.uniform(15.5, 18)
    for y in np.arange(13, 170, pitch):
        disc = _across(spine, y, np.array([(-5.5, 0), (5.5, 0)]))
        stroke(canvas.speaker.deform(disc), 1.5, 2)
        corners = np.array([(-5, 4.5), (5, 4.5), (5, pitch - 4.5), (-5, pitch - 4.5)])
        patch(canvas.speaker.deform(_across(spine, y, corners)), 0.8)
        process = _across(spine, y, np.array([(28, 4), (42, 11)]))
        stroke(canvas.speaker.deform(process), 0.45, 4, blur=1.5)
    return canvas.mottled(0.22)


def _across(spine: np.ndarray, y: float, offsets: np.ndarray) -> np.ndarray:
    """Points given as (backwards, downwards) from the spine at the height `y`."""
    above, here, below = np.interp([y - 5, y, y + 5], spine[:, 1], spine[:, 0])
    lean = (below - above) / 10
    return offsets @ np.array([[1, -lean], [lean, 1]]) + (here, y)
