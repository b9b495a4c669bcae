"""Jobs in this process, or on Dask workers. Each fails alone."""

import multiprocessing
from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from vtlib.io.recording import open_stack
from vtlib.pipeline.jobs import Job
from vtlib.pipeline.outcome import Outcome, failure
from vtlib.schema import InputError

FRAMES_WORTH_WORKERS = 3000

Done = tuple[Outcome, str]


def run_job(job: Job, dry_run: bool, progress: bool, preview: bool) -> Done:
    """The outcome, and the recording's player for the report."""
    from vtlib.pipeline import writing  # slow to import, and a rerun may have nothing to do

    try:
        if dry_run:
            return writing.check(job), ""
        return writing.write(job, progress=progress, preview=preview)
    except Exception as error:  # even a fault of ours must not cost the other recordings
        return failure(job.recording.name, error), ""


def is_worth_workers(jobs: Sequence[Job], workers: int | None) -> bool:
    # A worker of `multiprocessing.Pool` may start no processes of its own.
    if len(jobs) < 2 or multiprocessing.current_process().daemon:
        return False
    if workers:
        return workers > 1
    frames = 0
    for recording in (job.recording for job in jobs):
        with suppress(InputError, OSError):
            layout = {"axes": recording.options.axes, "variable": recording.options.variable}
            frames += open_stack(recording.file, **layout).count if recording.file else 0
        if frames > FRAMES_WORTH_WORKERS:
            return True
    return False


def on_dask(
    jobs: Sequence[Job], workers: int | None, address: str | None
) -> Generator[Done, None, None]:
    from distributed import Future, KilledWorker  # these are slow to import

    from vtlib.cluster import CPU_COUNT, connect, disconnect

    client = connect(address, min(workers or CPU_COUNT, len(jobs)))
    done: dict[int, Done] = {}

    def submit(order: int) -> Future:
        job = _from_anywhere(jobs[order])
        return client.submit(run_job, job, False, False, True, pure=False, priority=-order)

    def collect(order: int) -> bool:
        if future := futures.pop(order, None):
            with suppress(KilledWorker):
                done[order] = future.result()
        return order in done

    try:
        futures = {order: submit(order) for order in range(len(jobs))}
        for order, recording in enumerate(job.recording for job in jobs):
            if not collect(order):
                # Dask blames every task that a dying worker held, so each gets a try on its own.
                for other in list(futures):
                    collect(other)
                futures[order] = submit(order)
            if collect(order):
                yield done.pop(order)
            else:
                reason = "stopped each worker that tried it, perhaps for lack of memory."
                yield failure(recording.name, InputError(f"{recording.file} {reason}")), ""
    finally:
        disconnect(client)


def _from_anywhere(job: Job) -> Job:
    """A worker has a working folder of its own."""

    def anchored(record: object) -> dict[str, Path]:
        return {k: v.absolute() for k, v in vars(record).items() if isinstance(v, Path)}

    options = replace(job.recording.options, **anchored(job.recording.options))  # type: ignore[arg-type]
    recording = replace(job.recording, options=options, **anchored(job.recording))  # type: ignore[arg-type]
    corrections = {frame: file.absolute() for frame, file in job.corrections.items()}
    return replace(job, recording=recording, corrections=corrections, **anchored(job))  # type: ignore[arg-type]
