"""The ``vtlib`` command. Each command imports its work only when it runs, to start quickly."""

import typer

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
