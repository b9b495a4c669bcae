"""Long computations as tasks on Dask, each kept on disk as soon as it ends."""

import functools
import logging
import pickle
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import cloudpickle
import dask
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster, as_completed

from vtlib.compendium import files
from vtlib.compendium.task_keys import task_key

T = TypeVar("T")

LOCAL_SETTINGS = {
    "distributed.nanny.pre-spawn-environ.PYTHONHASHSEED": 1,  # SMAC repeats only if it is fixed
    "distributed.nanny.environ.NUMBA_NUM_THREADS": 1,  # the workers already fill the cores
    "distributed.worker.daemon": False,  # a task may start processes
    "distributed.scheduler.worker-ttl": None,  # compiled code can hold the GIL for minutes
    "distributed.admin.large-graph-warning-threshold": "2GB",  # tasks carry recordings
}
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
    if address := dask.config.get("scheduler-address", None):
        return Client(address, set_as_default=False)
    with dask.config.set(LOCAL_SETTINGS):
        cluster = LocalCluster(
            n_workers=dask.config.get("num-workers", CPU_COUNT),
            threads_per_worker=1,
            memory_limit=0,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # runs may overlap
            silence_logs=logging.CRITICAL,  # a task's own error is raised here
        )
    return Client(cluster, set_as_default=False)
