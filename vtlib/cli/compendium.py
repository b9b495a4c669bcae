"""Commands that fetch the corpora, run the notebooks and build the paper."""

from pathlib import Path
from typing import Annotated

import typer

from vtlib.cli.errors import clear_errors


def data(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[CORPUS]...", help="Default: all of them.")
    ] = None,
    mirror: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            file_okay=False,
            help="Copy from this folder, laid out as owner/repository/path, and download nothing.",
        ),
    ] = None,
) -> None:
    """Fetch the real corpora by checksum, into data/raw or $VTLIB_CORPORA."""
    from vtlib.corpora import registry, store

    with clear_errors():
        for corpus in [registry.lookup(name) for name in names or registry.CORPORA]:
            fetched = store.fetch(corpus.name, mirror=mirror)
            state = f"fetched {fetched} of {len(corpus.files)} files" if fetched else "up to date"
            typer.echo(f"{corpus.name}: {state} ({corpus.megabytes:.1f} MB; {corpus.terms})")
    typer.echo(f"The corpora are in {store.raw_folder()}")
