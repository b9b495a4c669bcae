"""The ``.nc`` file of results, written a chunk of frames at a time."""

import io
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5netcdf
import numpy as np
import xarray as xr

from vtlib.io.atomic import replacing

FORMAT_VERSION = 1
# 254 steps put the 0.5 level on a whole number, and leave 255 for "unknown".
_STEPS, _UNKNOWN = 254, 255
_FRAMES_PER_BLOCK = 32


def write_results(path: Path, chunks: Iterable[xr.Dataset]) -> None:
    """Join `chunks` along time into one file, holding one of them in memory at a time."""
    chunks = map(_packed, chunks)
    first = next(chunks)
    timed = [name for name, variable in first.variables.items() if "time" in variable.dims]
    encoding = {
        name: {"zlib": True, "complevel": 1, "chunksizes": (_FRAMES_PER_BLOCK, *shape[1:])}
        for name in timed
        if len(shape := first[name].shape) > 1
    }
    # In memory, because HDF5 crashes on opening a file whose start did not fit on the disk. And not
    # with `to_netcdf`, which beside a Dask client asks the scheduler to lock the file, and fails.
    start_of_file = io.BytesIO()
    with h5netcdf.File(start_of_file, "w") as file:
        store = xr.backends.H5NetCDFStore(file, mode="w", lock=threading.Lock())
        first.dump_to_store(store, unlimited_dims=["time"], encoding=encoding)
    with replacing(path) as temporary, _guarded(temporary, path) as disk:
        disk.write(start_of_file.getbuffer())
        if disk.error:
            return
        with h5netcdf.File(disk, "a") as file:
            for chunk in chunks:
                start = file.dimensions["time"].size
                file.resize_dimension("time", start + chunk.sizes["time"])
                for name in timed:
                    variable = file.variables[name]
                    variable[start:] = chunk[name].values.astype(variable.dtype, copy=False)
                if disk.error:
                    break


def open_results(path: str | Path) -> xr.Dataset:
    """The results in `path`. Values are read when they are first used."""
    return xr.open_dataset(path, engine="h5netcdf")


def _packed(chunk: xr.Dataset) -> xr.Dataset:
    regions = chunk["regions"]
    steps = regions.values * np.float32(_STEPS) + np.float32(0.5)
    packed = regions.copy(data=np.fmin(steps, _UNKNOWN, out=steps).astype(np.uint8))
    packed.attrs |= {"scale_factor": np.float32(1 / _STEPS), "_FillValue": np.uint8(_UNKNOWN)}
    return chunk.assign(regions=packed).assign_attrs(format_version=FORMAT_VERSION)


class _DeferredErrors(io.FileIO):
    """A file that keeps a failed write from HDF5, which crashes the process on a full disk."""

    error: OSError | None = None

    def write(self, content: Any) -> int:
        remaining = memoryview(content).cast("B")
        size = len(remaining)
        try:
            while remaining:
                remaining = remaining[super().write(remaining) :]
        except OSError as error:
            self.error = error
        return size

    def truncate(self, size: int | None = None) -> int:
        return 0 if self.error else super().truncate(size)


@contextmanager
def _guarded(temporary: Path, path: Path) -> Iterator[_DeferredErrors]:
    with _DeferredErrors(temporary, "w+") as disk:
        try:
            yield disk
        finally:
            if disk.error:
                raise OSError(f"Could not write {path}: {disk.error.strerror}.")
