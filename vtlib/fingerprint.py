"""The one rule for whether code has changed: for results, notebooks, tasks and checkpoints.

The *fingerprint* of some code is a hash of its syntax tree, and of every function, class and
constant of vtlib that it can reach by name. Code that mentions ``__file__`` also reaches the data
files in its folder. These do not count: comments, docstrings, type annotations, formatting, code
that is not reached, and which module a definition stands in.
"""

import ast
import functools
import hashlib
from collections.abc import Iterable, Iterator
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, NamedTuple

PACKAGE = Path(__file__).parent
_DEFINING = ast.FunctionDef, ast.ClassDef, ast.Assign, ast.AnnAssign, ast.AugAssign
_IGNORED_FIELDS = {"annotation", "returns", "ctx", "kind", "type_comment"}


class Definition(NamedTuple):
    module: str
    name: str
    """Empty for all that the module holds."""


class Fingerprint(NamedTuple):
    digest: str
    modules: dict[str, str]
    """A hash of the part of each module that is reached, by which to say what has changed."""


def of_names(*names: str) -> Fingerprint:
    """The fingerprint of things in vtlib, such as ``"vtlib.segment"``. Nothing is imported."""
    sources = _Sources()
    found = [sources.resolve(name) for name in names]
    if missing := [name for name, each in zip(names, found, strict=True) if each is None]:
        raise LookupError(f"vtlib defines no {missing[0]}.")
    return sources.fingerprint([each[0] for each in found if each])


def of_script(cells: Iterable[str]) -> tuple[str, Fingerprint]:
    """A hash of a notebook's own code, and the fingerprint of what it uses of vtlib."""
    sources = _Sources()
    reader = _Reader(sources, "__main__", _Module("", {}, {}, []))
    texts = [reader.text(ast.parse(cell).body) for cell in cells]
    return digest(repr(texts)), sources.fingerprint(reader.reached)


def has_code(source: str) -> bool:
    return not all(map(_is_prose, ast.parse(source).body))


def modules_defining(name: str) -> list[str]:
    sources = _Sources()
    paths = (file.relative_to(PACKAGE.parent).with_suffix("") for file in PACKAGE.rglob("*.py"))
    modules = (".".join(path.parts).removesuffix(".__init__") for path in paths)
    return [m for m in modules if (found := sources.module(m)) and name in found.definitions]


def digest(content: str | bytes) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()


class _Module(NamedTuple):
    package: str
    imports: dict[str, str]
    """The full dotted name of each imported one."""
    definitions: dict[str, list[ast.stmt]]
    effects: list[ast.stmt]
    """Other statements, which might affect any of the definitions."""


class _Sources:
    """The files of vtlib as they are now."""

    def __init__(self) -> None:
        self.module = functools.cache(_read_module)

    def resolve(self, dotted: str) -> tuple[Definition, list[str]] | None:
        """Where a name is defined, through any re-exports, and the attributes that follow it."""
        path, *parts = dotted.split(".")
        while (module := self.module(path)) and parts:
            name, *parts = parts
            if self.module(f"{path}.{name}"):
                path = f"{path}.{name}"
            elif name in module.definitions:
                return Definition(path, name), parts
            else:
                source = module.imports.get(name)
                return self.resolve(".".join([source, *parts])) if source else None
        return (Definition(path, ""), []) if module else None

    def fingerprint(self, roots: list[Definition]) -> Fingerprint:
        # Definitions are known by the order in which they are reached, and not by their modules.
        order = list(dict.fromkeys(roots))
        numbers = {definition: number for number, definition in enumerate(order)}
        graph: list[Any] = [[numbers[root] for root in roots]]
        texts: dict[str, list[str]] = {}
        for definition in order:
            text, reached = self._read(definition)
            for other in reached:
                if other not in numbers:
                    numbers[other] = len(order)
                    order.append(other)
            graph.append((text, [numbers[other] for other in reached]))
            texts.setdefault(definition.module, []).append(text)
        modules = {name: digest(repr(sorted(texts[name])))[:12] for name in sorted(texts)}
        return Fingerprint(digest(repr(graph)), modules)

    def _read(self, definition: Definition) -> tuple[str, list[Definition]]:
        module = self.module(definition.module)
        assert module is not None
        if not definition.name:
            names = [*module.definitions, *module.imports]
            found = (self.resolve(f"{definition.module}.{name}") for name in sorted(names))
            return "", [each[0] for each in found if each]
        reader = _Reader(self, definition.module, module)
        return reader.text([*module.definitions[definition.name], *module.effects]), reader.reached


class _Reader:
    """Turns statements into text, and notes the definitions that they reach."""

    def __init__(self, sources: _Sources, path: str, module: _Module) -> None:
        self.sources, self.package = sources, module.package
        self.names = module.imports | {name: f"{path}.{name}" for name in module.definitions}
        self.reached: list[Definition] = []

    def text(self, node: Any) -> str:
        if isinstance(node, list):
            return ",".join(filter(None, map(self.text, node)))
        if not isinstance(node, ast.AST):
            return repr(node)
        if _is_prose(node):
            return ""
        if isinstance(node, ast.Import | ast.ImportFrom):
            self.names |= (imported := _imports_of(node, self.package))
            return self._reference(imported["*"].removesuffix(".*")) if "*" in imported else ""
        if dotted := _dotted(node):
            head, dot, rest = dotted.partition(".")
            if head == "__file__":
                return _data_digest(self.package)
            return self._reference(self.names[head] + dot + rest) if head in self.names else dotted
        fields = (
            f"{name}={text}"
            for name, value in ast.iter_fields(node)
            if name not in _IGNORED_FIELDS and value is not None and (text := self.text(value))
        )
        return f"{type(node).__name__}({' '.join(fields)})"

    def _reference(self, dotted: str) -> str:
        if (found := self.sources.resolve(dotted)) is None:
            return dotted  # from another library
        definition, attributes = found
        self.reached.append(definition)
        return ".".join([f"<{definition.name}>", *attributes])


def _read_module(path: str) -> _Module | None:
    top, *parts = path.split(".")
    if top != "vtlib":
        return None
    place = PACKAGE.joinpath(*parts)
    # A package that loads lazily has its imports in a stub.
    for file in (place / "__init__.pyi", place / "__init__.py", place.with_suffix(".py")):
        # Some systems ignore case, and would take the class Study for the package study.
        if file.is_file() and (not parts or parts[-1] == parts[-1].lower()):
            package = path if file.parent == place else path.rpartition(".")[0]
            return _parsed(file.read_bytes(), package)
    return None


@functools.lru_cache(maxsize=1024)
def _parsed(source: bytes, package: str) -> _Module:
    module = _Module(package, {}, {}, [])
    for node in ast.parse(source).body:
        only_for_types = isinstance(node, ast.If) and _dotted(node.test) == "TYPE_CHECKING"
        if only_for_types or _is_prose(node):
            continue
        if isinstance(node, ast.Import | ast.ImportFrom):
            module.imports.update(_imports_of(node, package))
        else:
            for name in (names := _names_bound(node)):
                module.definitions.setdefault(name, []).append(node)
            if not (names and isinstance(node, _DEFINING)):
                module.effects.append(node)
    return module


def _names_bound(node: ast.AST) -> list[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return [node.name]
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return [node.id]
    return [name for inner in ast.iter_child_nodes(node) for name in _names_bound(inner)]


def _imports_of(node: ast.Import | ast.ImportFrom, package: str) -> dict[str, str]:
    if isinstance(node, ast.Import):
        tops = [alias.name.partition(".")[0] for alias in node.names]
        return {
            a.asname or t: a.name if a.asname else t for a, t in zip(node.names, tops, strict=True)
        }
    module = resolve_name("." * node.level + (node.module or ""), package)
    return {alias.asname or alias.name: f"{module}.{alias.name}" for alias in node.names}


def _dotted(node: ast.AST) -> str | None:
    if isinstance(node, ast.Attribute) and (owner := _dotted(node.value)):
        return f"{owner}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else None


def _is_prose(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(getattr(node.value, "value", None), str)


def _data_digest(package: str) -> str:
    folder = PACKAGE.parent.joinpath(*package.split("."))
    files = sorted(_data_files(folder)) if package.startswith("vtlib.") else []
    return digest(repr([(file.name, digest(file.read_bytes())) for file in files]))


def _data_files(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name.startswith((".", "__")) or (path / "__init__.py").is_file():
            continue
        if path.is_dir():
            yield from _data_files(path)
        elif path.suffix != ".py":
            yield path
