"""The scanner: where the head lies, what the coil picks up, blur and noise."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from vtlib.phantom.anatomy import Shape
from vtlib.phantom.curves import rotate
from vtlib.phantom.raster import signed_distance, spread
from vtlib.phantom.speaker import Speaker, random_stream
from vtlib.phantom.tissue import ATLAS_CORNER, paint_tissue
from vtlib.schema import INFERIOR, POSTERIOR, PRESETS, InputError


class _Look(NamedTuple):
    incisors: tuple[float, float]  # their usual place in the image, mm
    coil_reach: float  # mm to half the sensitivity
    coil_floor: float  # share of the sensitivity that reaches everywhere
    blur: float  # pixels
    noise: tuple[float, float]  # range of the grey levels in each channel


_LOOKS = {
    "usc-68": _Look((60, 78), coil_reach=74, coil_floor=0.05, blur=0.25, noise=(2.0, 6.0)),
    "usc-84": _Look((76, 87), coil_reach=80, coil_floor=0.24, blur=0.27, noise=(4.5, 7.0)),
}
_OVERSAMPLING = 2  # of the grid on which tissue is drawn
_MOTION_NODES = 36  # across the image, at which the tissue's motion is worked out
_NECK_PIVOT = np.array([90.0, 0.0])
_FLICKER = 0.035  # of the signal: what moving tissue and undersampling add, anew in each frame
_GRAIN = np.array([0.25, 1, 0.25]) / np.sqrt(1.125)  # correlates the noise and keeps its variance


@dataclass(frozen=True)
class Placement:
    """Where the head lies in the image."""

    x: float
    y: float
    nod: float  # degrees

    def to_image(self, points: np.ndarray) -> np.ndarray:
        return rotate(points, self.nod, _NECK_PIVOT) + np.array([self.x, self.y])

    def to_head(self, points: np.ndarray) -> np.ndarray:
        return rotate(points - np.array([self.x, self.y]), -self.nod, _NECK_PIVOT)


class Scanner:
    """One recording's set-up. The speaker fixes the coil and the usual place; `seed` the rest."""

    def __init__(self, speaker: Speaker, preset: str, seed: int) -> None:
        if preset not in _LOOKS:
            raise InputError(f"The phantom has no preset {preset!r}. Use {' or '.join(_LOOKS)}.")
        look, acquisition = _LOOKS[preset], PRESETS[preset]
        self.size, self.pixel_mm, self.fps = acquisition.size, acquisition.pixel_mm, acquisition.fps
        habitual = random_stream(speaker.seed, "set-up")
        self._rng = random_stream(seed, "scan", speaker.seed)
        usual = look.incisors + habitual.uniform(-6, 6, 2)
        shift = self._rng.normal(0, 1.5, 3).clip(-4, 4)
        self.placement = Placement(*(np.append(usual, 0) + shift).tolist())
        self.noise = habitual.uniform(*look.noise)
        self._tissue = paint_tissue(speaker)

        self._fine_mm = self.pixel_mm / _OVERSAMPLING
        fine = np.arange(self.size * _OVERSAMPLING) * self._fine_mm
        grid = np.stack(np.meshgrid(fine, fine), axis=-1)
        self._atlas_grid = (self.placement.to_head(grid) - ATLAS_CORNER).astype(np.float32)
        # Where cv2.resize takes the centres of a coarse grid's cells to be.
        cells = (np.arange(_MOTION_NODES) + 0.5) * len(fine) / _MOTION_NODES - 0.5
        self._nodes = (cells * self._fine_mm).astype(np.float32)
        self._sensitivity = _coil_sensitivity(grid - usual, look, habitual)
        self._point_spread = _point_spread(self.size, look.blur * habitual.uniform(0.8, 1.4))
        self._aliasing = _aliasing(self.size, self._rng)
        self._haze = habitual.uniform(0.12, 0.35)
        self._spine = _sample(self._tissue.atlases[POSTERIOR], self._atlas_grid)
        brightest = np.percentile(self.signal(self._tissue.reference), 99.8)
        self._sensitivity *= habitual.uniform(225, 265) / brightest

    def signal(self, shape: Shape) -> np.ndarray:
        """The image of one instant, before noise."""
        fine = np.zeros_like(self._sensitivity)
        for region, polygon in enumerate(shape.polygons):
            outline = self.placement.to_image(polygon)
            depth = signed_distance(outline, len(fine), self._fine_mm, self._fine_mm / 2)
            texture = self._spine if region == POSTERIOR else self._moved_texture(shape, region)
            fine += (0.5 + depth / self._fine_mm) * texture
        image = self._point_spread @ (fine * self._sensitivity) @ self._point_spread.T
        # A spiral read-out smears a little of every pixel far and wide, so air is never black.
        return (
            image + self._haze * cv2.GaussianBlur(image, (0, 0), 2) + self._aliasing * image.mean()
        )

    def read_out(self, signal: np.ndarray) -> np.ndarray:
        """The magnitude of the signal plus complex noise, which is Rician, in grey levels."""
        white = self._rng.standard_normal((2, *signal.shape), np.float32)
        sigma = np.hypot(self.noise, _FLICKER * signal)
        real, imaginary = (sigma * cv2.sepFilter2D(part, -1, _GRAIN, _GRAIN) for part in white)
        return np.hypot(signal + real, imaginary).round().clip(0, 255).astype(np.uint8)

    def _moved_texture(self, shape: Shape, region: int) -> np.ndarray:
        now, before = (_anchors(each, region) for each in (shape, self._tissue.reference))
        way_back = spread(self.placement.to_image(now), before - now, self._nodes)
        way_back = cv2.resize(way_back, self._sensitivity.shape)
        return _sample(self._tissue.atlases[region], self._atlas_grid + way_back)


def _anchors(shape: Shape, region: int) -> np.ndarray:
    outline = shape.polygons[region][::3]
    return np.vstack([outline, shape.mandible]) if region == INFERIOR else outline


def _sample(atlas: np.ndarray, grid: np.ndarray) -> np.ndarray:
    x, y = cv2.split(grid)
    return cv2.remap(atlas, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _coil_sensitivity(grid: np.ndarray, look: _Look, rng: np.random.Generator) -> np.ndarray:
    """Elements beside the jaw see the mouth well, and the spine and the brow poorly."""
    centre = np.array([-4.0, 10.0]) + rng.uniform(-12, 12, 2)
    reach = look.coil_reach * rng.uniform(0.88, 1.15) * np.array([1.0, 1.1])
    squared = (((grid - centre) / reach) ** 2).sum(axis=-1)
    return (look.coil_floor + (1 - look.coil_floor) / (1 + 0.41 * squared) ** 4).astype(np.float32)


def _aliasing(size: int, rng: np.random.Generator) -> np.ndarray:
    """The faint arcs that an undersampled spiral leaves, relative to the image's mean."""
    y, x = np.indices((size, size)) / size
    arcs = np.full((size, size), rng.uniform(0, 0.3))
    for _ in range(8):
        angle, radius = rng.uniform(0, 2 * np.pi), rng.uniform(0.5, 1.0)
        centre = rng.uniform(0.2, 0.8, 2) + radius * np.array([np.cos(angle), np.sin(angle)])
        across = (np.hypot(x - centre[0], y - centre[1]) - radius) * size
        along = np.sin(6 * np.arctan2(y - centre[1], x - centre[0]) + rng.uniform(0, 2 * np.pi))
        ripple = np.cos(rng.uniform(1, 2.2) * across) * np.exp(-((across / rng.uniform(1, 5)) ** 2))
        arcs += rng.uniform(0.05, 0.28) * ripple * along
    return arcs.astype(np.float32)


def _point_spread(size: int, blur: float) -> np.ndarray:
    """The matrix that takes a fine row to pixels: a limited k-space, softened by off-resonance."""
    fine = np.arange(size * _OVERSAMPLING) / _OVERSAMPLING
    frequencies = np.linspace(-0.6, 0.6, 49)
    offsets = np.arange(size)[:, None] - fine
    weights = np.exp(-2 * (np.pi * blur * frequencies) ** 2)
    kernel = np.cos(2 * np.pi * offsets[..., None] * frequencies) @ weights * (abs(offsets) < 3)
    return (kernel / kernel.sum(axis=1, keepdims=True)).astype(np.float32)
