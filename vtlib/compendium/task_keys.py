"""A task's identity: a hash of its arguments and of all the code that it can reach."""

import ast
import dis
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from joblib.hashing import NumpyHasher

from vtlib.compendium.dependencies import files_used, imported_modules
from vtlib.compendium.files import digest


def task_key(task: Any, module_digests: dict[str, str]) -> str:
    """Hash any picklable value. `module_digests` is filled in, to be shared between calls."""
    return _CodeHasher(module_digests).hash(task)


class _CodeHasher(NumpyHasher):
    """joblib's hash of values, which would know a function or a class by its name alone."""

    def __init__(self, module_digests: dict[str, str]) -> None:
        super().__init__(hash_name="sha256")
        self.module_digests = module_digests
        self.entered: set[int] = set()

    def save(self, obj: Any) -> None:
        if isinstance(obj, ModuleType):
            obj = (obj.__name__, self._module_digest(obj.__name__))
        elif isinstance(obj, CodeType):  # without line numbers, so that a cell may move
            obj = (obj.co_code, obj.co_consts, obj.co_names, obj.co_varnames)
        elif type(obj).__module__.startswith("torch") and hasattr(obj, "requires_grad"):
            obj = obj.detach().cpu().numpy().copy()  # a tensor's pickle holds its address
        elif isinstance(obj, property):
            obj = obj.fget
        elif isinstance(obj, FunctionType | type):
            obj = self._describe(obj)
        elif hasattr(obj, "__wrapped__"):  # numba's and functools' wrappers
            obj = [obj.__wrapped__]
        super().save(obj)

    def _describe(self, obj: FunctionType | type) -> tuple[Any, ...]:
        name = (obj.__module__, obj.__qualname__)
        if id(obj) in self.entered:
            return name
        self.entered.add(id(obj))
        if obj.__module__ != "__main__" and "<" not in obj.__qualname__:
            return (*name, self._module_digest(obj.__module__))
        if isinstance(obj, type):
            members = {
                key: member
                for key, member in vars(obj).items()
                if isinstance(member, FunctionType) or not key.startswith("_")
            }
            return (*name, obj.__bases__, members)
        closure = [cell.cell_contents for cell in obj.__closure__ or ()]
        return (*name, obj.__code__, obj.__defaults__, obj.__kwdefaults__, closure, _reads(obj))

    def _module_digest(self, module: str) -> str:
        if module not in self.module_digests:
            files = files_used([module])
            self.module_digests[module] = digest("".join(map(_meaning, files.values())))
        return self.module_digests[module]


def _reads(function: FunctionType) -> list[Any]:
    """The globals that a function reads, and the modules that it imports."""
    values: list[Any] = []
    steps = list(_instructions(function.__code__))
    for index, step in enumerate(steps):
        after = steps[index + 1 :]
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in function.__globals__:
            values.append(_narrowed(function.__globals__[step.argval], after))
        elif step.opname == "IMPORT_NAME":
            names = steps[index - 1].argval  # the names after "from ... import", if any
            line = (
                f"from {step.argval} import {','.join(names)}" if names else f"import {step.argval}"
            )
            values += map(ModuleType, sorted(imported_modules(line)))
    return values


def _narrowed(value: Any, after: list[dis.Instruction]) -> Any:
    """Follow ``vtlib.segment`` to the function, so that a task is not tied to all of vtlib."""
    for step in after:
        ours = isinstance(value, ModuleType) and value.__name__.startswith("vtlib")
        if not ours or step.opname not in ("LOAD_ATTR", "LOAD_METHOD"):
            break
        value = getattr(value, step.argval)
    return value


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _meaning(file: Path) -> str:
    """A hash of a file that ignores comments, docstrings and formatting: hours may hang on it."""
    if file.suffix != ".py":
        return digest(file.read_bytes())
    tree = ast.parse(file.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(
            node
        ):
            del node.body[0]
    return digest(ast.dump(tree))
