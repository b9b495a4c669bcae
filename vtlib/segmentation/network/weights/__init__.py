"""The weights, and the USC-TIMIT speakers that each set leaves out so that they can be scored."""

from pathlib import Path

HELD_OUT: dict[str, tuple[str, ...]] = {
    "default": ("F1", "M2"),
    "fold-2": ("F2", "M1"),
    "fold-3": ("F3", "M4"),
    "fold-4": ("F5", "M3"),
}


def weights_file(name: str = "default") -> Path:
    return Path(__file__).with_name(f"{name}.safetensors")


def weights_without(speaker: str) -> Path:
    """The weights that leave `speaker` out: a fold's, which may not be shipped, or the default."""
    return weights_file(next((n for n, left in HELD_OUT.items() if speaker in left), "default"))
