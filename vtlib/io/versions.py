"""The format version of each kind of file that vtlib stores. docs/stored.md describes them."""

from pathlib import Path

from vtlib.schema import InputError

VERSIONS = {"result": 1, "tables": 1, "corrections": 1, "weights": 1, "model": 1}


def check_version(path: str | Path, kind: str, found: object) -> None:
    """Refuse a file of a later vtlib. One that states no version is from before they did."""
    known = [str(number) for number in range(1, VERSIONS[kind] + 1)]
    if found is not None and str(found).strip() not in known:
        raise InputError(
            f"{path} has format version {str(found).strip()[:20]}, so a newer vtlib saved it. This "
            f"one reads up to version {VERSIONS[kind]}, and has left it as it is. Upgrade vtlib."
        )
