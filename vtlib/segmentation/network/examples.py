"""Labelled frames on the training device, and batches drawn from them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

FIELD_MM, SIDE_PX = 200.0, 136
SIMULATED_SHARE = 0.2


class TrainingClip(NamedTuple):
    """A clip with a field of view of about `FIELD_MM`, facing left."""

    speaker: str
    corpus: str
    frames: np.ndarray
    """``(time, 4, y, x)`` bytes: the image, and the three memberships times 255."""
    head: tuple[float, float, float, float]
    """The head frame: x and y in mm from the image's centre, tilt in radians, and size."""


class TrainingSet:
    def __init__(self, clips: Sequence[TrainingClip], device: torch.device) -> None:
        def enlarged(frames: np.ndarray) -> torch.Tensor:
            planes = torch.as_tensor(frames, device=device).float()
            image = functional.interpolate(planes[:, :1], SIDE_PX, mode="bicubic")
            regions = functional.interpolate(planes[:, 1:], SIDE_PX, mode="bilinear")
            return torch.cat([image, regions], dim=1).clamp(0, 255).round().byte()

        stacks = [enlarged(clip.frames) for clip in clips]
        self._frames = torch.cat(stacks)
        self._means = torch.stack([stack.float().mean(dim=0) for stack in stacks])
        self._heads = torch.tensor([clip.head for clip in clips], device=device).float()
        clip_of = np.repeat(np.arange(len(clips)), [len(stack) for stack in stacks])
        # A tracing comes from the same speaker and corpus, so from the same tracer.
        _, group = np.unique([f"{c.corpus} {c.speaker}" for c in clips], return_inverse=True)
        simulated = np.array([clip.corpus == "phantom" for clip in clips])[clip_of]
        share = np.where(simulated, SIMULATED_SHARE, 1 - SIMULATED_SHARE)
        self._odds = torch.tensor(share / np.bincount(simulated)[simulated * 1], device=device)
        self._clip_of = torch.tensor(clip_of, device=device)
        self._group_of = torch.tensor(group[clip_of], device=device)

    def draw(self, count: int) -> tuple[torch.Tensor, torch.Tensor]:
        """``(batch, view, 4, y, x)`` in 0..1, and each one's head frame.

        The views are a frame, the mean of its clip, and another frame to serve as the tracing.
        """
        frame = torch.multinomial(self._odds, count, replacement=True)
        alike = self._group_of[frame, None] == self._group_of
        traced = (torch.rand(alike.shape, device=alike.device) * alike).argmax(dim=1)
        clip = self._clip_of[frame]
        views = [self._frames[frame], self._means[clip], self._frames[traced]]
        return torch.stack(views, dim=1) / 255, self._heads[clip]
