"""The level set for users: the whole frame, at any pixel size, started from one tracing.

It departs from the thesis in how it starts. The traced frame is registered to the recording,
then carried to each frame by optical flow, and the level set starts from the signed distance to
that outline. So it has a short way to go, and cannot break out far from the tracing.
"""

from collections.abc import Mapping
from typing import NamedTuple

import cv2
import numpy as np

from vtlib.geometry import membership_from_distance
from vtlib.outlines import distances_to, outline_of
from vtlib.schema import REGIONS, Quality
from vtlib.segmentation.chan_vese import chan_vese
from vtlib.segmentation.frames import equalise, likeness
from vtlib.segmentation.pieces import tidy
from vtlib.segmentation.registration import carried_to
from vtlib.segmentation.tracing import Tracing

WORKING_MM = 200 / 136
ITERATIONS = 12
BOX_MARGIN_MM = 15.0
MIN_LIKENESS = 0.8


class Parameters(NamedTuple):
    """The thesis's parameters, but for the last two."""

    mu: float = 0.3
    lambda1: float = 1.0
    lambda2: float = 1.0
    dt: float = 2.0
    clip_limit: float = 4.0
    grid_size: int = 4
    freedom_mm: float = 3.0
    """The distance from the outline at which the start reaches ±1."""
    follow: float = 1.0
    """The share of the optical flow that moves the start."""


LIMITS = {
    "mu": (0.01, 1.5),
    "lambda1": (0.1, 2.0),
    "lambda2": (0.1, 2.0),
    "dt": (0.1, 8.0),
    "clip_limit": (0.0, 15.0),
    "grid_size": (1, 8),
    "freedom_mm": (0.5, 12.0),
    "follow": (0.0, 1.2),
}


class LevelSet:
    """Set up on `sample`, some ``(time, y, x)`` frames of a recording, to segment the rest."""

    def __init__(
        self,
        sample: np.ndarray,
        pixel_mm: float,
        tracing: Tracing,
        parameters: Mapping[str, Parameters],
    ) -> None:
        self.parameters = parameters
        self._pixel_mm, self._frame_size = pixel_mm, sample.shape[:0:-1]
        self._flow_size = tuple(round(n * pixel_mm / WORKING_MM / 2) for n in self._frame_size)
        self._size = tuple(2 * n for n in self._flow_size)
        self._gain = _gain(sample)
        self._mean = sample.mean(axis=0)
        traced, regions = carried_to(self._mean, tracing, pixel_mm)
        self._traced = _resize(_to_bytes(traced, _gain(traced)), self._flow_size)
        self._starts = [_signed_distance(_resize(region, self._size)) for region in regions]
        self._boxes = [_box(start > -BOX_MARGIN_MM) for start in self._starts]
        self._grid = np.dstack(np.meshgrid(*map(np.arange, self._size))).astype(np.float32)

    def __call__(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """``(time, region, y, x)`` memberships, and each frame's quality flags."""
        result = np.empty((len(frames), len(REGIONS), *frames.shape[1:]), np.float32)
        for regions, (image, flow) in zip(result, self.prepare(frames), strict=True):
            for index, name in enumerate(REGIONS):
                regions[index] = self.evolve(index, image, flow, self.parameters[name])
            tidy(regions, self._pixel_mm)
        unlike = likeness(frames, self._mean) < MIN_LIKENESS
        return result, unlike * np.uint16(Quality.DOUBTFUL_OUTLINE)

    def prepare(self, frames: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each frame on the working grid, with its flow to the traced frame in working pixels."""
        flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        flow.setFinestScale(0)
        flow.setGradientDescentIterations(8)
        prepared = []
        for frame in frames:
            image = _to_bytes(frame, self._gain)
            coarse = flow.calc(_resize(image, self._flow_size), self._traced, None)  # type: ignore[call-overload]
            prepared.append((_resize(image, self._size), _resize(2 * coarse, self._size)))
        return prepared

    def evolve(
        self, region: int, image: np.ndarray, flow: np.ndarray, parameters: Parameters
    ) -> np.ndarray:
        """One region's membership on the input's grid, from one item of `prepare`."""
        mu, lambda1, lambda2, dt, clip_limit, grid_size, freedom_mm, follow = parameters
        box = self._boxes[region]
        source = cv2.scaleAdd(flow[box], follow, self._grid[box])
        start = cv2.remap(
            self._starts[region], source, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )  # type: ignore[call-overload]
        level = chan_vese(
            equalise(image[box], clip_limit, grid_size),
            start / np.float32(freedom_mm),
            mu=mu,
            lambda1=lambda1,
            lambda2=lambda2,
            dt=dt,
            iterations=ITERATIONS,
        )
        membership = np.zeros(image.shape, np.float32)
        membership[box] = membership_from_distance(level * freedom_mm, WORKING_MM)
        return _resize(membership, self._frame_size)


def _gain(frames: np.ndarray) -> float:
    """The factor to 8 bits. A percentile, because one hot pixel would spoil the maximum."""
    return 255 / float(np.percentile(frames, 99.5))


def _to_bytes(image: np.ndarray, gain: float) -> np.ndarray:
    return cv2.convertScaleAbs(np.maximum(image, 0, dtype=np.float32), alpha=gain)


def _resize(image: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    shrinking = size[0] < image.shape[1]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR)


def _signed_distance(membership: np.ndarray) -> np.ndarray:
    """The distance in mm to the outline, positive inside, on the working grid."""
    points = np.argwhere(np.ones_like(membership, bool))[:, ::-1] * WORKING_MM
    distance = distances_to(outline_of(membership, WORKING_MM), points).reshape(membership.shape)
    return np.where(membership > 0.5, distance, -distance).astype(np.float32)


def _box(mask: np.ndarray) -> tuple[slice, slice]:
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    return slice(y, y + height), slice(x, x + width)
