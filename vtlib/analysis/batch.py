"""`analyse_all`: many recordings, in parallel, each failing alone."""

import glob
import logging
import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm.auto import tqdm

from vtlib.analysis import preview, report, tidy
from vtlib.analysis.discovery import Job, find_jobs
from vtlib.analysis.plan import Options, plan
from vtlib.analysis.renames import follow_renames
from vtlib.analysis.single import (
    bring_up_to_date,
    check_start,
    earlier_result,
    is_current,
    mention_preset,
    stored_length,
)
from vtlib.io.names import printable
from vtlib.io.recording import open_stack
from vtlib.schema import InputError

SECONDS_PER_FRAME, START_SECONDS = 0.004, 3  # on one recent core, for the estimate
FRAMES_WORTH_WORKERS = 3000

Inputs = str | Path | Sequence[str | Path]


@dataclass(frozen=True)
class Outcome:
    """What became of one recording."""

    recording: str
    state: str
    """``done``, ``up to date`` or ``failed``; in a dry run, ``to do`` in place of ``done``."""
    frames: int = 0
    flagged: int = 0
    tokens: int = 0
    tokens_from: str = ""
    pixel_mm: float | None = None
    length_mm: float | None = None
    """The median length of the vocal tract, by which to judge the pixel size."""
    fps: float | None = None
    tracing: str = ""
    error: str = ""
    notes: tuple[str, ...] = ()
    worst: tuple[preview.Suspect, ...] = ()


def analyse_all(
    inputs: Inputs,
    *,
    out: str | Path,
    workers: int | None = None,
    scheduler: str | None = None,
    dry_run: bool = False,
    profiles: bool = False,
    progress: bool = True,
    tell: Callable[[Outcome], None] = lambda _: None,
    **options: Any,
) -> pd.DataFrame:
    """Analyse files, folders or manifests, and write the tables and ``report.html``.

    Only what is missing or has changed is done again. See docs/batches.md.

    Parameters
    ----------
    workers, scheduler
        How many local processes, by default one for each core; or a Dask scheduler's address.
    dry_run
        Check every recording, and write nothing.
    progress
        Whether to show progress bars, in a terminal or a notebook.
    tell
        Called with each recording's outcome, in order.
    **options
        As in `vtlib.analyse`. A manifest's cells win over them.

    Returns
    -------
    DataFrame
        A row for each recording. One that failed has its ``error``, and raises none.
    """
    paths = [Path(p).expanduser() for p in ([inputs] if isinstance(inputs, str | Path) else inputs)]
    out = Path(out).expanduser()
    if not paths or (workers is not None and (workers < 1 or scheduler)):
        raise InputError("Give at least one input, and either 1 or more workers or a scheduler.")
    jobs, spare = find_jobs(paths, Options(**options), out)
    for file in spare:
        logging.getLogger(__name__).warning(
            "%s is not used: it has the name and folders of no one recording.", file
        )
    tidy.refuse_foreign_tables(out, profiles=profiles)
    report.refuse_foreign_report(out)
    if not dry_run and (old_names := follow_renames(jobs, out)):
        tidy.drop_rows(old_names, out)
    outcomes: list[Outcome] = []

    def results() -> Iterator[Path]:
        each: Iterator[Outcome] = (_run(job, out, dry_run, progress) for job in jobs)
        several = len(jobs) > 1 and (workers > 1 if workers else _is_much(jobs))
        # A worker of `multiprocessing.Pool` may start no processes of its own.
        if (
            scheduler or (several and not multiprocessing.current_process().daemon)
        ) and not dry_run:
            each = _on_dask(jobs, out, workers, scheduler)
        hidden = None if progress and len(jobs) > 1 else True
        for outcome in tqdm(each, total=len(jobs), unit="recording", leave=False, disable=hidden):
            outcomes.append(outcome)
            tell(outcome)
            if not outcome.error:
                yield out / f"{outcome.recording}.nc"

    if dry_run:
        list(results())
    elif tidy.write_tables(results(), out, profiles=profiles):
        report.write_report(outcomes, out)
    table = pd.DataFrame(outcomes).drop(columns="worst").set_index("recording")
    return table.assign(source=[job.source for job in jobs])


def seconds_for(outcomes: pd.DataFrame, workers: int | None) -> float:
    """About how long the work that a dry run found will take."""
    frames = outcomes["frames"][outcomes["state"] == "to do"]
    shared = max(frames.sum() / (workers or os.cpu_count() or 1), max(frames, default=0))
    return START_SECONDS + SECONDS_PER_FRAME * shared


def _is_much(jobs: list[Job]) -> bool:
    """Whether the work outweighs starting processes."""
    frames = 0
    for job in jobs:
        with suppress(InputError, OSError):
            stack = open_stack(job.source, axes=job.options.axes, variable=job.options.variable)
            if (frames := frames + stack.count) > FRAMES_WORTH_WORKERS:
                return True
    return False


def _on_dask(
    jobs: list[Job], out: Path, workers: int | None, address: str | None
) -> Iterator[Outcome]:
    from distributed import Future, KilledWorker  # these are slow to import

    from vtlib.cluster import CPU_COUNT, connect, disconnect

    client = connect(address, min(workers or CPU_COUNT, len(jobs)))
    outcomes: dict[int, Outcome] = {}

    def submit(order: int) -> Future:
        job = _from_anywhere(jobs[order])
        return client.submit(_run, job, out.absolute(), False, False, pure=False, priority=-order)

    def collect(order: int) -> Outcome | None:
        if future := futures.pop(order, None):
            with suppress(KilledWorker):
                outcomes[order] = future.result()
        return outcomes.get(order)

    try:
        futures = {order: submit(order) for order in range(len(jobs))}
        for order, job in enumerate(jobs):
            if collect(order) is None:
                # Dask blames every task that a dying worker held, so each gets a try on its own.
                for other in list(futures):
                    collect(other)
                futures[order] = submit(order)
            error = f"{job.source} stopped each worker that tried it, perhaps for lack of memory."
            yield collect(order) or Outcome(job.name, "failed", error=printable(error))
    finally:
        disconnect(client)


def _from_anywhere(job: Job) -> Job:
    """A worker has a working folder of its own."""
    names = ("tracing", "traced_on", "weights", "labels", "audio")
    given = {name: getattr(job.options, name) for name in names}
    paths = {
        k: Path(v).expanduser().absolute() for k, v in given.items() if isinstance(v, str | Path)
    }
    return Job(job.name, job.source.absolute(), replace(job.options, **paths))  # type: ignore[arg-type]


def _run(job: Job, out: Path, dry_run: bool, progress: bool) -> Outcome:
    with _notes() as notes:
        try:
            outcome = _tried(job, out, dry_run, progress)
        except (InputError, OSError) as error:
            outcome = Outcome(job.name, "failed", error=printable(str(error)))
        except Exception as error:  # a fault of ours must not cost the other recordings
            outcome = Outcome(
                job.name, "failed", error=printable(f"{job.source}: unexpected {error!r}")
            )
    return replace(outcome, notes=tuple(notes))


def _tried(job: Job, out: Path, dry_run: bool, progress: bool) -> Outcome:
    path = out / f"{job.name}.nc"
    planned = plan(job.source, job.options, path)
    current = is_current(path, planned, earlier_result(path, planned))
    outcome = Outcome(
        job.name,
        "up to date" if current else "to do" if dry_run else "done",
        planned.count,
        tokens=len(planned.tokens),
        tokens_from=planned.attrs["tokens"],
        **{name: planned.attrs.get(name, "") for name in ("pixel_mm", "fps", "tracing")},
    )
    if dry_run:
        length = stored_length(path) if current else check_start(planned)
        mention_preset(planned, length)
        return replace(outcome, length_mm=length)
    _remove_leftovers(path)
    bring_up_to_date(path, planned, progress=progress)
    flagged, worst = preview.save_preview(path, planned, report.preview_path(out, job.name))
    mention_preset(planned, length := stored_length(path))
    return replace(outcome, flagged=flagged, worst=worst, length_mm=length)


def _remove_leftovers(path: Path) -> None:
    """The unfinished copies of a result that killed processes left."""
    for file in path.parent.glob(f".{glob.escape(path.name)}.*"):
        if file.name.removeprefix(f".{path.name}.").isdecimal():
            file.unlink(missing_ok=True)


@contextmanager
def _notes() -> Iterator[list[str]]:
    """What vtlib logs in this thread, kept for the outcome, since a worker's log is not seen."""
    notes: list[str] = []
    thread, logger = threading.get_ident(), logging.getLogger("vtlib")
    handler = logging.Handler()
    handler.addFilter(lambda record: record.thread == thread)
    handler.emit = lambda record: notes.append(printable(record.getMessage()))  # type: ignore[method-assign]
    before = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.propagate = False
    logger.setLevel(logging.INFO)
    try:
        yield notes
    finally:
        logger.removeHandler(handler)
        if not logger.handlers:
            logger.setLevel(before[0])
            logger.propagate = before[1]
