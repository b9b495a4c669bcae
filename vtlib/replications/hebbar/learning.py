"""Training the networks of Hebbar et al. (2020), and labelling clips with them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from vtlib.replications.hebbar.labels import FIRST_CONTOUR, UNLABELLED, LabelledClip
from vtlib.replications.hebbar.networks import EncoderDecoder
from vtlib.training import History, Validation, best_device, fit, reduced_precision

CHECKS = 10


class FrameSpan(NamedTuple):
    """What a network sees at once: `length` frames, each `stride` after the last."""

    length: int = 1
    stride: int = 1


def train(
    network: nn.Module,
    clips: Sequence[LabelledClip],
    window: FrameSpan,
    *,
    frames: int,
    batch_frames: int,
    learning_rate: float = 1.0,
    jitter: float = 0.0,
    watched: Sequence[LabelledClip] = (),
    seed: int = 0,
) -> History:
    """Train in place with Adadelta, on `frames` frames in all, whatever the window.

    `jitter` is the most by which a window is stretched, sheared and shifted, as a share.
    The loss on `watched` is recorded for the learning curve, and decides nothing.
    """
    device = best_device()
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    data, shown = ([_tensors(clip, device) for clip in each] for each in (clips, watched))
    length = min(window.length, *((len(images) - 1) // window.stride + 1 for images, _ in data))
    span, count = (length - 1) * window.stride + 1, max(round(batch_frames / length), 1)
    steps = max(frames // (length * count), 1)

    def next_loss() -> Tensor:
        windows = []
        for images, labels in (data[i] for i in torch.randint(len(data), (count,))):
            first = int(torch.randint(len(images) - span + 1, ()))
            windows.append([a[first : first + span : window.stride] for a in (images, labels)])
        images, labels = (torch.stack(part, dim=1) for part in zip(*windows, strict=True))
        if jitter:
            images, labels = _jittered(images, labels, jitter)
        with reduced_precision(device):
            logits, _ = network(images)
        doubled = isinstance(network, EncoderDecoder)
        return loss_of(logits.float(), labels.flatten(0, 1), doubled=doubled)

    def watched_loss() -> float:
        parts = ([a[: span + 8 : window.stride] for a in clip] for clip in shown)
        return float(np.mean([loss_of(network(x[:, None])[0], y).item() for x, y in parts]))

    history = fit(
        network,
        next_loss,
        steps=steps,
        learning_rate=learning_rate,
        optimiser="adadelta",
        validation=Validation(watched_loss, max(steps // CHECKS, 1)) if shown else None,
        seed=seed,
    )
    network.cpu()
    return history


def _jittered(images: Tensor, labels: Tensor, amount: float) -> tuple[Tensor, Tensor]:
    """Each of ``(time, clip, y, x)`` clips under one affine map."""
    images, labels = images.transpose(0, 1), labels.transpose(0, 1).float()
    moves = torch.empty(len(images), 2, 3, device=images.device).uniform_(-amount, amount)
    grid = functional.affine_grid(torch.eye(2, 3).to(moves) + moves, list(images.shape), False)
    images = functional.grid_sample(images, grid, "bilinear", "border", False)
    labels = functional.grid_sample(labels, grid, "nearest", "border", False)
    return images.transpose(0, 1), labels.transpose(0, 1)


def loss_of(logits: Tensor, labels: Tensor, *, doubled: bool = False) -> Tensor:
    """Cross-entropy, `doubled` where a contour is taken for air or tissue (Somandepalli et al.)."""
    # With classes last, which is how the logits lie in memory.
    logits, labels = logits.permute(0, 2, 3, 1).flatten(0, 2), labels.flatten().long()
    losses = functional.cross_entropy(logits, labels, ignore_index=UNLABELLED, reduction="none")
    if doubled:
        (lines,) = torch.where(labels >= FIRST_CONTOUR)
        lost = lines[logits.detach()[lines].argmax(dim=1) < FIRST_CONTOUR]
        return (losses.sum() + losses[lost].sum()) / len(losses)
    return losses.mean()


@torch.no_grad()
def predict(network: nn.Module, clip: LabelledClip, window: FrameSpan) -> np.ndarray:
    """The label maps of every `window.stride`-th frame. The state runs on between windows."""
    images, _ = _tensors(clip, next(network.parameters()).device)
    state, parts = None, []
    for part in images[:: window.stride, None].split(max(window.length, 8)):
        logits, state = network(part, state)
        parts.append(logits.argmax(dim=1).byte())
    return torch.cat(parts).cpu().numpy()


def _tensors(clip: LabelledClip, device: torch.device) -> tuple[Tensor, Tensor]:
    pixels = clip.recording.values.astype(np.float32)
    images = (pixels - pixels.mean()) / (pixels.std() + 1e-30)
    return torch.as_tensor(images, device=device), torch.as_tensor(clip.labels, device=device)
