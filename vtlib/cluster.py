"""A Dask client: for a scheduler's address, or for local processes."""

import logging

import dask
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster

from vtlib.schema import InputError

LOCAL_SETTINGS = {
    "distributed.nanny.pre-spawn-environ.PYTHONHASHSEED": 1,  # SMAC repeats only if it is fixed
    "distributed.nanny.environ.NUMBA_NUM_THREADS": 1,  # the workers already fill the cores
    # Dask's own value returns each freed array to the system, and the next has to fetch it again.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": 2**29,
    "distributed.nanny.pre-spawn-environ.MALLOC_MMAP_THRESHOLD_": 2**25,
    "distributed.worker.daemon": False,  # a task may start processes
    "distributed.worker.profile.enabled": False,
    "distributed.scheduler.worker-ttl": None,  # compiled code can hold the GIL for minutes
}


def connect(address: str | None, workers: int | None) -> Client:
    """Without `workers`, there is one for each core."""
    if address:
        try:
            return Client(address, set_as_default=False, timeout=10)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address}.") from error
    with dask.config.set(LOCAL_SETTINGS):
        cluster = LocalCluster(
            n_workers=workers or CPU_COUNT,
            threads_per_worker=1,
            memory_limit=0,
            dashboard_address=None,
            scheduler_kwargs={
                "dashboard_address": "127.0.0.1:0",
                "dashboard": False,
            },  # runs may overlap
            silence_logs=logging.CRITICAL,  # a task's own error is raised in the caller
        )
    return Client(cluster, set_as_default=False)


def disconnect(client: Client) -> None:
    """Close the client, and end its local processes if it has any."""
    cluster = client.cluster
    client.close()
    if cluster is not None:
        cluster.close()
