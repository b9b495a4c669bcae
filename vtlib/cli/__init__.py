"""The ``vtlib`` command. Each command imports its work only when it runs, to start quickly."""

import typer

from vtlib.cli import analyse, compare, compendium, train

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def main() -> None:
    """MRI of the vocal tract: measure recordings, and reproduce the compendium."""


app.command()(analyse.analyse)
app.command()(analyse.export)
app.command()(compare.compare)
app.command()(train.train)
app.command()(compendium.data)
app.command()(compendium.reproduce)
app.command()(compendium.paper)
app.command()(compendium.publish)
app.command()(compendium.verify)
