"""Copying a run into the repository."""

import json
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import nbformat

from vtlib.compendium import files, notebook_files, provenance
from vtlib.compendium.index import write_index
from vtlib.compendium.layout import BUNDLE, PROVENANCE, VALUES, Compendium
from vtlib.compendium.profiles import read_profile
from vtlib.compendium.runner import run_changes
from vtlib.schema import InputError

PROFILES = FULL, QUICK = "full", "quick"
LARGE_NOTEBOOK_MB = 1.1


def published_folder(compendium: Compendium, profile: str) -> Path:
    """Of `quick`, only the numbers are published, for a reviewer's run to be compared with."""
    if profile not in PROFILES:
        raise InputError(f"Only {' and '.join(PROFILES)} are published, and not '{profile}'.")
    return compendium.generated if profile == FULL else compendium.paper / QUICK


def published_notebook(compendium: Compendium, profile: str, notebook: Path) -> Path:
    """Where the outputs of that profile would be shown. Only those of `full` exist."""
    return notebook if profile == FULL else published_folder(compendium, profile) / notebook.name


def corpora_of(folder: Path) -> set[str]:
    """The corpora that were present for one notebook's results."""
    if not (folder / PROVENANCE).exists():
        return set()
    return set(files.read_json(folder / PROVENANCE)["inputs"][provenance.CORPORA_INPUT])


def publish(
    compendium: Compendium, profile: str, names: Sequence[str] = (), *, say: Callable[[str], None]
) -> None:
    """Publish the named notebooks, or all. Nothing is written unless each is up to date."""
    if compendium.source == BUNDLE:
        raise InputError("Publishing writes to notebooks/ and paper/, so it needs a checkout.")
    target = published_folder(compendium, profile)
    parameters, run = read_profile(compendium, profile), compendium.run(profile)
    notebooks = compendium.notebooks(names)
    for notebook in notebooks:
        changed = run_changes(run, notebook, parameters[notebook.stem])
        if changed != []:
            reason = "it has no finished run" if changed is None else provenance.summary(changed)
            raise InputError(
                f"{notebook.stem} cannot be published: {reason}. "
                f"Run: vtlib reproduce --profile {profile} {notebook.stem}"
            )
        if lost := corpora_of(target / notebook.stem) - corpora_of(run.generated / notebook.stem):
            raise InputError(
                f"Publishing {notebook.stem} would drop its results on real speakers. "
                f"Run `vtlib data {' '.join(sorted(lost))}`, then reproduce it again."
            )
    for notebook in notebooks:
        _publish_notebook(compendium, profile, notebook)
        say(f"{notebook.stem}: published")
        for warning in _warnings(notebook, compendium.source) if profile == FULL else ():
            say(f"Warning: {notebook.name} {warning}")
    if profile == FULL:
        write_index(target)


def _publish_notebook(compendium: Compendium, profile: str, notebook: Path) -> None:
    run = compendium.run(profile)
    source = run.generated / notebook.stem
    target = published_folder(compendium, profile) / notebook.stem
    if target.exists():
        shutil.rmtree(target)
    left_out = [PROVENANCE, ".*"] + ["*.png"] * (profile != FULL)
    shutil.copytree(source, target, ignore=shutil.ignore_patterns(*left_out))
    if profile == FULL:
        executed = notebook_files.with_outputs(notebook, run.notebooks / notebook.name)
        cleaned = notebook_files.for_publication(executed, profile)
        files.write(notebook, nbformat.writes(cleaned) + "\n")
    record = files.read_json(source / PROVENANCE) | {
        "outputs": provenance.outputs(target, published_notebook(compendium, profile, notebook)),
        "values": files.read_json(target / VALUES),  # so that a changed one can be named
    }
    files.write_json(target / PROVENANCE, record)


def _warnings(notebook: Path, checkout: Path) -> list[str]:
    outputs = notebook_files.outputs(notebook_files.read(notebook))
    megabytes = notebook.stat().st_size / 1e6
    checks = {
        f"is {megabytes:.1f} MB: use fewer or smaller figures.": megabytes > LARGE_NOTEBOOK_MB,
        "shows output on stderr.": any(output.get("name") == "stderr" for output in outputs),
        "shows a path on this computer.": str(checkout) in json.dumps(outputs),
    }
    return [warning for warning, found in checks.items() if found]
