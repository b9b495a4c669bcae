"""Doing a job: its result is written whole, and nothing that it replaces is lost."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from vtlib.io.atomic import temporary_name
from vtlib.io.netcdf import open_results, read_summary, write_results
from vtlib.pipeline.folder import locked, set_aside
from vtlib.pipeline.jobs import Job, attrs_at, must_keep, overlay_path, refuse_anothers
from vtlib.pipeline.measure import first_lengths, measure
from vtlib.pipeline.outcome import Outcome, described, logged_notes, outcome_of, without_folders
from vtlib.pipeline.plan import Plan, plan
from vtlib.review.corrections import corrections_folder, drawn_on
from vtlib.review.preview import preview_of, worst_frames
from vtlib.schema import InputError


def planned_for(job: Job) -> Plan:
    """What vtlib says while it reads the inputs is kept in the attribute ``notes``."""
    recording = job.recording
    with logged_notes() as notes:
        planned = plan(recording.file or recording.load(), recording.options, job.corrections)
    paths = [recording.file, job.result, *vars(recording.options).values()]
    told = {"notes": without_folders("\n".join(notes), paths)} if notes else {}
    return replace(planned, attrs=planned.attrs | job.attrs | told)


def check(job: Job) -> Outcome:
    """A dry run."""
    planned = planned_for(job)
    attrs = {**planned.attrs, "frame_shape": planned.own_grid[0]}
    counts = planned.count, 0, len(planned.tokens)
    return described(job.recording.name, "to do", attrs, first_lengths(planned), *counts)


def write(job: Job, *, progress: bool, preview: bool) -> tuple[Outcome, str]:
    """The outcome and, if asked for, the recording's player for the report."""
    path, planned, player = job.result, planned_for(job), ""
    assert path is not None
    moves: list[str] = []
    write_results(path, measure(planned, progress), _making_way(job, path, moves))
    summary = read_summary(path)
    if planned.contours:
        from vtlib.plots.contours import write_overlay

        with open_results(path) as result:
            times = result["time"].values
            fps = 1 / float(times[1] - times[0]) if len(times) > 1 else 1
            write_overlay(overlay_path(path), planned.chunks(), result["contours"], fps)
    if preview:
        with open_results(path) as result:
            player = preview_of(result, planned.chunks(), worst_frames(path, summary))
    outcome = outcome_of(job.recording.name, "done", summary)
    return replace(outcome, notes=(*outcome.notes, *moves)), player


@contextmanager
def _making_way(job: Job, path: Path, moves: list[str]) -> Iterator[None]:
    """Entered only when the new result is whole, so that a failure leaves the earlier one."""
    with locked(path.parent):
        # Another command may have written this name in the meantime.
        refuse_anothers(path, earlier := attrs_at(path), job.attrs, job.recording)
        if not temporary_name(path).exists():
            raise InputError(f"Another command wrote {path} at the same time. Run this one again.")
        if (owner := drawn_on(path)) not in (None, job.attrs["source_sha256"]):
            moves.append(
                set_aside(corrections_folder(path), str(owner), "The recording has changed")
            )
        if reason := must_keep(job, earlier):
            moves.append(set_aside(path, earlier["source_sha256"], reason))
        if earlier.get("has_contours"):
            overlay_path(path).unlink(missing_ok=True)
        yield
        for copy in path.parent.glob(f".{glob.escape(path.name)}.*"):
            if copy.stem == f".{path.name}" and copy.suffix[1:].isdecimal():  # left by a kill
                copy.unlink(missing_ok=True)
