"""The ``.nc`` file of results, written a chunk of frames at a time."""

import hashlib
import io
import threading
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import h5netcdf
import h5py
import numpy as np
import xarray as xr

from vtlib.io.atomic import replacing
from vtlib.io.versions import VERSIONS, check_version
from vtlib.schema import SITES, VARIABLES, InputError, variables

CHECKSUM = "content_crc32"
PLACE_ATTRS = ("files", "source_place_sha256")  # which change when a result or recording is moved
_SUMMARY = ("quality", "length", "anchor", "constriction", "location")
# 254 steps put the 0.5 level on a whole number, and leave 255 for "unknown".
_STEPS, _UNKNOWN = 254, 255
_FRAMES_PER_BLOCK = 32


class NotAResultError(InputError):
    """A netCDF file that vtlib did not write."""


def write_results(
    path: Path, chunks: Iterable[xr.Dataset], guard: AbstractContextManager | None = None
) -> None:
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
    with replacing(path, guard) as temporary, _guarded(temporary, path) as disk:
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
                    return
        if not disk.error:
            with h5py.File(disk, "a") as stored:
                stored.attrs[CHECKSUM] = _checksum(stored)


def open_results(path: str | Path) -> xr.Dataset:
    """Open one result of `vtlib.analyse`, from this or any earlier release.

    Parameters
    ----------
    path
        Its ``.nc`` file.

    Returns
    -------
    Dataset
        The variables that docs/analyse.md lists, in mm and seconds. Values are read when they are
        first used, so the file stays open until the dataset is closed.

    Examples
    --------
    >>> vtlib.analyse("talk.avi", preset="usc-68", out="results").close()
    >>> with vtlib.open_results("results/talk.nc") as result:
    ...     result.distance.dims
    ('time', 'station')
    """
    path = Path(path).expanduser()
    with _opened(path):
        return xr.open_dataset(path, engine="h5netcdf")


def read_summary(path: Path) -> xr.Dataset:
    """A result's attributes and small variables, ten times faster than `open_results` gives them.

    It adds the attributes ``has_contours``, ``frame_shape``, and ``digest``, which changes with
    anything that the tables or the report show.
    """
    with _opened(path) as file:
        if "vtlib_version" not in (attrs := _attrs_of(file)):
            raise NotAResultError(f"{path} is not a result of `vtlib analyse`.")
        tokens = [name for name in VARIABLES if name.startswith("token_") and name in file]
        values = {name: _array_of(file[name]) for name in ("time", "site", *_SUMMARY, *tokens)}
        sizes = [file[name].id.get_storage_size() for name in ("regions", "distance")]
        shown = [item for item in attrs.items() if item[0] not in PLACE_ATTRS]
        attrs |= {
            "has_contours": "contours" in file,
            "frame_shape": file["regions"].shape[2:],
            "digest": hashlib.sha256(
                repr((shown, sizes, list(map(_crc, values.values())))).encode()
            ).hexdigest(),
        }
    whole = set(SITES) <= set(values["site"]) and np.isfinite(values["quality"]).all()
    if not (
        whole and len(values["time"]) and {"pixel_mm", "source", "source_sha256"} <= set(attrs)
    ):
        raise InputError(
            f"{path} has been edited, and lacks some of its sites, flags or attributes."
        )
    coords = xr.Coordinates({name: values.pop(name) for name in ("time", "site")}, indexes={})
    return xr.Dataset(variables(**values), coords, attrs)


def read_widths(path: Path, frames: slice) -> np.ndarray:
    with _opened(path) as file:
        return file["distance"][frames]


def is_edited(path: Path) -> bool:
    """Whether a result has changed since it was written. Of those from 0.1, only additions show."""
    with _opened(path) as file:
        if CHECKSUM in file.attrs:
            return _attrs_of(file)[CHECKSUM] != _checksum(file)
        return any(name not in VARIABLES and not item.is_scale for name, item in file.items())


def set_place(path: Path, attrs: Mapping[str, Any]) -> None:
    """Note where a result's files are now."""
    with replacing(path) as temporary:
        content = io.BytesIO(path.read_bytes())
        with h5py.File(content, "a") as file:
            file.attrs.update({name: attrs[name] for name in PLACE_ATTRS if name in attrs})
        temporary.write_bytes(content.getbuffer())


@contextmanager
def _opened(path: Path) -> Iterator[h5py.File]:
    if not path.is_file():
        raise InputError(f"{path} does not exist.")
    try:
        with h5py.File(path) as file:
            if "vtlib_version" in file.attrs or "regions" in file:
                check_version(path, "result", _plain(file.attrs.get("format_version")))
            if "regions" not in file:
                raise NotAResultError(f"{path} is not a result of `vtlib analyse`.")
            yield file
    except (OSError, KeyError) as error:
        raise InputError(
            f"{path} is damaged, in use, or not a whole result of `vtlib analyse`."
        ) from error


def _attrs_of(item: h5py.HLObject) -> dict[str, Any]:
    names = (name for name in sorted(item.attrs) if not name.startswith("_") and not name.isupper())
    return {name: _plain(item.attrs[name]) for name in names}


def _plain(value: Any) -> Any:
    """netCDF's libraries store one value in different ways."""
    value = np.squeeze(value).tolist()
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _array_of(variable: h5py.Dataset, part: slice = slice(None)) -> np.ndarray:
    return (variable.asstr() if variable.dtype.kind in "OS" else variable)[part]


def _crc(values: np.ndarray, start: int = 0) -> int:
    return zlib.crc32(
        repr(values.tolist()).encode() if values.dtype == object else values.data, start
    )


def _checksum(file: h5py.File) -> str:
    attrs = {k: v for k, v in _attrs_of(file).items() if k not in (CHECKSUM, *PLACE_ATTRS)}
    crc = zlib.crc32(repr(attrs).encode())
    for name, variable in sorted(file.items()):
        crc = zlib.crc32(repr((name, _attrs_of(variable))).encode(), crc)
        if name in VARIABLES or name == "time":
            for first in range(0, len(variable), 8 * _FRAMES_PER_BLOCK):
                crc = _crc(_array_of(variable, slice(first, first + 8 * _FRAMES_PER_BLOCK)), crc)
    return f"{crc:08x}"


def _packed(chunk: xr.Dataset) -> xr.Dataset:
    regions = chunk["regions"]
    steps = regions.values * np.float32(_STEPS) + np.float32(0.5)
    packed = regions.copy(data=np.fmin(steps, _UNKNOWN, out=steps).astype(np.uint8))
    packed.attrs |= {"scale_factor": np.float32(1 / _STEPS), "_FillValue": np.uint8(_UNKNOWN)}
    return chunk.assign(regions=packed).assign_attrs(format_version=VERSIONS["result"])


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
