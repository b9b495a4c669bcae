"""Profiles: files of parameters, with a section for each notebook."""

import ast
import tomllib
from pathlib import Path
from typing import Any

from vtlib.compendium import notebook_files
from vtlib.compendium.layout import Compendium
from vtlib.schema import InputError


def read_profile(compendium: Compendium, name: str) -> dict[str, dict[str, Any]]:
    """Each notebook's parameters, by its stem. Unknown names are refused: papermill only warns."""
    paths = {path.stem: path for path in sorted(compendium.profiles.glob("*.toml"))}
    if name not in paths:
        raise InputError(f"There is no profile '{name}'. Choose from: {', '.join(paths)}.")
    try:
        sections = tomllib.loads(paths[name].read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{paths[name]} is not valid TOML: {error}") from error
    notebooks = {path.stem: path for path in compendium.notebooks()}
    for stem, parameters in sections.items():
        if stem not in notebooks or not isinstance(parameters, dict):
            raise InputError(
                f"{paths[name]}: '{stem}' is not a notebook's section. "
                f"The sections are: {', '.join(f'[{stem}]' for stem in notebooks)}."
            )
        known = _parameter_names(notebooks[stem])
        if unknown := [key for key in parameters if key not in known]:
            raise InputError(
                f"{paths[name]}: {stem} has no parameter {', '.join(unknown)}. "
                f"Its cell tagged 'parameters' sets: {', '.join(known) or 'nothing'}."
            )
    return {stem: sections.get(stem, {}) for stem in notebooks}


def _parameter_names(path: Path) -> list[str]:
    return [
        node.id
        for cell in notebook_files.read_source(path).cells
        if "parameters" in notebook_files.tags(cell)
        for node in ast.walk(ast.parse(cell.source))
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    ]
