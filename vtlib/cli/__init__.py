"""The ``vtlib`` command. Each command imports its work only when it runs, to start quickly."""

import atexit
import gc

import typer

from vtlib.cli import analyse, compare, compendium, train

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def main() -> None:
    """MRI of the vocal tract: measure recordings, and reproduce the compendium."""
    # Importing torch makes a million objects. Searching them for garbage, again and again and then
    # at exit, would take a quarter of a short clip's time.
    gc.set_threshold(100_000, 50, 50)
    atexit.register(gc.freeze)


app.command()(analyse.analyse)
app.command()(analyse.export)
app.command()(compare.compare)
app.command()(train.train)
app.command()(compendium.data)
app.command()(compendium.reproduce)
app.command()(compendium.paper)
app.command()(compendium.publish)
app.command()(compendium.verify)
