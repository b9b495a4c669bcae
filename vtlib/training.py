"""The one torch training loop: seeded, resumable, and on a GPU when there is one."""

import math
from collections.abc import Callable
from pathlib import Path

import torch
from torch import nn
from tqdm.auto import trange

from vtlib.io.atomic import replacing

WARM_UP = 0.03
CHECKPOINT_STEPS = 500


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fit(
    model: nn.Module,
    next_loss: Callable[[], torch.Tensor],
    *,
    steps: int,
    learning_rate: float,
    weight_decay: float = 0.05,
    seed: int = 0,
    checkpoint: Path | None = None,
    progress: bool = False,
) -> list[float]:
    """Minimise `next_loss`, which draws a batch from torch's generator. Returns each step's loss.

    The optimiser is SOAP, which needs fewer examples than Adam for the same loss, with a warm-up
    and a cosine decay. Every step is seeded, so a run that resumes from `checkpoint` sees the
    batches that an unbroken one would.
    """
    from pytorch_optimizer import SOAP  # takes over a second, which inference need not wait for

    matrices = [p for p in model.parameters() if p.ndim > 1]
    vectors = [p for p in model.parameters() if p.ndim <= 1]
    optimiser = SOAP(matrices, betas=(0.9, 0.99), weight_decay=weight_decay)
    optimiser.add_param_group({"params": vectors, "weight_decay": 0.0})
    losses, done = torch.zeros(steps, device=matrices[0].device), 0
    if checkpoint is not None and checkpoint.exists():
        saved = torch.load(checkpoint, map_location=losses.device)
        model.load_state_dict(saved["model"])
        optimiser.load_state_dict(saved["optimiser"])
        losses, done = saved["losses"], saved["done"]
    model.train()
    for step in trange(done, steps, initial=done, total=steps, disable=not progress):
        torch.manual_seed(seed * steps + step)
        share = (step + 1) / steps
        for group in optimiser.param_groups:
            decay = (1 + math.cos(math.pi * step / steps)) / 2
            group["lr"] = learning_rate * min(share / WARM_UP, decay)
        loss = next_loss()
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        losses[step] = loss.detach()
        if checkpoint is not None and ((step + 1) % CHECKPOINT_STEPS == 0 or share == 1):
            state = {"model": model.state_dict(), "optimiser": optimiser.state_dict()}
            with replacing(checkpoint) as temporary:
                torch.save({**state, "losses": losses, "done": step + 1}, temporary)
    model.eval()
    return losses.tolist()
