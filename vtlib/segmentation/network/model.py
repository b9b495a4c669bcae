"""The two networks, and the windows that they look through.

A *head frame* has its origin at the middle of the airway, the face to the left and the head
upright. The locator finds that frame in an image, and the outliner works in a window of it.
"""

from collections.abc import Mapping
from functools import partial
from itertools import count, pairwise, takewhile
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from vtlib.io.versions import VERSIONS, check_version

WINDOW_PX, WINDOW_MM_PER_PX = 128, 1.5
WINDOW_CENTRE_MM = (3.0, 5.0)
LOCATOR_MM_PER_PX = 4.5
LOCATOR_UNIT_MM = 50.0
LOCATOR_RADIUS_MM = 65.0
WIDTHS = {"locator": (16, 24, 32, 48), "outliner": (24, 40, 64, 96)}  # for a new training
_LAYOUT = torch.channels_last


class Block(nn.Sequential):
    def __init__(self, inputs: int, outputs: int, size: int = 3, stride: int = 1) -> None:
        super().__init__(
            nn.Conv2d(inputs, outputs, size, stride, padding=(size - 1) // 2, bias=False),
            nn.BatchNorm2d(outputs),
            nn.ReLU(inplace=True),
        )


class UNet(nn.Module):
    """A U-Net that starts at half the input's resolution, and ends there. Sides divide by 16."""

    def __init__(self, inputs: int, outputs: int, widths: tuple[int, ...]) -> None:
        super().__init__()
        first, steps = widths[0], list(pairwise(widths))
        self.stem = nn.Sequential(Block(inputs, first, 4, stride=2), Block(first, first))
        self.down = nn.ModuleList(
            nn.Sequential(Block(a, b, stride=2), Block(b, b)) for a, b in steps
        )
        self.bottom = Block(widths[-1], widths[-1])
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in reversed(steps))
        self.up = nn.ModuleList(Block(a, a) for a, _ in reversed(steps))
        self.head = nn.Conv2d(first, outputs, 3, padding=1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.after_stem(self.stem(x.contiguous(memory_format=_LAYOUT)))

    def after_stem(self, x: torch.Tensor) -> torch.Tensor:
        skips = [x]
        for down in self.down:
            skips.append(down(skips[-1]))
        x = skips.pop()
        x = x + self.bottom(x)
        for narrow, up in zip(self.narrow, self.up, strict=True):
            x = up(functional.interpolate(narrow(x), scale_factor=2.0).add_(skips.pop()))
        return self.head(x)


class Outliner(UNet):
    """The three regions' logits in the window."""

    def __init__(self, widths: tuple[int, ...]) -> None:
        super().__init__(6, 12, widths)

    def logits(self, frames: torch.Tensor, context: torch.Tensor) -> torch.Tensor:
        """`context` is the recording's mean, the traced frame, and its three memberships.

        The images are `levelled`. With no tracing, the last four planes are 0. One context may
        serve all frames, and is then convolved only once.
        """
        layers: list[Any] = [layer for block in self.stem for layer in block.children()]
        first, *rest = layers
        convolve = partial(functional.conv2d, stride=first.stride, padding=first.padding)
        x = convolve(frames, first.weight[:, :1].clone(memory_format=_LAYOUT))
        x += convolve(context, first.weight[:, 1:], first.bias).contiguous(memory_format=_LAYOUT)
        for layer in rest:
            x = layer(x)
        # As `pixel_shuffle`, in less than half its time.
        quarters = self.after_stem(x).unflatten(1, (-1, 2, 2)).permute(0, 1, 4, 2, 5, 3)
        return quarters.reshape(len(frames), -1, *frames.shape[2:])


class Locator(UNet):
    """For each 2 × 2 pixels: the logit of being near a left-facing airway, and (x, y) in the head.

    The place is in units of `LOCATOR_UNIT_MM` in a head of average size.
    """

    def __init__(self, widths: tuple[int, ...]) -> None:
        super().__init__(1, 3, widths)

    def votes(self, image: torch.Tensor) -> torch.Tensor:
        bright = image.flatten(1).quantile(0.99, dim=1).view(-1, 1, 1, 1)
        return self((image / (bright + 1e-6)).clamp(0, 2).sqrt())


class Networks(nn.Module):
    def __init__(self, widths: Mapping[str, tuple[int, ...]] = WIDTHS) -> None:
        super().__init__()
        self.locator, self.outliner = Locator(widths["locator"]), Outliner(widths["outliner"])

    def fuse(self) -> "Networks":
        """Fold each batch norm into its convolution, for inference."""
        for block in self.eval().modules():
            if isinstance(block, Block) and isinstance(block[1], nn.BatchNorm2d):
                block[0], block[1] = fuse_conv_bn_eval(block[0], block[1]), nn.Identity()  # type: ignore[type-var]
        return self

    def to_bytes(self) -> bytes:
        """The fused weights, as half-precision safetensors."""
        state = self.fuse().state_dict()
        tensors = {name: values.half().contiguous().cpu() for name, values in state.items()}
        return safetensors.torch.save(tensors, {"format_version": str(VERSIONS["weights"])})

    @classmethod
    def load(cls, path: Path) -> "Networks":
        """The layers take their sizes from the file, whatever a new training would use."""
        with safetensors.safe_open(path, "pt") as file:
            check_version(path, "weights", (file.metadata() or {}).get("format_version"))
        state = safetensors.torch.load_file(path)
        networks = cls({name: _widths_in(state, name) for name in WIDTHS}).fuse()
        networks.load_state_dict(state)
        return networks.requires_grad_(False)


def _widths_in(state: Mapping[str, torch.Tensor], network: str) -> tuple[int, ...]:
    firsts = (f"{network}.down.{level}.0.0.weight" for level in count())
    names = f"{network}.stem.0.0.weight", *takewhile(state.__contains__, firsts)
    return tuple(len(state[name]) for name in names)


def scaled(windows: torch.Tensor) -> torch.Tensor:
    """Windows in units of the brightness around their airways."""
    return windows / (windows[..., 32:96, 24:88].mean(dim=(-2, -1), keepdim=True) + 1e-6)


def levelled(windows: torch.Tensor) -> torch.Tensor:
    """Windows as the outliner takes them: `scaled`, with dim tissue lifted by a root."""
    return scaled(windows).clamp_(0, 6).sqrt_()
