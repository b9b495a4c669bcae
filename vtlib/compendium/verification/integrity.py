"""Checks by hash, which need no run: of the fetched corpora, and of what was published."""

from pathlib import Path

from vtlib.compendium import files, provenance
from vtlib.compendium.index import INDEX, finished_notebooks, index_text
from vtlib.compendium.layout import PROVENANCE, VALUES, Compendium
from vtlib.compendium.profiles import read_profile
from vtlib.compendium.publishing import FULL, published_folder, published_notebook
from vtlib.corpora.registry import CORPORA
from vtlib.corpora.store import checked_file, raw_folder
from vtlib.schema import InputError


def changed_inputs() -> tuple[int, list[str]]:
    """How many files of the corpora are there, and a line for each that has been changed."""
    count, problems = 0, []
    for name, corpus in CORPORA.items():
        folder = raw_folder() / name
        for path in (path for path in corpus.files if (folder / path).is_file()):
            count += 1
            try:
                checked_file(name, path)
            except InputError as error:
                problems.append(str(error))
    return count, problems


def changed_publication(compendium: Compendium, profile: str) -> list[str]:
    """What differs from when that profile was published: code, parameters or results."""
    parameters, published = read_profile(compendium, profile), published_folder(compendium, profile)
    gone = [stem for stem in finished_notebooks(published) if stem not in parameters]
    problems = [f"{stem}: its notebook is gone" for stem in gone]
    for notebook in compendium.notebooks():
        folder, shown = published / notebook.stem, published_notebook(compendium, profile, notebook)
        inputs = provenance.inputs(notebook, parameters[notebook.stem])
        changed = provenance.changes(folder, shown, inputs)
        if changed is None:
            problems.append(f"{notebook.stem}: not published")
        elif changed := provenance.apart_from_corpora(changed):
            advice = f". If you only ran and saved it: git restore notebooks/{notebook.name}"
            advice *= provenance.SHOWN_OUTPUT in changed
            problems.append(f"{notebook.stem}: {', '.join(changed)} changed{advice}")
            problems += _changed_values(folder) if VALUES in changed else []
    index = published / INDEX
    if profile == FULL and not problems and not _holds(index, index_text(published)):
        problems.append(f"{INDEX} changed")
    return [f"{published.relative_to(compendium.source)}/{problem}" for problem in problems]


def _holds(file: Path, text: str) -> bool:
    return file.exists() and file.read_bytes() == text.encode()


def _changed_values(folder: Path) -> list[str]:
    then = files.read_json(folder / PROVENANCE)["values"]
    try:
        now = files.read_json(folder / VALUES)
    except (OSError, ValueError):  # the file itself has been named
        return []
    return [
        f"{folder.name}: {name} is {now.get(name)}, and was published as {then.get(name)}"
        for name in then | now
        if then.get(name) != now.get(name)
    ]
