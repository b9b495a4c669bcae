"""Running the notebooks whose results are out of date."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import nbformat
from traitlets.config import Config

from vtlib.compendium import files, notebook_files, provenance
from vtlib.compendium.index import write_index
from vtlib.compendium.layout import MANIFEST, PROVENANCE, RUN_VARIABLE, Compendium, Run
from vtlib.compendium.profiles import read_profile
from vtlib.corpora.store import FOLDER_VARIABLE, raw_folder
from vtlib.schema import InputError


def reproduce(
    compendium: Compendium, profile: str, names: Sequence[str] = (), *, say: Callable[[str], None]
) -> list[str]:
    """Bring the named notebooks, or all, up to date. Returns the stems of those that ran."""
    parameters, run = read_profile(compendium, profile), compendium.run(profile)
    ran = []
    for notebook in compendium.notebooks(names):
        changed = run_changes(run, notebook, parameters[notebook.stem])
        if changed == [] and parameters[notebook.stem].get("manifest"):
            changed = ["perhaps the files of its manifest"]  # its tasks are cached by content
        if changed == []:
            _refresh_prose(notebook, run.notebooks / notebook.name)
            say(f"{notebook.stem}: up to date")
            continue
        reason = "no finished run" if changed is None else provenance.summary(changed)
        say(f"{notebook.stem}: running ({reason})")
        seconds = _run_notebook(run, notebook, parameters[notebook.stem])
        say(f"{notebook.stem}: done in {seconds} s")
        ran.append(notebook.stem)
    write_index(run.generated)
    return ran


def current_notebooks(compendium: Compendium, profile: str) -> list[str]:
    """The stems of the notebooks whose results in this profile's run are up to date."""
    parameters, run = read_profile(compendium, profile), compendium.run(profile)
    return [
        notebook.stem
        for notebook in compendium.notebooks()
        if run_changes(run, notebook, parameters[notebook.stem]) == []
    ]


def run_changes(run: Run, notebook: Path, parameters: dict[str, Any]) -> list[str] | None:
    """What has changed since the notebook last finished in `run`; None if it never has."""
    inputs = provenance.inputs(notebook, parameters)
    return provenance.changes(run.generated / notebook.stem, run.notebooks / notebook.name, inputs)


def _refresh_prose(notebook: Path, executed: Path) -> None:
    fresh, old = notebook_files.with_outputs(notebook, executed), notebook_files.read(executed)
    if [cell.source for cell in fresh.cells] != [cell.source for cell in old.cells]:
        files.write(executed, nbformat.writes(fresh) + "\n")


def _run_notebook(run: Run, notebook: Path, parameters: dict[str, Any]) -> int:
    folder, executed = run.generated / notebook.stem, run.notebooks / notebook.name
    # The record is removed first and written last, so a run that is killed never looks finished.
    for name in (PROVENANCE, MANIFEST):
        (folder / name).unlink(missing_ok=True)
    record: dict[str, Any] = {
        "profile": run.profile,
        "inputs": provenance.inputs(notebook, parameters),
        "environment": provenance.environment(),
    }
    start = time.monotonic()
    _execute(run, notebook, parameters)
    _check_promises(notebook, folder)
    seconds = round(time.monotonic() - start)
    record |= {
        "outputs": provenance.outputs(folder, executed),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "seconds": seconds,
    }
    files.write_json(folder / PROVENANCE, record)
    return seconds


def _execute(run: Run, notebook: Path, parameters: dict[str, Any]) -> None:
    # These take a second to import, which a run with nothing to do need not spend.
    import papermill
    from nbclient.exceptions import DeadKernelError

    run.notebooks.mkdir(parents=True, exist_ok=True)
    unfinished = run.unfinished(notebook.stem)
    variables = {
        RUN_VARIABLE: str(run.folder),
        FOLDER_VARIABLE: str(raw_folder()),
        "PYTHONHASHSEED": "1",
        "JUPYTER_PREFER_ENV_PATH": "1",  # this interpreter's kernel, not the user's own "python3"
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    }
    try:
        with _environment(variables):
            executed = papermill.execute_notebook(
                notebook_files.read_source(notebook),
                unfinished,
                parameters,
                cwd=run.folder,
                config=Config(KernelManager={"transport_encryption": "auto"}),
                progress_bar=sys.stderr.isatty(),
            )
    except papermill.PapermillExecutionError as error:
        raise InputError(
            f"{notebook.name} failed in cell [{error.exec_count}] with {error.ename}: "
            f"{error.evalue}\nThe traceback is in {unfinished}"
        ) from error
    except DeadKernelError as error:
        raise InputError(
            f"The kernel of {notebook.name} died, perhaps out of memory. See {unfinished}"
        ) from error
    # papermill reports success after sys.exit(0), though the remaining cells never ran.
    if any(output.output_type == "error" for output in notebook_files.outputs(executed)):
        raise InputError(f"{notebook.name} stopped before its end. See {unfinished}")
    unfinished.replace(run.notebooks / notebook.name)


def _check_promises(notebook: Path, folder: Path) -> None:
    if not (folder / MANIFEST).exists():
        raise InputError(f'{notebook.name} saved nothing: it needs Results("{notebook.stem}").')
    manifest = files.read_json(folder / MANIFEST)
    made = {row["item"] for row in manifest["rows"]}
    if broken := [item for item in manifest["promises"] if item not in made]:
        raise InputError(f"{notebook.name} promises {', '.join(broken)}, but did not make it.")


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    """papermill's kernel inherits this process's environment, and takes no other."""
    before = os.environ.copy()
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
