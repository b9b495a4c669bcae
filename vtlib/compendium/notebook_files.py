"""Notebook files in their three states: source, executed and published."""

from pathlib import Path
from typing import Any

import nbformat
from IPython.core.inputtransformer2 import TransformerManager
from nbformat import NotebookNode, v4

from vtlib import fingerprint
from vtlib.compendium.layout import THIRD_PARTY
from vtlib.schema import InputError

INJECTED = "injected-parameters"  # papermill's tag on the cell that holds a profile's values
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
WIDGET = "application/vnd.jupyter.widget-view+json"  # a progress bar, dead without its kernel
WITHHELD = (
    "*This output shows a third party's data, so it is not published. To see it, run "
    "`make data`, then run this notebook.*"
)


def read(path: Path) -> NotebookNode:
    try:
        return nbformat.read(path, as_version=4)
    except (ValueError, nbformat.ValidationError) as error:
        raise InputError(f"{path} is not a valid notebook: {error}") from error


def tags(cell: NotebookNode) -> list[str]:
    return cell.metadata.get("tags", [])


def read_source(path: Path) -> NotebookNode:
    """The notebook as its author wrote it, without anything that a run has left in it."""
    notebook = read(path)
    notebook.metadata = nbformat.from_dict({"kernelspec": KERNEL})
    notebook.cells = [cell for cell in notebook.cells if INJECTED not in tags(cell)]
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    return notebook


def python_of(cell: NotebookNode) -> str:
    """A cell's source, with IPython's magics turned into calls."""
    return TransformerManager().transform_cell(cell.source)


def code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    """The author's cells that do something, which a cell of comments does not."""
    cells = (c for c in notebook.cells if c.cell_type == "code" and INJECTED not in tags(c))
    try:
        return [cell for cell in cells if fingerprint.has_code(python_of(cell))]
    except SyntaxError as error:
        raise InputError(f"A notebook has a syntax error, {error.msg}: {error.text}") from error


def with_outputs(source: Path, executed: Path) -> NotebookNode:
    """The notebook with today's prose and comments, and the outputs of a run of the same code."""
    notebook, ran = read_source(source), read(executed)
    for cell, done in zip(code_cells(notebook), code_cells(ran), strict=True):
        cell.outputs, cell.execution_count = done.outputs, done.execution_count
    places = [n + 1 for n, cell in enumerate(notebook.cells) if "parameters" in tags(cell)] or [0]
    notebook.cells[places[0] : places[0]] = [cell for cell in ran.cells if INJECTED in tags(cell)]
    return notebook


def for_publication(notebook: NotebookNode, profile: str) -> NotebookNode:
    """An executed notebook without timings, paths, progress bars or third parties' data.

    The profile's values become prose, so that opening the notebook does not start the long run.
    """
    notebook.metadata = nbformat.from_dict(
        {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    )
    for index, cell in enumerate(notebook.cells):
        cell.metadata = {"tags": tags(cell)} if tags(cell) else {}
        if INJECTED in tags(cell):
            text = f"The outputs are from the profile `{profile}`:\n\n```python\n{cell.source}```"
            notebook.cells[index] = v4.new_markdown_cell(text, metadata=cell.metadata, id=INJECTED)
        elif cell.cell_type == "code" and _shows_third_party(cell):
            cell.outputs = [v4.new_output("display_data", {"text/markdown": WITHHELD})]
        elif cell.cell_type == "code":
            cell.outputs = [each for each in cell.outputs if WIDGET not in each.get("data", {})]
    return notebook


def outputs(notebook: NotebookNode) -> list[Any]:
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def _shows_third_party(cell: NotebookNode) -> bool:
    """By the cell's tag or, should that be forgotten, by the mark on a third-party figure."""
    marked = any(output.get("metadata", {}).get(THIRD_PARTY) for output in cell.outputs)
    return marked or THIRD_PARTY in tags(cell)
