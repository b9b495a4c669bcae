"""``vtlib train``."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from vtlib.cli.errors import clear_errors


def train(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME]...", help="default, or fold-1 to fold-4. Without one, all."),
    ] = None,
    out: Annotated[Path, Option(metavar="DIR")] = Path("data/derived/weights"),
    steps: Annotated[
        int | None, Option(min=1, help="Batches of 12 frames. Without it, as the shipped weights.")
    ] = None,
) -> None:
    """Retrain the default segmenter on the fetched corpora. It resumes if it was stopped."""
    from vtlib.retraining import retrain, training_clips
    from vtlib.schema import InputError
    from vtlib.segmentation.network.weights import HELD_OUT, STEPS

    with clear_errors():
        if unknown := [name for name in names or () if name not in HELD_OUT]:
            raise InputError(f"No weights are named {unknown[0]}. Use {', '.join(HELD_OUT)}.")
        typer.echo("Loading the real clips and simulating the phantom's.")
        clips = training_clips()
        for name in names or HELD_OUT:
            retrain(name, clips, out, steps=steps or STEPS[name])
            typer.echo(out / f"{name}.safetensors")
