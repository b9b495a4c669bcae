"""``vtlib analyse``."""

import logging
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from vtlib.cli.errors import clear_errors


def analyse(
    inputs: Annotated[list[Path], typer.Argument(metavar="INPUT...", help="Video files.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the results.")],
    pixel_mm: Annotated[float | None, Option(help="The side of a pixel in mm.")] = None,
    fps: Annotated[float | None, Option(help="Frames per second; wins over the header.")] = None,
    preset: Annotated[str | None, Option(help="A named acquisition: usc-68, usc-84.")] = None,
    method: Annotated[str, Option(help="network, or levelset, which needs a tracing.")] = "network",
    tracing: Annotated[
        Path | None,
        Option(metavar="MASK", help="A label PNG: 0 air, 1 superior, 2 inferior, 3 posterior."),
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
    contours: Annotated[
        bool, Option("--contours", help="Also find 12 named contours, and make a video of them.")
    ] = False,
    profiles: Annotated[
        bool, Option("--profiles", help="Also write every width to profiles.csv.")
    ] = False,
) -> None:
    """Segment recordings and measure the airway in millimetres."""
    from vtlib import analysis
    from vtlib.analysis import tidy
    from vtlib.analysis.single import result_path
    from vtlib.schema import InputError

    logging.basicConfig(format="%(message)s")
    logging.getLogger("vtlib").setLevel(logging.INFO)
    # A cluster's scheduler stops jobs this way. Exiting normally removes the unfinished file.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with clear_errors():
        if tracing is not None and traced_on is None and len(inputs) > 1:
            raise InputError("Say which recording was traced, with --traced-on.")
        if labels is not None and len(inputs) > 1:
            raise InputError("--labels is for one input. Name each label file like its video.")
        tidy.refuse_foreign_tables(out.expanduser(), profiles=profiles)
    problems: set[str] = set()
    written = []
    for path in inputs:
        try:
            with analysis.analyse(
                path,
                out=out,
                pixel_mm=pixel_mm,
                fps=fps,
                preset=preset,
                method=method,
                tracing=tracing,
                traced_on=traced_on,
                traced_frame=traced_frame,
                weights=weights,
                labels=labels,
                phone_tier=phone_tier,
                word_tier=word_tier,
                contours=contours,
                tables=False,  # written once, below
            ) as result:
                flagged = int((result["quality"] != 0).sum())
                count = result.sizes["time"]
                tokens = result.sizes.get("token", 0)
                said = f", {tokens} tokens from {result.attrs['tokens']}" if tokens else ""
            written.append(result_path(path, out))
            typer.echo(f"{written[-1]}: {count} frames, {flagged} flagged{said}")
        except (InputError, OSError) as error:
            # A bad file fails alone. A bad option fails them all, and is said once.
            if str(error) not in problems:
                typer.echo(f"Error: {error}", err=True)
            problems.add(str(error))
    if written:
        with clear_errors():
            tables = tidy.write_tables(written, profiles=profiles)
        typer.echo(f"Tables: {', '.join(map(str, tables))}")
    if problems:
        raise typer.Exit(1)
