"""The per-frame network of Somandepalli et al. (2017), and the ConvLSTM of Hebbar et al. (2020)."""

import copy
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTHS = (16, 32, 64, 128)
HIDDEN = 8
LRN_SIZE, LRN_K, LRN_ALPHA, LRN_BETA = 5, 2.0, 1e-4, 0.75

State = tuple[Tensor, Tensor]


class EncoderDecoder(nn.Module):
    """The decoder has no ReLU and no skips, as in its authors' code."""

    def __init__(self, class_count: int) -> None:
        super().__init__()
        down, up = pairwise((1, *WIDTHS)), pairwise((WIDTHS[-1], *WIDTHS[::-1]))
        self.encoder = nn.ModuleList(nn.Conv2d(a, b, 3, padding=1) for a, b in down)
        self.decoder = nn.ModuleList(nn.Conv2d(a, b, 3, padding=1) for a, b in up)
        self.head = nn.Conv2d(WIDTHS[0], class_count, 1)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(
                    layer.weight, nonlinearity="relu" if layer in self.encoder else "linear"
                )

    def features(self, frames: Tensor, *, normalise: bool = False) -> Tensor:
        x, sizes = frames[:, None], []
        for convolution in self.encoder:
            x = convolution(x).contiguous(memory_format=torch.channels_last)
            if convolution is not self.encoder[-1]:
                sizes.append(x.shape[2:])
                x = functional.max_pool2d(x, 3, 2, padding=1)
            x = response_normalised(x.relu()) if normalise else x.relu()
        for convolution in self.decoder:
            x = convolution(x)
            x = functional.interpolate(x, sizes.pop()) if sizes else x
        return x

    def forward(self, clips: Tensor, state: State | None = None) -> tuple[Tensor, State | None]:
        """``(time, clip, y, x)`` to ``(time × clip, class, y, x)`` logits. It has no state."""
        return self.head(self.features(clips.flatten(0, 1))), None


def response_normalised(x: Tensor) -> Tensor:
    """Local response normalisation, times k^β so that trained weights keep their scale."""
    channels = torch.arange(x.shape[1], device=x.device)
    near = ((channels[:, None] - channels).abs() <= LRN_SIZE // 2).to(x.dtype)
    energy = functional.conv2d(x * x, near[..., None, None]).float()
    return x * (torch.log1p(LRN_ALPHA / LRN_K * energy) * -LRN_BETA).exp()


class ConvLSTM(nn.Module):
    """One layer of Shi et al. (2015), without peepholes, as in Keras."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.from_input = nn.Conv2d(inputs, 4 * hidden, 3, padding=1)
        self.from_hidden = nn.Conv2d(hidden, 4 * hidden, 3, padding=1, bias=False)

    def forward(
        self, sequence: list[Tensor], state: State | None = None
    ) -> tuple[list[Tensor], State]:
        outputs = []
        for x in sequence:
            gates = self.from_input(x)
            gates = gates if state is None else gates + self.from_hidden(state[0])
            # Contiguous, since elementwise work on slices of a channels-last tensor is slow.
            enter, forget, candidate, leave = gates.contiguous().chunk(4, dim=1)
            cell = enter.sigmoid() * candidate.tanh()
            cell = cell if state is None else cell + forget.sigmoid() * state[1]
            state = leave.sigmoid() * cell.tanh(), cell
            outputs.append(state[0])
        assert state is not None
        return outputs, state


class Recurrent(nn.Module):
    """A ConvLSTM after a trained `EncoderDecoder`, whose logits it does not change at first."""

    def __init__(self, frames: EncoderDecoder, *, bidirectional: bool = False) -> None:
        super().__init__()
        self.frames = copy.deepcopy(frames)
        self.onward = ConvLSTM(WIDTHS[0], HIDDEN)
        self.back = ConvLSTM(WIDTHS[0], HIDDEN) if bidirectional else None
        self.head = nn.Conv2d(HIDDEN * (1 + bidirectional), frames.head.out_channels, 1, bias=False)
        nn.init.zeros_(self.head.weight)

    def forward(self, clips: Tensor, state: State | None = None) -> tuple[Tensor, State | None]:
        """As `EncoderDecoder`. Pass the state back in, to go on from the end of these clips."""
        features = self.frames.features(clips.flatten(0, 1), normalise=True)
        sequence = list(features.split(clips.shape[1]))
        outputs, state = self.onward(sequence, state)
        memory = torch.cat(outputs)
        if self.back is not None:
            memory = torch.cat([memory, torch.cat(self.back(sequence[::-1])[0][::-1])], dim=1)
        memory = memory.contiguous(memory_format=torch.channels_last)
        return self.frames.head(features) + self.head(memory), state
