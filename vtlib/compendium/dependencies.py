"""Which files of vtlib a piece of code depends on, found by reading its imports."""

import ast
from collections.abc import Iterable, Iterator
from importlib.util import resolve_name
from pathlib import Path

PACKAGE = Path(__file__).parents[1]


def imported_modules(source: str, package: str = "__main__") -> set[str]:
    """The modules of vtlib that `source`, which is in `package`, imports anywhere."""
    found: set[str] = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            found.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = _absolute(node, package)
            found.update(_defining_module(module, alias.name) for alias in node.names)
    return {name for name in found if _source_file(name)}


def files_used(modules: Iterable[str]) -> dict[str, Path]:
    """The sources of `modules` and of all they import, and the data of their subpackages."""
    files: set[Path] = set()
    pending = list(modules)
    while pending:
        file = _source_file(pending.pop())
        if file and file not in files:
            files.add(file)
            package = ".".join(file.parent.relative_to(PACKAGE.parent).parts)
            pending += imported_modules(file.read_text(encoding="utf-8"), package)
    for folder in {file.parent for file in files} - {PACKAGE}:
        files.update(_data_files(folder))
    return {file.relative_to(PACKAGE.parent).as_posix(): file for file in sorted(files)}


def _absolute(node: ast.ImportFrom, package: str) -> str:
    return resolve_name("." * node.level + (node.module or ""), package)


def _source_file(module: str) -> Path | None:
    top, *parts = module.split(".")
    if top != "vtlib":
        return None
    path = PACKAGE.joinpath(*parts)
    # A package that loads lazily has its imports in a stub.
    candidates = (path / "__init__.pyi", path / "__init__.py", path.with_suffix(".py"))
    return next((file for file in candidates if file.is_file()), None)


def _defining_module(module: str, name: str) -> str:
    """Follow a package's re-export, so that using one of its names does not tie us to them all."""
    file = _source_file(module)
    if file is None or file.stem != "__init__":
        return module
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.ImportFrom) and _absolute(node, module) != module:
            for alias in node.names:
                if name == (alias.asname or alias.name):
                    return _defining_module(_absolute(node, module), alias.name)
    return f"{module}.{name}" if _source_file(f"{module}.{name}") else module


def _data_files(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name.startswith((".", "__")) or (path / "__init__.py").is_file():
            continue
        if path.is_dir():
            yield from _data_files(path)
        elif path.suffix != ".py":
            yield path
