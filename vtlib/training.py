"""The one torch training loop: seeded, resumable, and on a GPU when there is one."""

import copy
import math
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

import torch
from torch import nn
from tqdm.auto import trange

from vtlib.io.atomic import replacing

WARM_UP = 0.03
CHECKPOINT_STEPS = 500

Optimiser = Literal["soap", "adam", "adadelta"]


class Validation(NamedTuple):
    """A loss on data that is not trained on, taken after `every` so many steps."""

    loss: Callable[[], float]
    every: int
    patience: int | None = None
    """Stop after this many checks without a new best, and go back to the best."""


class History(NamedTuple):
    training: list[float]
    """The loss at each step."""
    validation: list[float]
    """The loss at each check."""


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def reduced_precision(device: torch.device) -> torch.autocast:
    """bfloat16 for a training step, where the hardware has it: elsewhere it is slower."""
    native = device.type == "cuda" or torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def fit(
    model: nn.Module,
    next_loss: Callable[[], torch.Tensor],
    *,
    steps: int,
    learning_rate: float,
    optimiser: Optimiser = "soap",
    decay: bool = True,
    weight_decay: float = 0.05,
    validation: Validation | None = None,
    seed: int = 0,
    checkpoint: Path | None = None,
    progress: bool = False,
) -> History:
    """Minimise `next_loss`, which draws a batch from torch's generator.

    SOAP needs fewer examples than Adam for the same loss, and alone has `weight_decay`. The other
    two are as the publications have them. With `decay`, the rate warms up and falls along a cosine.
    Every step is seeded, so a run that resumes from `checkpoint` sees the batches that an unbroken
    one would.
    """
    stepper, device = _optimiser(optimiser, model, weight_decay), next(model.parameters()).device
    losses, done = torch.zeros(steps, device=device), 0
    checks: list[float] = []
    best = None
    if checkpoint is not None and checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device)
        model.load_state_dict(saved["model"])
        stepper.load_state_dict(saved["optimiser"])
        losses, done, checks, best = (saved[name] for name in ("losses", "done", "checks", "best"))
    model.train()
    for step in trange(done, steps, initial=done, total=steps, disable=not progress):
        torch.default_generator.manual_seed(seed * steps + step)
        if device.type == "cuda":
            torch.cuda.manual_seed(seed * steps + step)
        for group in stepper.param_groups:
            group["lr"] = learning_rate * (_rate_share(step, steps) if decay else 1)
        loss = next_loss()
        stepper.zero_grad()
        loss.backward()
        if optimiser == "soap":
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        stepper.step()
        losses[step], done = loss.detach(), step + 1
        if validation is not None and done % validation.every == 0:
            model.eval()
            with torch.no_grad():
                checks.append(float(validation.loss()))
            model.train()
            if validation.patience is not None:
                if checks[-1] == min(checks):
                    best = copy.deepcopy(model.state_dict())
                elif len(checks) - checks.index(min(checks)) > validation.patience:
                    break
        if checkpoint is not None and (done % CHECKPOINT_STEPS == 0 or done == steps):
            state = {"model": model.state_dict(), "optimiser": stepper.state_dict(), "best": best}
            with replacing(checkpoint) as temporary:
                torch.save({**state, "losses": losses, "done": done, "checks": checks}, temporary)
    if best is not None:
        model.load_state_dict(best)
    model.eval()
    return History(losses[:done].tolist(), checks)


def _rate_share(step: int, steps: int) -> float:
    return min((step + 1) / steps / WARM_UP, (1 + math.cos(math.pi * step / steps)) / 2)


def _optimiser(name: Optimiser, model: nn.Module, weight_decay: float) -> torch.optim.Optimizer:
    if name == "adam":
        return torch.optim.Adam(model.parameters(), fused=True)
    if name == "adadelta":
        return torch.optim.Adadelta(model.parameters(), rho=0.95, eps=1e-7, foreach=True)  # Keras's
    from pytorch_optimizer import SOAP  # takes over a second, which inference need not wait for

    matrices = [p for p in model.parameters() if p.ndim > 1]
    soap = SOAP(matrices, betas=(0.9, 0.99), weight_decay=weight_decay)
    vectors = [p for p in model.parameters() if p.ndim <= 1]
    soap.add_param_group({"params": vectors, "weight_decay": 0.0})
    return soap
