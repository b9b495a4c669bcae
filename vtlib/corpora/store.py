"""The local copies of the corpora: fetching them, and handing out checked files."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from urllib.parse import quote

import pooch
from tqdm import tqdm

from vtlib.corpora import registry
from vtlib.schema import InputError

FOLDER_VARIABLE = "VTLIB_CORPORA"
PARALLEL_DOWNLOADS = 8  # one corpus is over a thousand tiny files


def home() -> Path:
    """The checkout we are in, else the one that vtlib runs from, else the current folder."""
    here = Path.cwd()
    candidates = (here, *here.parents, Path(__file__).parents[2])
    return next((path for path in candidates if (path / "notebooks" / "profiles").is_dir()), here)


def raw_folder() -> Path:
    return Path(os.environ.get(FOLDER_VARIABLE) or home() / "data" / "raw").absolute()


def present(name: str) -> bool:
    """Whether every file of the corpus has been fetched."""
    folder = raw_folder() / name
    return all((folder / path).is_file() for path in registry.lookup(name).files)


def checked_file(name: str, path: str) -> Path:
    """The local copy of one file. Its checksum is tested, so results rest on the listed data."""
    files = registry.lookup(name).files
    if path not in files:
        raise InputError(f"The corpus {name} has no file {path}.")
    local = raw_folder() / name / path
    if not local.is_file():
        raise InputError(f"{local} is missing. Fetch it with: vtlib data {name}")
    if pooch.file_hash(str(local)) != files[path].sha256:
        raise InputError(f"{local} has been changed. Restore it with: vtlib data {name}")
    return local


def fetch(name: str, *, mirror: Path | None = None) -> int:
    """Fetch the missing or damaged files of a corpus, and return how many there were.

    A `mirror` is a folder laid out as ``owner/repository/path``. A file gets its final name only
    after its checksum has matched, so an interrupted fetch can simply be repeated.
    """
    corpus = registry.lookup(name)
    folder = raw_folder() / name
    wanted = [
        path
        for path, checksum in corpus.files.items()
        if not (folder / path).is_file() or pooch.file_hash(str(folder / path)) != checksum.sha256
    ]
    pooch.get_logger().setLevel("WARNING")
    with ThreadPoolExecutor(PARALLEL_DOWNLOADS) as pool:
        fetched = pool.map(partial(_fetch_file, corpus, folder, mirror), wanted)
        return len(list(tqdm(fetched, name, len(wanted), leave=False, unit="file", disable=None)))


def _fetch_file(corpus: registry.Corpus, folder: Path, mirror: Path | None, path: str) -> None:
    if mirror is None:
        source = f"{registry.HOST}/{corpus.repository}/{corpus.commit}/{quote(path)}"
        advice = "Check the connection and repeat the command, or give --mirror DIR."
    else:
        source = str(mirror / corpus.repository / path)
        advice = "A mirror is laid out as owner/repository/path."
    local = folder / path
    try:
        local.parent.mkdir(parents=True, exist_ok=True)
        downloader = partial(_transfer, mirror is not None)
        pooch.retrieve(
            source, corpus.files[path].sha256, local.name, local.parent, downloader=downloader
        )
    except OSError as error:
        raise InputError(f"Could not fetch {source} into {folder}: {error}\n{advice}") from error
    except ValueError as error:
        raise InputError(
            f"{source} does not have the SHA-256 listed for {corpus.name} "
            f"({corpus.files[path].sha256}), so it was not kept. Try again, or another source."
        ) from error


def _transfer(from_mirror: bool, source: str, target: str, _: pooch.Pooch | None) -> None:
    # pooch made the target private to its owner. A new file follows the umask, as a lab expects.
    Path(target).unlink()
    if from_mirror:
        shutil.copyfile(source, target)
    else:
        pooch.HTTPDownloader()(source, target, None)
