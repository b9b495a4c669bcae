"""The weights, and the USC-TIMIT speakers that each set leaves out so that they can be scored."""

from pathlib import Path

HELD_OUT: dict[str, tuple[str, ...]] = {
    "default": (),
    "fold-1": ("F1", "M2"),
    "fold-2": ("F2", "M1"),
    "fold-3": ("F3", "M4"),
    "fold-4": ("F5", "M3"),
}
# The folds are only scored, so they get less training than the weights that users run.
STEPS = {name: 4_500 if left_out else 10_000 for name, left_out in HELD_OUT.items()}


def weights_file(name: str = "default") -> Path:
    return Path(__file__).with_name(f"{name}.safetensors")


def weights_without(speaker: str) -> Path:
    """The weights that leave `speaker` out: a fold's, or the default for anyone else."""
    return weights_file(next((n for n, left in HELD_OUT.items() if speaker in left), "default"))
