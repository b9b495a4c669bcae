"""Commands that fetch the corpora, run the notebooks and build the paper."""

from pathlib import Path
from typing import Annotated

import typer

from vtlib.cli.errors import clear_errors

Notebooks = Annotated[
    list[str] | None,
    typer.Argument(metavar="[NOTEBOOK]...", help="Such as 02 or 02_segmentation. Default: all."),
]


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


def reproduce(
    notebooks: Notebooks = None,
    profile: Annotated[str, typer.Option(help="smoke, quick, full or original.")] = "quick",
) -> None:
    """Run the notebooks that are out of date, then build the paper."""
    from vtlib import corpora
    from vtlib.compendium import runner
    from vtlib.compendium.layout import Compendium
    from vtlib.compendium.paper import build_paper

    compendium = Compendium.find()
    with clear_errors():
        ran = runner.reproduce(compendium, profile, notebooks or (), say=typer.echo)
        pdf, rebuilt = build_paper(compendium, profile)
    if not ran and not rebuilt:
        typer.echo("Nothing to do: no code, parameter or input has changed.")
    if missing := [name for name in corpora.CORPORA if not corpora.present(name)]:
        typer.echo(f"Left out, since not fetched: {', '.join(missing)}. Run: vtlib data")
    if ran and profile != "full":
        typer.echo("The notebooks' closing remarks describe the longer, published run of full.")
    typer.echo(f"Paper: {pdf}\nExecuted notebooks: {compendium.run(profile).notebooks}")


def paper(
    profile: Annotated[
        str | None, typer.Option(help="Use this profile's run, not the published results.")
    ] = None,
) -> None:
    """Build the paper from existing results, running no notebook."""
    from vtlib.compendium.layout import Compendium
    from vtlib.compendium.paper import build_paper

    with clear_errors():
        pdf, _ = build_paper(Compendium.find(), profile)
    typer.echo(f"Paper: {pdf}")


def publish(
    notebooks: Notebooks = None,
    profile: Annotated[str, typer.Option(help="full, or quick for its numbers alone.")] = "full",
) -> None:
    """Copy an up-to-date run into notebooks/ and paper/."""
    from vtlib.compendium import publishing
    from vtlib.compendium.layout import Compendium

    with clear_errors():
        publishing.publish(Compendium.find(), profile, notebooks or (), say=typer.echo)


def verify(
    profile: Annotated[
        str | None, typer.Option(help="The run to compare: quick or full. Default: any there is.")
    ] = None,
) -> None:
    """Check that the published results belong to this code, and compare your run with them."""
    from vtlib.compendium import verification
    from vtlib.compendium.layout import Compendium

    with clear_errors():
        verification.verify(Compendium.find(), profile, say=typer.echo)
