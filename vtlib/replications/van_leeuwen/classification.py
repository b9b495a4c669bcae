"""The convolutional classifier of van Leeuwen (2019, section 2.3)."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from vtlib.training import History, Validation, best_device, fit, reduced_precision

SIDE_PX = 32
WIDTHS = (16, 32, 32, 64)  # the thesis gives none
PATIENCE = 30
LEARNING_RATE = 5e-4


class Settings(NamedTuple):
    """What the grid search varies. The defaults are the thesis's winners."""

    dropout: float = 0.3
    batch: int = 4
    augmentation: float = 0.2
    """The most zoom, shift and shear. The most rotation is 100 times this, in degrees."""


class Labelled(NamedTuple):
    images: np.ndarray
    """``(n, 32, 32)``, as from `images_of`."""
    classes: np.ndarray

    def rows(self, chosen: np.ndarray) -> "Labelled":
        return Labelled(self.images[chosen], self.classes[chosen])


class Network(nn.Module):
    """Four blocks of two convolutions, the last without pooling, and one dense layer."""

    def __init__(self, class_count: int, dropout: float) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for inputs, width in zip((1, *WIDTHS), WIDTHS, strict=False):
            for fan_in in (inputs, width):
                convolution = nn.Conv2d(fan_in, width, 3, padding=1)
                nn.init.kaiming_normal_(convolution.weight)
                layers += [convolution, nn.ReLU(inplace=True)]
            layers.append(nn.MaxPool2d(2))
        layers[-1] = nn.Flatten()
        self.blocks = nn.Sequential(*layers)
        self.classify = nn.Sequential(nn.Dropout(dropout), nn.Linear(16 * WIDTHS[-1], class_count))

    def forward(self, images: Tensor) -> Tensor:
        return self.classify(self.embed(images))

    def embed(self, images: Tensor) -> Tensor:
        # Without centred inputs, strong augmentation can stall a network that was not pretrained.
        return self.blocks((images - 0.25) * 4)


def images_of(frames: np.ndarray | list[np.ndarray]) -> np.ndarray:
    """Frames at 32 × 32, each scaled to 0..1."""
    size = SIDE_PX, SIDE_PX
    small = (cv2.resize(np.float32(f), size, interpolation=cv2.INTER_AREA) for f in frames)  # type: ignore[call-overload]
    return np.array([cv2.normalize(image, image, 0, 1, cv2.NORM_MINMAX) for image in small])


def train(
    data: Labelled,
    class_count: int,
    settings: Settings,
    *,
    epochs: int,
    stop_on: Labelled | None = None,
    start: Network | None = None,
    seed: int = 0,
) -> tuple[Network, History]:
    """Train with Adam, from the convolutions of `start` if there is one.

    With `stop_on`, its loss is taken each epoch, and the best network is kept. Without it, the rate
    decays, or the result would be as noisy as the last few batches.
    """
    torch.manual_seed(seed)
    network = Network(class_count, settings.dropout)
    if start is not None:
        network.blocks.load_state_dict(start.blocks.state_dict())
    network.to(best_device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
    batches = _batches(_tensor(data.images, network), data.classes, settings)

    def next_loss() -> Tensor:
        images, classes = next(batches)
        with reduced_precision(images.device):
            return functional.cross_entropy(network(images), classes)

    def held_out_loss() -> float:
        assert stop_on is not None
        logits = _logits(network, stop_on.images)
        return functional.cross_entropy(logits, torch.as_tensor(stop_on.classes)).item()

    per_epoch = math.ceil(len(data.classes) / settings.batch)
    history = fit(
        network,
        next_loss,
        steps=epochs * per_epoch,
        learning_rate=LEARNING_RATE,
        optimiser="adam",
        decay=stop_on is None,
        validation=None if stop_on is None else Validation(held_out_loss, per_epoch, PATIENCE),
        seed=seed,
    )
    return network.cpu(), history


def probabilities(network: Network, images: np.ndarray) -> np.ndarray:
    return _logits(network, images).softmax(dim=1).numpy()


@torch.no_grad()
def embedding(network: Network, images: np.ndarray) -> np.ndarray:
    """The output of the flattened layer."""
    return network.embed(_tensor(images, network)).cpu().numpy()


def saliency(network: Network, images: np.ndarray) -> np.ndarray:
    """How much the predicted class's score changes with each pixel (Simonyan et al. 2013)."""
    pixels = _tensor(images, network).requires_grad_()
    (gradient,) = torch.autograd.grad(network.eval()(pixels).amax(dim=1).sum(), pixels)
    return gradient[:, 0].abs().cpu().numpy()


def augmented(images: Tensor, amount: float) -> Tensor:
    """Each image with its own zoom, rotation, shift and shear."""
    draws = torch.empty(6, len(images), device=images.device).uniform_(-amount, amount)
    zoom_x, zoom_y, turn, shear, shift_x, shift_y = draws
    turn = torch.deg2rad(100 * turn)
    top = [(1 + zoom_x) * turn.cos(), -(1 + zoom_y) * (turn + shear).sin(), 2 * shift_x]
    bottom = [(1 + zoom_x) * turn.sin(), (1 + zoom_y) * (turn + shear).cos(), 2 * shift_y]
    transforms = torch.stack([*top, *bottom], dim=1).view(-1, 2, 3)
    grid = functional.affine_grid(transforms, list(images.shape), align_corners=False)
    return functional.grid_sample(images, grid, padding_mode="border", align_corners=False)


def _batches(
    images: Tensor, classes: np.ndarray, settings: Settings
) -> Iterator[tuple[Tensor, Tensor]]:
    targets = torch.as_tensor(classes, device=images.device)
    while True:
        order = torch.randperm(len(images), device=images.device)
        epoch = augmented(images[order], settings.augmentation), targets[order]
        yield from zip(*(part.split(settings.batch) for part in epoch), strict=True)


@torch.no_grad()
def _logits(network: Network, images: np.ndarray) -> Tensor:
    return torch.cat([network(part) for part in _tensor(images, network).split(256)]).cpu()


def _tensor(images: np.ndarray, network: Network) -> Tensor:
    return torch.tensor(images[:, None], device=next(network.parameters()).device)
