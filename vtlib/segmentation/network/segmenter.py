"""The networks at work on one recording."""

import functools
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors import SafetensorError

from vtlib.io.recording import digest_of_files
from vtlib.schema import INFERIOR, REGIONS, SUPERIOR, InputError, Quality
from vtlib.segmentation.frames import likeness
from vtlib.segmentation.network import model
from vtlib.segmentation.network.locate import locate
from vtlib.segmentation.network.windows import Window, shift, zoom
from vtlib.segmentation.pieces import tidy
from vtlib.segmentation.registration import carried_to
from vtlib.segmentation.threads import one_thread
from vtlib.segmentation.tracing import Tracing
from vtlib.training import best_device

BATCH = 8
MAX_THREADS = 4  # more would only wait for the interpreter
TRAINED_SIZES = (0.8, 1.1)
# Logits rise by about this much over one membership, so the ramp spans two USC pixels.
LOGITS_PER_MEMBERSHIP = 10.0
STATIC_MM = (30.0, 40.0)  # from the traced tongue and jaw: beyond the lips and the velum
MAX_DOUBT_MM = 3.0
MAX_LOST_MM2 = 50.0
MIN_LIKENESS = 0.65
_WORTH_A_MOVE = 0.04  # noise alone can add less to the likeness, and the network allows small moves
_COARSE = 4  # window pixels to one pixel of the search for head movement
_REACH = 8  # of those pixels, to either side
_SKULL = np.ones((model.WINDOW_PX // _COARSE,) * 2, np.float32)
_SKULL[12:, :22] = 0  # the jaw and tongue, which would pass for a moving head
_AROUND_AIRWAY = np.s_[..., 40:96, 24:88]


class NetworkSegmenter:
    """Set up on `sample`, some ``(time, y, x)`` frames of a recording, to segment the rest."""

    @one_thread(torch.get_num_threads, torch.set_num_threads)
    def __init__(
        self,
        sample: np.ndarray,
        pixel_mm: float,
        tracing: Tracing | None,
        weights: Path,
    ) -> None:
        self._device, self._pixel_mm = best_device(), pixel_mm
        self._networks = _load(weights, digest_of_files([weights]), self._device)
        mean = sample.mean(axis=0, dtype=np.float32)
        head = locate(self._networks.locator, mean, pixel_mm)
        # The window is in true mm, but for heads of a size that training did not show.
        to_image = head.to_image @ zoom(1 / np.clip(head.size, *TRAINED_SIZES))
        self._window = Window(
            to_image @ shift(*model.WINDOW_CENTRE_MM),
            model.WINDOW_PX,
            model.WINDOW_MM_PER_PX,
            mean.shape,
            pixel_mm,
        )
        self._still = _coarse(self._window.cut(mean))
        context = np.zeros((5, model.WINDOW_PX, model.WINDOW_PX), np.float32)
        context[0], self._static = self._window.cut(mean), None
        if tracing is not None:
            frame, regions = carried_to(mean, tracing, pixel_mm)
            context[1] = self._window.cut(frame)
            context[2:] = [self._window.cut(r, interpolation=cv2.INTER_LINEAR) for r in regions]
            self._static = regions, _static_share(regions, self._window.covers(), pixel_mm)
        self._context = torch.from_numpy(context).to(self._device)
        self._context[:2] = model.levelled(self._context[:2])

    def __call__(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """``(time, region, y, x)`` memberships, and each frame's quality flags."""
        batches = [frames[first : first + BATCH] for first in range(0, len(frames), BATCH)]
        # A batch for each core wastes no time, and gives the same bits on any number of them.
        pool = _pool(min(torch.get_num_threads(), MAX_THREADS), os.getpid())
        with one_thread(torch.get_num_threads, torch.set_num_threads):
            regions, doubtful = map(
                np.concatenate, zip(*pool.map(self._batch, batches), strict=True)
            )
        return regions, doubtful * np.uint16(Quality.DOUBTFUL_OUTLINE)

    def _batch(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        views, offsets, alike = self._follow(frames)
        logits = self._logits(views)
        regions = np.array(list(map(self._window.paste, logits, offsets)))
        np.clip(0.5 + regions / LOGITS_PER_MEMBERSHIP, 0, 1, out=regions)
        superior = np.empty(frames.shape, bool)
        for index, frame in enumerate(regions):
            if self._static is not None and offsets[index] == (0, 0):
                traced, share = self._static
                frame += share * (traced - frame)
            superior[index] = frame[SUPERIOR] > 0.5
            tidy(frame, self._pixel_mm)
        # A piece too far off to be joined is most often the velum.
        lost_mm2 = (superior & (regions.max(axis=1) <= 0.5)).sum(axis=(1, 2)) * self._pixel_mm**2
        undecided = np.array(list(map(_doubt_mm, logits))) > MAX_DOUBT_MM
        return regions, (alike < MIN_LIKENESS) | undecided | (lost_mm2 > MAX_LOST_MM2)

    def _follow(self, frames: np.ndarray) -> tuple[np.ndarray, list[tuple[int, int]], np.ndarray]:
        """The frames' windows, moved with the head; those moves; and their likeness to the mean."""
        views = np.array([self._window.cut(frame) for frame in frames])
        coarse, offsets = np.array([_coarse(view) for view in views]), [(0, 0)] * len(frames)
        alike = likeness(coarse[:, _SKULL > 0], self._still[_SKULL > 0])
        for index in np.flatnonzero(alike < 1 - _WORTH_A_MOVE):
            around = cv2.copyMakeBorder(coarse[index], *[_REACH] * 4, cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
            match = cv2.matchTemplate(around, self._still, cv2.TM_CCOEFF_NORMED, mask=_SKULL)
            match = np.nan_to_num(match, posinf=0, neginf=0)
            _, alike[index], _, (x, y) = cv2.minMaxLoc(match)
            if alike[index] - match[_REACH, _REACH] < _WORTH_A_MOVE:
                continue
            if max(abs(x - _REACH), abs(y - _REACH)) == _REACH:
                alike[index] = 0  # the head may have moved further than the search goes
            offsets[index] = (x - _REACH) * _COARSE, (y - _REACH) * _COARSE
            views[index] = self._window.cut(frames[index], offsets[index])
        return views, offsets, alike

    def _logits(self, views: np.ndarray) -> np.ndarray:
        frames = model.levelled(torch.from_numpy(views[:, None]).to(self._device))
        return self._networks.outliner.logits(frames, self._context[None]).cpu().numpy()


def _doubt_mm(logits: np.ndarray) -> float:
    """The mean width of the band around the airway's walls where the network is undecided."""
    logits = logits[_AROUND_AIRWAY]
    inside = logits > 0
    crossings = sum(int(np.count_nonzero(np.diff(inside, axis=axis))) for axis in (1, 2))
    return int(np.count_nonzero(np.abs(logits) < 1)) / max(crossings, 1) * model.WINDOW_MM_PER_PX


def _static_share(traced: np.ndarray, in_window: np.ndarray, pixel_mm: float) -> np.ndarray:
    """How far to take the tracing as it is: wholly, where speech moves nothing."""
    moving = (traced[INFERIOR] <= 0.5).view(np.uint8)
    gap = cv2.distanceTransform(moving, cv2.DIST_L2, cv2.DIST_MASK_5) * pixel_mm
    share = np.repeat(np.interp(gap, STATIC_MM, (0, 1))[None], len(REGIONS), axis=0)
    share[INFERIOR] = 0
    return np.where(in_window, share, 1).astype(np.float32)


def _coarse(view: np.ndarray) -> np.ndarray:
    side = model.WINDOW_PX // _COARSE
    return np.sqrt(np.abs(cv2.resize(view, (side, side), interpolation=cv2.INTER_AREA)))


@functools.lru_cache(maxsize=8)
def _load(weights: Path, sha256: str, device: torch.device) -> model.Networks:
    """The hash is in the cache's key, since a file may be trained anew while a notebook is open."""
    try:
        networks = model.Networks.load(weights)
    except (SafetensorError, RuntimeError, KeyError) as error:
        raise InputError(f"{weights} does not hold weights from `vtlib train`.") from error
    return networks.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


@functools.cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """Kept, since torch prepares its kernels anew in each thread. A fork needs its own."""
    return ThreadPoolExecutor(threads)
