"""Long computations as tasks on Dask, each kept on disk as soon as it ends."""

import functools
import pickle
import signal
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import cloudpickle
import dask
from distributed import Client, Worker, WorkerPlugin, as_completed

from vtlib.cluster import connect, disconnect
from vtlib.compendium import files
from vtlib.compendium.task_keys import task_key

T = TypeVar("T")

_RUNNING: dict[str, str] = {}  # the digests of the modules that the workers have loaded


def run_cached(
    tasks: Sequence[Callable[[], T]], cache: Path, *, progress: Callable[[int, int], None]
) -> list[T]:
    """The result of each task, computing only those that are not in `cache`."""
    module_digests: dict[str, str] = {}
    paths = [cache / f"{task_key(task, module_digests)}.pickle" for task in tasks]
    pending = {path: task for path, task in zip(paths, tasks, strict=True) if not path.exists()}
    progress(len(tasks) - len(pending), len(tasks))
    if pending:
        try:
            _compute(pending, module_digests, lambda left: progress(len(tasks) - left, len(tasks)))
        except KeyboardInterrupt:
            # Dask cannot stop a task that has begun, and a rerun would have to wait for it.
            _disconnect()
            raise
    # Fresh results are read back too, so that a first run and a resumed one see the same objects.
    return [pickle.loads(path.read_bytes()) for path in paths]


def _compute(
    pending: Mapping[Path, Callable[[], object]],
    module_digests: dict[str, str],
    tell_left: Callable[[int], None],
) -> None:
    client = _client()
    if any(_RUNNING.get(name, digest) != digest for name, digest in module_digests.items()):
        client.restart()  # or the old code's results would be kept under the new code's key
    _RUNNING.update(module_digests)
    # Tasks carry recordings.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "2GB"}):
        futures = {
            client.submit(_run, cloudpickle.dumps(task), pure=False, priority=-order): path
            for order, (path, task) in enumerate(pending.items())
        }
    try:
        for future in as_completed(futures, loop=client.loop):
            files.write(futures.pop(future), future.result())
            tell_left(len(futures))
    finally:
        client.cancel(list(futures))


def _run(pickled_task: bytes) -> bytes:
    """Bytes in and out, so that Dask neither looks inside arguments nor converts results."""
    return cloudpickle.dumps(pickle.loads(pickled_task)())


@functools.cache
def _client() -> Client:
    """The scheduler at $DASK_SCHEDULER_ADDRESS, or $DASK_NUM_WORKERS local processes.

    They last as long as the notebook's kernel, because starting them takes seconds.
    """
    client = connect(
        *(dask.config.get(name, None) for name in ("scheduler-address", "num-workers"))
    )
    if client.cluster is not None:
        client.register_plugin(_OutlivesInterrupts())
    return client


def _disconnect() -> None:
    if _client.cache_info().currsize:
        client = _client()
        _client.cache_clear()
        disconnect(client)


class _OutlivesInterrupts(WorkerPlugin):
    """Jupyter's Stop button interrupts the kernel's workers too, whichever cell is running."""

    def setup(self, worker: Worker) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
