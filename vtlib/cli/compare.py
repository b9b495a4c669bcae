"""``vtlib compare``."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from vtlib.cli.errors import clear_errors


def compare(
    before: Annotated[Path, Argument(help="A .nc file from `vtlib analyse`, or a folder of them.")],
    after: Annotated[Path, Argument(help="The same for the second visit.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for comparison.html.")] = Path(),
) -> None:
    """Show where one speaker's airway changed between two visits, and by how many mm."""
    from vtlib.visits.comparison import compare
    from vtlib.visits.page import write_page

    with clear_errors():
        comparison = compare(before, after)
        # Only the ends of the paths, since the page may be passed on.
        names = [path.resolve().parts[-2:] for path in (before, after)]
        first, second = ("/".join(n) if names[0][-1] == names[1][-1] else n[-1] for n in names)
        page = write_page(comparison, out, before=first, after=second)
    matched = comparison.matched_by
    basis = f"tokens matched by {matched}" if comparison.unit == "tokens" else matched
    smallest = comparison.stations["detectable_mm"].median()
    typer.echo(comparison.verdict.replace("). ", ").\n"))
    typer.echo(f"Compared {basis}. The smallest detectable change is typically {smallest:.1f} mm.")
    for caution in comparison.cautions:
        typer.echo(f"Caution: {caution}")
    typer.echo(page)
