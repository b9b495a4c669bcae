"""A control that Hebbar et al. lack."""

from torch import Tensor

from vtlib.replications.hebbar.networks import Recurrent, State


class WithoutMemory(Recurrent):
    """The ConvLSTM model, with each frame as a clip of its own: all of it but the context."""

    def forward(self, clips: Tensor, state: State | None = None) -> tuple[Tensor, State | None]:
        return super().forward(clips.flatten(0, 1)[None])[0], None
