"""Long computations as tasks on Dask, each kept on disk as soon as it ends."""

import functools
import pickle
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import cloudpickle
import dask
from distributed import Client, as_completed

from vtlib.cluster import connect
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
                progress(len(tasks) - len(futures), len(tasks))
        finally:
            client.cancel(list(futures))
    # Fresh results are read back too, so that a first run and a resumed one see the same objects.
    return [pickle.loads(path.read_bytes()) for path in paths]


def _run(pickled_task: bytes) -> bytes:
    """Bytes in and out, so that Dask neither looks inside arguments nor converts results."""
    return cloudpickle.dumps(pickle.loads(pickled_task)())


@functools.cache
def _client() -> Client:
    """The scheduler at $DASK_SCHEDULER_ADDRESS, or $DASK_NUM_WORKERS local processes.

    They last as long as the notebook's kernel, because starting them takes seconds.
    """
    return connect(*(dask.config.get(name, None) for name in ("scheduler-address", "num-workers")))
