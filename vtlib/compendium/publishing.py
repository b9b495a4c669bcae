"""Copying the full run into the repository, and checking what was copied."""

import json
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import nbformat

from vtlib.compendium import files, notebook_files, provenance
from vtlib.compendium.index import INDEX, finished_notebooks, index_text, write_index
from vtlib.compendium.layout import BUNDLE, PROVENANCE, Compendium
from vtlib.compendium.profiles import read_profile
from vtlib.compendium.runner import run_changes
from vtlib.schema import InputError

PROFILE = "full"
LARGE_NOTEBOOK_MB = 1.1


def publish(
    compendium: Compendium, names: Sequence[str] = (), *, say: Callable[[str], None]
) -> None:
    """Publish the named notebooks, or all. Nothing is written unless each is up to date."""
    if compendium.source == BUNDLE:
        raise InputError("Publishing writes to notebooks/ and paper/, so it needs a checkout.")
    parameters, run = read_profile(compendium, PROFILE), compendium.run(PROFILE)
    notebooks = compendium.notebooks(names)
    for notebook in notebooks:
        changed = run_changes(run, notebook, parameters[notebook.stem])
        if changed != []:
            reason = "it has no finished run" if changed is None else provenance.summary(changed)
            raise InputError(
                f"{notebook.stem} cannot be published: {reason}. "
                f"Run: vtlib reproduce --profile {PROFILE} {notebook.stem}"
            )
        published = _corpora(compendium.generated / notebook.stem)
        if lost := sorted(published - _corpora(run.generated / notebook.stem)):
            raise InputError(
                f"Publishing {notebook.stem} would drop its results on real speakers. "
                f"Run `vtlib data {' '.join(lost)}`, then reproduce it again."
            )
    for notebook in notebooks:
        _publish_notebook(compendium, notebook)
        say(f"{notebook.stem}: published")
        for warning in _warnings(notebook, compendium.source):
            say(f"Warning: {notebook.name} {warning}")
    write_index(compendium.generated)


def verify(compendium: Compendium) -> list[str]:
    """The stems of the published notebooks, provided that all belong to the code as it is now."""
    parameters = read_profile(compendium, PROFILE)
    published = finished_notebooks(compendium.generated)
    if not published:
        raise InputError(f"There is nothing to verify: {compendium.generated} holds no results.")
    problems = [f"{stem}: its notebook is gone" for stem in published if stem not in parameters]
    for notebook in compendium.notebooks():
        inputs = provenance.inputs(notebook, parameters[notebook.stem])
        changed = provenance.changes(compendium.generated / notebook.stem, notebook, inputs)
        if changed is None:
            problems.append(f"{notebook.stem}: not published")
        # A reviewer need not hold the corpora to check this.
        elif changed := [name for name in changed if name != provenance.CORPORA_INPUT]:
            problems.append(f"{notebook.stem}: {', '.join(changed)} changed")
    index = compendium.generated / INDEX
    if not problems and (
        not index.exists() or index.read_text(encoding="utf-8") != index_text(index.parent)
    ):
        problems.append(f"{INDEX} changed")
    if problems:
        raise InputError("\n  ".join(["The published results do not match the code:", *problems]))
    return published


def _corpora(folder: Path) -> set[str]:
    if not (folder / PROVENANCE).exists():
        return set()
    return set(files.read_json(folder / PROVENANCE)["inputs"][provenance.CORPORA_INPUT])


def _publish_notebook(compendium: Compendium, notebook: Path) -> None:
    run = compendium.run(PROFILE)
    source, target = run.generated / notebook.stem, compendium.generated / notebook.stem
    if target.exists():
        shutil.rmtree(target)
    shutil.copytree(source, target, ignore=shutil.ignore_patterns(PROVENANCE, ".*"))
    cleaned = notebook_files.for_publication(run.notebooks / notebook.name, PROFILE)
    files.write(notebook, nbformat.writes(cleaned) + "\n")
    record = files.read_json(source / PROVENANCE)
    files.write_json(
        target / PROVENANCE, record | {"outputs": provenance.outputs(target, notebook)}
    )


def _warnings(notebook: Path, checkout: Path) -> list[str]:
    outputs = notebook_files.outputs(notebook_files.read(notebook))
    megabytes = notebook.stat().st_size / 1e6
    checks = {
        f"is {megabytes:.1f} MB: use fewer or smaller figures.": megabytes > LARGE_NOTEBOOK_MB,
        "shows output on stderr.": any(output.get("name") == "stderr" for output in outputs),
        "shows a path on this computer.": str(checkout) in json.dumps(outputs),
    }
    return [warning for warning, found in checks.items() if found]
