"""CIFAR-10 (Krizhevsky 2009), on which the thesis pretrains. Users fetch it themselves."""

import tarfile
import zlib
from pathlib import Path

import numpy as np

from vtlib.corpora.store import raw_folder
from vtlib.schema import InputError

NAME = "cifar-10"
SOURCE = "https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz"
CLASS_COUNT = 10
_RECORD = np.dtype([("label", "u1"), ("planes", "u1", (3, 32, 32))])


def archive_path() -> Path:
    return raw_folder() / NAME / SOURCE.rpartition("/")[2]


def present() -> bool:
    return archive_path().is_file()


def load() -> tuple[np.ndarray, np.ndarray]:
    """All ``(n, 32, 32)`` images, as the mean of their colours in 0..1, and their classes."""
    path = archive_path()
    try:
        with tarfile.open(path) as archive:
            files = (archive.extractfile(each) for each in archive if each.name.endswith(".bin"))
            records = np.concatenate([np.frombuffer(f.read(), _RECORD) for f in files if f])
    except (OSError, EOFError, ValueError, tarfile.TarError, zlib.error) as error:
        raise InputError(f"{path} is not the binary CIFAR-10 archive. Fetch {SOURCE}") from error
    return records["planes"].mean(axis=1, dtype=np.float32) / 255, records["label"].astype(int)
