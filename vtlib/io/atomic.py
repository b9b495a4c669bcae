"""Files that appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path


def temporary_name(path: Path) -> Path:
    return path.with_name(f".{path.name}.{os.getpid()}")


@contextmanager
def replacing(path: Path, guard: AbstractContextManager | None = None) -> Iterator[Path]:
    """A temporary name to write to. It becomes `path` on success, and is removed otherwise.

    The renaming happens inside `guard`.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = temporary_name(path)
    try:
        yield temporary
        with guard or nullcontext():
            temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
