"""The names of files, as results hold them."""

import re
from pathlib import Path

_ENDING = re.compile(r"(\.(nii|dcm)\.gz|\.seg\.nrrd|\.[^.]*)$", re.IGNORECASE)


def printable(text: str) -> str:
    """Text that any file can store, even if it came from bytes that are not UTF-8."""
    return text.encode(errors="replace").decode()


def printable_name(path: str | Path) -> str:
    return printable(Path(path).name)


def stem_of(path: Path) -> str:
    """The name without its ending, which may be double. A folder has none."""
    return path.resolve().name if path.is_dir() else _ENDING.sub("", path.name) or path.name
