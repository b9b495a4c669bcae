"""What a notebook's results were made from, and whether they still belong to it."""

import json
import platform
import re
from importlib import metadata
from pathlib import Path
from typing import Any

from vtlib import fingerprint
from vtlib.compendium import files, notebook_files
from vtlib.compendium.layout import PROVENANCE
from vtlib.corpora import cifar10
from vtlib.corpora.registry import CORPORA
from vtlib.corpora.store import present
from vtlib.fingerprint import digest

CORPORA_INPUT = "the corpora present"
LIBRARY_INPUT = "the code that it uses"
SHOWN_OUTPUT = "the notebook's outputs"


def inputs(notebook: Path, parameters: dict[str, Any]) -> dict[str, Any]:
    """All that decides a notebook's results, by content: file times change at every pull."""
    cells = notebook_files.code_cells(notebook_files.read_source(notebook))
    own, used = fingerprint.of_script(map(notebook_files.python_of, cells))
    tags = [sorted(notebook_files.tags(cell)) for cell in cells]
    pretraining = [cifar10.NAME] if cifar10.__name__ in used.modules and cifar10.present() else []
    return {
        "the notebook's code": digest(f"{own}{tags}"),
        "the parameters": parameters,
        # The loaders test each file against the registry, which is among the code that is used.
        CORPORA_INPUT: [name for name in CORPORA if present(name)] + pretraining,
        LIBRARY_INPUT: used._asdict(),
    }


def outputs(folder: Path, notebook: Path) -> dict[str, str]:
    """The hashes of a notebook's result files, and of the outputs that it shows."""
    paths = [path for path in sorted(folder.glob("[!.]*")) if path.name != PROVENANCE]
    shown = notebook_files.outputs(notebook_files.read(notebook)) if notebook.exists() else None
    return {
        SHOWN_OUTPUT: digest(json.dumps(shown, sort_keys=True)),
        **{path.name: digest(path.read_bytes()) for path in paths},
    }


def environment() -> dict[str, str]:
    """The versions that ran. They are recorded, but a change of them alone reruns nothing."""
    required = [line for line in metadata.requires("vtlib") or [] if ";" not in line]
    names = [re.split(r"[^\w.-]", line)[0] for line in required]
    return {
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
        **{name: metadata.version(name) for name in names},
    }


def changes(folder: Path, notebook: Path, current_inputs: dict[str, Any]) -> list[str] | None:
    """The inputs and outputs that differ from the record in `folder`; None if it has none."""
    if not (folder / PROVENANCE).exists():
        return None
    record = files.read_json(folder / PROVENANCE)
    then, now = record["inputs"] | record["outputs"], current_inputs | outputs(folder, notebook)
    unknown: dict[str, Any] = {"digest": "", "modules": {}}
    before, after = (each.pop(LIBRARY_INPUT, unknown) for each in (then, now))
    if before["digest"] == after["digest"]:  # though its modules may have moved
        return _differing(then, now)
    modules = _differing(before["modules"], after["modules"])
    return _differing(then, now) + (modules or [LIBRARY_INPUT])


def _differing(then: dict[str, Any], now: dict[str, Any]) -> list[str]:
    return [name for name in then | now if then.get(name) != now.get(name)]


def apart_from_corpora(changed: list[str]) -> list[str]:
    """Fetching or deleting a corpus makes finished results no less true."""
    return [name for name in changed if name != CORPORA_INPUT]


def summary(changed: list[str]) -> str:
    more = f" and {len(changed) - 3} more" if len(changed) > 3 else ""
    return f"{', '.join(changed[:3])}{more} changed"
