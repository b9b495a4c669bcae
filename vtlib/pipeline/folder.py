"""Which file of a results folder belongs to which recording."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from vtlib.pipeline.jobs import Attrs, overlay_path
from vtlib.review.corrections import corrections_folder
from vtlib.study.recording import Recording
from vtlib.study.results import REPLACED, Result, ResultsFolder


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


def named_as_results(
    recordings: Sequence[Recording], sources: Sequence[Attrs], folder: ResultsFolder, *, move: bool
) -> list[Recording]:
    """A recording keeps the one result that it has, however it is named on the command line.

    `sources` are the recordings' `source_attrs`. With `move`, a result takes the new name of a
    recording that has been renamed, or a name that says more than its own.
    """
    wanted = {recording.name for recording in recordings}
    results = [r for r in folder.scan()[0] if r.name in wanted or not folder.is_apart(r)]
    named, moves = [], {}
    for recording, source, own in zip(
        recordings, sources, _results_of(recordings, sources, results), strict=True
    ):
        if own is not None:
            in_place = source["source_place_sha256"] in _places(own)
            if in_place and own.file and recording.file and own.file.name != recording.file.name:
                recording = replace(recording, file=own.file)  # its labels are not beside a link
            says_more = recording.name.endswith(f"/{own.name}")
            if move and recording.name != own.name and (says_more or not in_place):
                moves[own.name] = recording.name
            recording = replace(recording, name=own.name)
        named.append((recording, own))
    moves = _move_all(moves, folder.path)
    return [replace(r, name=moves.get(r.name, r.name)) if own else r for r, own in named]


def _results_of(
    recordings: Sequence[Recording], sources: Sequence[Attrs], results: Sequence[Result]
) -> list[Result | None]:
    """By place and content; else by content, if it has moved; else by place, for a new take."""
    now_at = {s.get("source_place_sha256"): s.get("source_sha256") for s in sources}
    by_place: dict[str, list[Result]] = {}
    moved_away: dict[str, list[Result]] = {}
    for result in filter(_places, results):
        content = result.attrs["source_sha256"]
        for place in _places(result):
            by_place.setdefault(place, []).append(result)
        if not result.file or any(now_at.get(p, content) != content for p in _places(result)):
            moved_away.setdefault(content, []).append(result)

    def choices(source: Attrs) -> list[list[Result]]:
        if "source_place_sha256" not in source:
            return [[], [], []]
        here, content = by_place.get(source["source_place_sha256"], []), source["source_sha256"]
        unchanged = [result for result in here if result.attrs["source_sha256"] == content]
        return [unchanged, moved_away.get(content, []), here]

    found: list[Result | None] = [None] * len(recordings)
    taken: set[str] = set()
    for rung in zip(*map(choices, sources), strict=True):
        for index, candidates in enumerate(rung):
            free = [result for result in candidates if result.name not in taken]
            if found[index] is None and free:
                found[index] = own = min(free, key=lambda r: r.name != recordings[index].name)
                taken.add(own.name)
    return found


def _places(result: Result) -> set[str]:
    """Where its recording was, and where it is now if both have been moved together."""
    return set(filter(None, (result.attrs.get("source_place_sha256"), result.place)))


def _move_all(moves: dict[str, str], out: Path) -> dict[str, str]:
    """Returns the moves that were made. Names may be swapped, but nothing is overwritten."""

    def is_free(name: str) -> bool:
        return name in moves or not any(path.exists() for path in _files(out, name)[:2])

    while blocked := [old for old, new in moves.items() if not is_free(new)]:
        moves = {old: new for old, new in moves.items() if old not in blocked}
    steps = [(old, f"{old}.moving") for old in moves]
    for old, new in steps + [(f"{old}.moving", new) for old, new in moves.items()]:
        (out / new).parent.mkdir(parents=True, exist_ok=True)
        for source, target in zip(_files(out, old), _files(out, new), strict=True):
            if source.exists() and not target.exists():
                source.rename(target)
    return moves


def _files(out: Path, name: str) -> tuple[Path, Path, Path]:
    result = out / f"{name}.nc"
    return result, corrections_folder(result), overlay_path(result)
