"""``vtlib analyse`` and ``vtlib export``."""

import math
import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from vtlib.cli.errors import clear_errors

if TYPE_CHECKING:
    from vtlib.pipeline.outcome import Outcome


def analyse(
    context: typer.Context,
    inputs: Annotated[
        list[Path],
        Argument(metavar="INPUT...", help="Recordings, folders of them, or a manifest CSV."),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the results.")],
    pixel_mm: Annotated[
        str | None, Option(metavar="MM", help="A pixel's side, or both, as in 2.4x3.")
    ] = None,
    fps: Annotated[float | None, Option(help="Frames per second; wins over the header.")] = None,
    preset: Annotated[str | None, Option(help="A named acquisition: usc-68, usc-84.")] = None,
    axes: Annotated[
        str | None, Option(metavar="ORDER", help="An array's axes, such as yxt.")
    ] = None,
    variable: Annotated[
        str | None, Option(metavar="NAME", help="The array in a MAT or HDF5 file.")
    ] = None,
    method: Annotated[
        str | None, Option(help="network (the default), or levelset, which needs a tracing.")
    ] = None,
    tracing: Annotated[
        Path | None,
        Option(
            metavar="MASK",
            help="A label PNG, .seg.nrrd, ImageJ .zip or MAT file.",
        ),
    ] = None,
    traced_on: Annotated[
        Path | None,
        Option(metavar="RECORDING", help="The traced recording, if not the only input."),
    ] = None,
    traced_frame: Annotated[
        int | None, Option(metavar="N", help="The traced frame, counted from 0.")
    ] = None,
    weights: Annotated[
        Path | None, Option(metavar="FILE", help="Weights from `vtlib train`, for the network.")
    ] = None,
    labels: Annotated[
        Path | None,
        Option(metavar="FILE", help="A TextGrid, .trans or CSV, if not named like the video."),
    ] = None,
    phone_tier: Annotated[str | None, Option(metavar="NAME", help="The tier of phones.")] = None,
    word_tier: Annotated[str | None, Option(metavar="NAME", help="The tier of words.")] = None,
    audio: Annotated[
        Path | None, Option(metavar="FILE", help="The sound, if not named like the video.")
    ] = None,
    audio_offset: Annotated[
        float | None, Option(metavar="S", help="When in the video the sound and labels start.")
    ] = None,
    contours: Annotated[
        bool | None, Option(help="Also find 12 named contours, and make a video of them.")
    ] = None,
    fresh: Annotated[
        bool, Option("--fresh", help="Forget the options that the results remember.")
    ] = False,
    profiles: Annotated[
        bool, Option("--profiles", help="Also write every width to profiles.csv.")
    ] = False,
    workers: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Processes of one core each. Default: all cores."),
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler to use instead.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="List and check the inputs, and write nothing.")
    ] = False,
) -> None:
    """Segment recordings and measure the airway in millimetres."""
    # Each copy of OpenBLAS would start threads that spin, and nothing here has work for them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if workers == 1:  # or that one process would segment on several cores
        os.environ.setdefault("OMP_NUM_THREADS", "1")
    from tqdm import tqdm  # whose `write` keeps clear of the progress bars

    from vtlib.pipeline import batch
    from vtlib.review.report import REPORT

    # A cluster's scheduler stops jobs this way. Exiting normally removes the unfinished file.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    told: set[str] = set()

    def tell(outcome: "Outcome") -> None:
        # A bad file fails alone. A bad option fails them all, and is said once.
        for line in (*outcome.notes, *[f"Error: {outcome.error}"] * bool(outcome.error)):
            if line not in told:
                tqdm.write(line, sys.stderr)
            told.add(line)
        if not outcome.error:
            summary = _summary(outcome, dry_run, pixel_given=pixel_mm is not None or not preset)
            tqdm.write(f"{out / outcome.recording}.nc: {summary}")

    with clear_errors():
        outcomes = batch.analyse_all(tell=tell, **context.params)
    failed = int((outcomes["state"] == "failed").sum())
    if dry_run:
        minutes, to_do = (
            batch.seconds_for(outcomes, workers) / 60,
            (outcomes["state"] == "to do").sum(),
        )
        counts = f"{len(outcomes)} found, {failed} with problems, {to_do} to do"
        typer.echo(f"{counts}: about {minutes:.1f} min.")
    elif failed < len(outcomes):
        typer.echo(f"Tables: {out / 'frames.csv'}, {out / 'tokens.csv'}. Review: {out / REPORT}")
    if failed:
        if not dry_run and len(outcomes) > 1:
            typer.echo(f"{failed} of {len(outcomes)} recordings failed.", err=True)
        raise typer.Exit(1)


def _summary(outcome: "Outcome", dry_run: bool, pixel_given: bool) -> str:
    parts = [f"{outcome.frames} frames"]
    if dry_run:
        parts += [f"{outcome.pixel_mm:.3g} mm", f"{outcome.fps:.5g} frames/s"]
        parts += [f"tracing {outcome.tracing}"] * bool(outcome.tracing) + ["no tokens"] * (
            not outcome.tokens
        )
    else:
        parts.append(f"{outcome.flagged} flagged")
    if pixel_given and not math.isnan(outcome.length_mm):
        parts.append(f"vocal tract {outcome.length_mm:.0f} mm long")
    parts += [f"{outcome.tokens} tokens from {outcome.tokens_from}"] * bool(outcome.tokens)
    return ", ".join(parts) + " (up to date)" * (outcome.state == "up to date")


def export(
    recording: Annotated[Path, Argument(metavar="RECORDING")],
    result: Annotated[Path, Argument(metavar="RESULT", help="Its .nc file.")],
    frame: Annotated[int, Option(metavar="N", help="Counted from 0.")],
) -> None:
    """Write a frame's outlines, to correct in 3D Slicer or ImageJ."""
    from vtlib.review.corrections import export_frame

    with clear_errors():
        picture, for_slicer, for_imagej = export_frame(recording, result, frame)
    typer.echo(
        f"Open {picture}, with {for_slicer.name} in 3D Slicer or {for_imagej.name} in ImageJ.\n"
        "Correct it, save it under the same name, and run `vtlib analyse` again."
    )
