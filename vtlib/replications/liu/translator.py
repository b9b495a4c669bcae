"""The two networks of Liu et al. that turn motion into a spectrogram, and their training."""

import math
from collections.abc import Callable, Iterable
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from vtlib.anomaly.audio import BANDS
from vtlib.schema import InputError
from vtlib.training import History, best_device, fit

KINDS = ("CNN", "transformer")
CODE = 64  # numbers for each frame
ATTENTION_REACH = 3  # frames to either side
DROPOUT = 0.1
GAN_WEIGHT = 0.003
MOTION_MM, MIDDLE_DB, SPREAD_DB = 5.0, -35.0, 15.0

Pair = tuple[np.ndarray, np.ndarray]


class Translator(nn.Module):
    """From ``(batch, time, component, x, y, z)`` in mm to ``(batch, band, step)`` in dB.

    A 3D CNN encodes each frame. Then either a second one runs over time, x and y, or attention in a
    sliding window runs over time. A 2D decoder follows.
    """

    def __init__(self, kind: str, shape: tuple[int, ...]) -> None:
        super().__init__()
        if kind not in KINDS:
            raise InputError(f"Unknown translator {kind!r}. Use {' or '.join(KINDS)}.")
        self.kind, (frames, components, *sides) = kind, shape
        halvings = max(math.ceil(math.log2(max(sides) / 4)), 2)
        widths = components, *[8] * (halvings - 2), 16, 16
        size = (3, 3, 3 if sides[2] > 1 else 1)  # optical flow has one plane
        self.spatial = _stack(
            nn.Conv3d(a, b, size, 2, (1, 1, size[2] // 2)) for a, b in pairwise(widths)
        )
        x, y, z = (math.ceil(side / 2**halvings) for side in sides)
        if kind == "CNN":
            self.temporal = _stack(nn.Conv3d(a, 16, 3, padding=1) for a in (16 * z, 16))
        else:
            layer = nn.TransformerEncoderLayer(
                CODE, 4, 2 * CODE, DROPOUT, batch_first=True, norm_first=True
            )
            self.attention = nn.TransformerEncoder(layer, 2, enable_nested_tensor=False)
        self.code = nn.Sequential(
            nn.Dropout(DROPOUT), nn.Linear(16 * x * y * (1 if kind == "CNN" else z), CODE)
        )
        self.positions = nn.Parameter(0.02 * torch.randn(frames, CODE))
        self.seed = nn.Sequential(nn.GELU(), nn.Linear(CODE, 16 * BANDS // 2))
        self.decoder = nn.Sequential(
            *_stack([nn.Conv2d(16, 16, 3, padding=1)]),
            nn.Conv2d(16, 4, 3, padding=1),
            nn.PixelShuffle(2),
        )

    def forward(self, motion: Tensor) -> Tensor:
        x = (self.spatial(motion.flatten(0, 1) / MOTION_MM)).unflatten(0, motion.shape[:2])
        if self.kind == "CNN":
            x = self.temporal(x.permute(0, 2, 5, 1, 3, 4).flatten(1, 2)).transpose(1, 2)
        codes = self.code(x.flatten(2)) + self.positions
        if self.kind == "transformer":
            steps = torch.arange(codes.shape[1], device=codes.device)
            codes = self.attention(codes, mask=(steps[:, None] - steps).abs() > ATTENTION_REACH)
        columns = functional.interpolate(
            self.seed(codes).transpose(1, 2), BANDS // 2, mode="linear"
        )
        return MIDDLE_DB + SPREAD_DB * self.decoder(columns.unflatten(1, (16, -1)))[:, 0]

    @torch.no_grad()
    def translate(self, motion: np.ndarray) -> np.ndarray:
        return self(torch.as_tensor(motion[None], device=self.positions.device))[0].cpu().numpy()


def train(
    kind: str,
    shape: tuple[int, ...],
    pair: Callable[[int], Pair],
    count: int,
    *,
    epochs: float,
    batch: int = 4,
    seed: int = 0,
) -> tuple[Translator, History]:
    """Train on `count` examples. `pair` gives one's motion and spectrogram, when it is drawn.

    The loss is the squared error, plus that of a least-squares GAN.
    """
    torch.manual_seed(seed)
    device, translator = best_device(), Translator(kind, shape)
    critic = nn.Sequential(
        *_stack(nn.Conv2d(a, b, 4, 2, 1) for a, b in pairwise((1, 8, 16))), nn.Conv2d(16, 1, 4, 2)
    )
    both = nn.ModuleList([translator, critic]).to(device)
    batch = min(batch, max(2**26 // math.prod(shape), 1))  # real fields go one at a time

    def next_loss() -> Tensor:
        drawn = zip(*map(pair, torch.randint(count, (batch,)).tolist()), strict=True)
        motion, true = (torch.as_tensor(np.stack(part), device=device) for part in drawn)
        made, true = ((x[:, None] - MIDDLE_DB) / SPREAD_DB for x in (translator(motion), true))
        # One step serves both, since each term holds the other network still.
        frozen = {name: weight.detach() for name, weight in critic.named_parameters()}
        fooling = (torch.func.functional_call(critic, frozen, made) - 1).square().mean()
        judging = (critic(true) - 1).square().mean() + critic(made.detach()).square().mean()
        return functional.mse_loss(made, true) + GAN_WEIGHT * (fooling + judging)

    steps = math.ceil(epochs * count / batch)
    history = fit(both, next_loss, steps=steps, learning_rate=2e-3, optimiser="adam", seed=seed)
    return translator.cpu(), history


def _stack(layers: Iterable[nn.Module]) -> nn.Sequential:
    return nn.Sequential(*(part for layer in layers for part in (layer, nn.GELU())))
