"""The tables and the report: views of the results that are in a folder now."""

import functools
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from vtlib import fingerprint
from vtlib.io.netcdf import open_results
from vtlib.io.pixels import square_shape
from vtlib.io.recording import digest_of_files
from vtlib.pipeline.folder import locked
from vtlib.pipeline.outcome import Outcome, outcome_of, without_folders
from vtlib.pipeline.tables import is_ours, refuse_foreign_tables, write_tables
from vtlib.review import preview, report
from vtlib.schema import InputError, chunk_length
from vtlib.study.results import REPLACED, Result, ResultsFolder, pooled


def rebuild(
    folder: ResultsFolder,
    voters: Collection[str],
    preferred: Collection[str],
    failures: Sequence[Outcome],
    players: Mapping[str, str],
    *,
    profiles: bool,
    with_report: bool,
) -> tuple[dict[str, str], list[str]]:
    """Returns the reason for each result that is left out, and other notes for the user.

    `players` are those of the recordings that have just been analysed, by name. `voters` and
    `preferred` are as in `pooled`.
    """
    out = folder.path
    if not (is_ours(out / "frames.csv") or (out / report.REPORT).exists() or folder.scan()[0]):
        return {}, []
    with locked(out):
        refuse_foreign_tables(out, profiles=profiles)
        found, unreadable = folder.scan()
        results, left_out = pooled(found, voters, preferred)
        left_out |= {name: without_folders(why, [out / name]) for name, why in unreadable.items()}
        made_from = _digest([(result.name, result.attrs["digest"]) for result in results])
        notes = write_tables(results, out, made_from, profiles=profiles)
        # An earlier report must not go on showing what has been deleted.
        if with_report or report.is_ours(out / report.REPORT):
            absent = [Outcome(name, "left out", error=why) for name, why in left_out.items()]
            _write_report(results, [*failures, *absent], players, out)
        _remove_old_previews(out / ".previews")
        notes += _images_without_a_result(out)
    return left_out, notes


def _write_report(
    results: Sequence[Result], problems: list[Outcome], fresh: Mapping[str, str], out: Path
) -> None:
    keys = {result.name: _digest(result.attrs["digest"])[:20] for result in results}
    # A result's images are shown only for as long as its recording is there.
    shown = {r.name for r in results if r.file or "source_place_sha256" not in r.attrs}
    made_from = _digest([keys, sorted(shown), problems])
    if report.is_ours(out / report.REPORT, made_from):
        return
    earlier, entries = report.players_in(out / report.REPORT), []
    for result in results:
        name, worst = result.name, preview.worst_frames(result.path, result.summary)
        player = functools.partial(
            _player, result, worst, fresh.get(name) or earlier.get(keys[name])
        )
        outcome = outcome_of(name, "done", result.summary)
        if name not in shown:
            missing = "It has no player until its recording is found or analysed again."
            outcome, player = (
                replace(outcome, notes=(*outcome.notes, missing)),
                functools.partial(str),
            )
        entries.append(report.Entry(outcome, worst, keys[name], player))
    report.write_report(problems, entries, out, made_from)


def _player(result: Result, worst: Sequence[preview.Suspect], known: str | None) -> str:
    if known:
        return known
    with suppress(InputError, OSError), open_results(result.path) as stored:
        file = result.recording().open()
        if digest_of_files(file.stack.files) == result.attrs["source_sha256"]:
            chunks = file.chunks(chunk_length(square_shape(file.stack.shape, file.sides)))
            if file.stack.count == stored.sizes["time"]:
                return preview.preview_of(stored, chunks, worst)
    return ""


def _images_without_a_result(out: Path) -> list[str]:
    """They are the user's to delete, since they may hold work, or be in use for a talk."""
    return [
        f"{path} holds images of a recording that has no result. Delete it if they should go too."
        for ending in ("_contours.mp4", ".corrections")
        for path in sorted(out.rglob(f"*{ending}"))
        if path.parent.name != REPLACED
        and not path.with_name(path.name.removesuffix(ending) + ".nc").exists()
    ]


def _remove_old_previews(folder: Path) -> None:
    """vtlib 0.1 kept a hidden copy of every recording's images."""
    for file in folder.glob(f"{'[0-9a-f]' * 20}.json"):
        file.unlink()
    with suppress(OSError):
        folder.rmdir()


def _digest(content: object) -> str:
    return fingerprint.digest(repr((content, _code_digest())).encode(errors="replace"))


@functools.cache
def _code_digest() -> str:
    views = "vtlib.pipeline.tables.write_tables", "vtlib.review.report.write_report"
    parts = "vtlib.review.preview", "vtlib.pipeline.outcome.outcome_of"
    return fingerprint.of_names(*views, *parts).digest
