"""A task's identity: a hash of its arguments, and the fingerprint of the code that it can reach."""

import dis
import functools
from collections.abc import Iterator, Sequence
from types import CodeType, FunctionType, ModuleType
from typing import Any

from joblib.hashing import NumpyHasher

from vtlib import fingerprint


def task_keys(tasks: Sequence[Any]) -> list[str]:
    """Hash any picklable values."""
    digest_of = functools.cache(_digest_of)
    return [_CodeHasher(digest_of).hash(task) for task in tasks]


def _digest_of(name: str) -> str:
    """Another library's code is known by its name alone."""
    return fingerprint.of_names(name).digest if name.partition(".")[0] == "vtlib" else name


class _CodeHasher(NumpyHasher):
    """joblib's hash of values, which would know a function or a class by its name alone."""

    def __init__(self, digest_of: Any) -> None:
        super().__init__(hash_name="sha256")
        self.digest_of = digest_of
        self.entered: set[int] = set()

    def save(self, obj: Any) -> None:
        if isinstance(obj, ModuleType):
            obj = self.digest_of(obj.__name__)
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
        if obj.__module__ != "__main__" and "<" not in obj.__qualname__:
            return obj.__qualname__, self.digest_of(f"{obj.__module__}.{obj.__qualname__}")
        if id(obj) in self.entered:
            return (obj.__qualname__,)
        self.entered.add(id(obj))
        if isinstance(obj, type):
            members = {
                key: member
                for key, member in vars(obj).items()
                if isinstance(member, FunctionType) or not key.startswith("_")
            }
            return obj.__qualname__, obj.__bases__, members
        closure = [cell.cell_contents for cell in obj.__closure__ or ()]
        steps = list(self._steps(obj.__code__, obj.__globals__))
        return steps, obj.__defaults__, obj.__kwdefaults__, closure

    def _steps(self, code: CodeType, names: dict[str, Any]) -> Iterator[Any]:
        """A notebook's function has no file, so it is read from its instructions.

        They hold no comment or docstring. A global stands as its value, whatever it is called.
        """
        yield code.co_varnames
        yield [entry[:3] for entry in dis.Bytecode(code).exception_entries]  # type: ignore[attr-defined]
        steps = list(dis.get_instructions(code))
        for index, step in enumerate(steps):
            value = step.argval
            if isinstance(value, CodeType):
                value = list(self._steps(value, names))
            elif step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and value in names:
                value = _narrowed(names[value], steps[index + 1 :])
            elif step.opname == "IMPORT_NAME":
                imported = steps[index - 1].argval  # the names after "from ... import", if any
                dotted = [f"{value}.{name}" for name in imported] if imported else [value]
                value = list(map(self.digest_of, dotted))
            yield step.opname, value


def _narrowed(value: Any, after: list[dis.Instruction]) -> Any:
    """Follow ``vtlib.segment`` to the function, so that a task is not tied to all of vtlib."""
    for step in after:
        ours = isinstance(value, ModuleType) and value.__name__.startswith("vtlib")
        if not ours or step.opname not in ("LOAD_ATTR", "LOAD_METHOD"):
            break
        value = getattr(value, step.argval)
    return value
