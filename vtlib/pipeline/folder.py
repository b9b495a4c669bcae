"""Which file of a results folder belongs to which recording."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from vtlib.io.places import place_digest
from vtlib.pipeline.jobs import overlay_path, source_attrs
from vtlib.review.corrections import corrections_folder
from vtlib.schema import InputError
from vtlib.study.recording import Recording
from vtlib.study.results import REPLACED, Result


def locked(folder: Path) -> FileLock:
    """Several commands, or jobs on a cluster, may share one folder."""
    return FileLock(folder / ".tables.lock")


def set_aside(path: Path, digest: str, reason: str) -> str:
    """Keep a file that would be overwritten, and say so."""
    names = (f"{path.stem}-{digest[:8]}{'+' * n}{path.suffix}" for n in itertools.count())
    kept = next(p for name in names if not (p := path.parent / REPLACED / name).exists())
    kept.parent.mkdir(exist_ok=True)
    path.rename(kept)
    return f"{reason}, so the earlier {path.name} is kept as {REPLACED}/{kept.name}."


def result_names(
    recordings: Sequence[Recording], results: Sequence[Result], out: Path, *, move: bool
) -> list[str]:
    """A recording keeps the one result that it has, however it is named on the command line.

    That result is found by the recording's place or, if the recording has moved, by its content.
    With `move`, it takes the recording's new name, unless its own says more.
    """
    names = {result.name: result for result in results}
    by_place = {place: result for result in results for place in _places(result)}
    places = [place_digest(each.file) if each.file else "" for each in recordings]
    claimed = {by_place[place].name for place in places if place in by_place}
    orphans = {
        result.attrs.get("source_sha256"): result
        for result in results
        if _places(result) and not result.file and result.name not in claimed
    }
    chosen = []
    for recording, place in zip(recordings, places, strict=True):
        new, own = recording.name, by_place.get(place)
        if new in names and (place in _places(names[new]) or own is None):
            own = names[new]
        elif own is None and orphans and recording.file:
            with suppress(InputError, OSError):  # which its job will report
                own = orphans.pop(source_attrs(recording)["source_sha256"], None)
        if own and own.name != new:
            renamed = place not in _places(own) and not own.name.endswith(f"/{new}")
            free = (
                not (out / f"{new}.nc").exists()
                and not corrections_folder(out / f"{new}.nc").exists()
            )
            if move and free and (renamed or new.endswith(f"/{own.name}")):
                _move(own.path, out / f"{new}.nc")
                del names[own.name]
            else:
                new = own.name
        chosen.append(new)
    return chosen


def _places(result: Result) -> set[str]:
    """Where its recording was, and where it is now if both have been moved together."""
    now = place_digest(result.file) if result.file else None
    return set(filter(None, (result.attrs.get("source_place_sha256"), now)))


def _move(old: Path, new: Path) -> None:
    new.parent.mkdir(parents=True, exist_ok=True)
    for beside in (corrections_folder, overlay_path):
        if beside(old).exists() and not beside(new).exists():
            beside(old).rename(beside(new))
    old.rename(new)
