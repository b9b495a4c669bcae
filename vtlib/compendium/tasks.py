"""Long computations as tasks on Dask, each kept on disk as soon as it ends."""

import functools
import io
import pickle
import signal
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
import dask
from distributed import Client, Worker, WorkerPlugin, as_completed

from vtlib import fingerprint
from vtlib.cluster import connect, disconnect
from vtlib.compendium import files
from vtlib.compendium.task_keys import task_keys

T = TypeVar("T")

_SOURCES: dict[Path, bytes] = {}  # the files of vtlib as the workers have loaded them


def run_cached(
    tasks: Sequence[Callable[[], T]], cache: Path, *, progress: Callable[[int, int], None]
) -> list[T]:
    """The result of each task, computing only those that are not in `cache`."""
    paths = [cache / f"{key}.pickle" for key in task_keys(tasks)]
    pending = {path: task for path, task in zip(paths, tasks, strict=True) if not path.exists()}
    progress(len(tasks) - len(pending), len(tasks))
    if pending:
        try:
            _compute(pending, lambda left: progress(len(tasks) - left, len(tasks)))
        except KeyboardInterrupt:
            # Dask cannot stop a task that has begun, and a rerun would have to wait for it.
            _disconnect()
            raise
    # Fresh results are read back too, so that a first run and a resumed one see the same objects.
    return [_FollowsMoves(io.BytesIO(path.read_bytes())).load() for path in paths]


class _FollowsMoves(pickle.Unpickler):
    """A finished task names its classes by their modules, which may have moved since."""

    def find_class(self, module: str, name: str) -> Any:
        try:
            return super().find_class(module, name)
        except (ImportError, AttributeError):
            if (
                not module.startswith("vtlib.")
                or len(now := fingerprint.modules_defining(name)) != 1
            ):
                raise
            return super().find_class(now[0], name)


def _compute(
    pending: Mapping[Path, Callable[[], object]],
    tell_left: Callable[[int], None],
) -> None:
    client = _client()
    sources = {file: file.read_bytes() for file in fingerprint.PACKAGE.rglob("*.py")}
    if _SOURCES and sources != _SOURCES:
        client.restart()  # or the old code's results would be kept under the new code's key
    _SOURCES.clear()
    _SOURCES.update(sources)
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
