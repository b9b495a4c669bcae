"""How a result remembers where its files are, without spelling out their folders.

Folders are often named after patients, and results get passed on. So each folder's name is stored
as a hash, and is found again by listing its parent.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from vtlib.io.names import printable


def routes_to(file: Path, start: Path) -> list[list[str]]:
    """From the folder `start`, which holds if both move together, and from the disk's root."""
    file = Path(os.path.abspath(file))  # noqa: PTH100  # a link keeps its own name
    folder, routes = real_path(file.parent), []
    with suppress(ValueError):  # on another Windows drive
        routes.append([".", *map(_hidden, Path(os.path.relpath(folder, real_path(start))).parts)])
    routes.append([folder.anchor, *map(_hidden, folder.parts[1:])])
    return [[*route, file.name] for route in routes]


def follow(routes: list[list[str]], start: Path) -> Path | None:
    """The file at the end of the first of `routes_to` that still leads to one."""
    for anchor, *steps, name in routes:
        with suppress(OSError, StopIteration):
            folder = real_path(start) / anchor
            for step in steps:
                inner = (each for each in folder.iterdir() if _hidden(each.name) == step)
                folder = folder.parent if step == ".." else next(inner)
            if (folder / name).exists():
                return folder / name
    return None


def place_digest(path: Path) -> str:
    """The same for every name of one file or folder."""
    return hashlib.sha256(printable(str(real_path(path))).encode()).hexdigest()


def real_path(path: Path) -> Path:
    """Unlike `Path.resolve`, this raises no error at a link that leads to itself."""
    return Path(os.path.realpath(path))


def _hidden(name: str) -> str:
    return name if name == ".." else hashlib.sha256(os.fsencode(name)).hexdigest()[:10]
