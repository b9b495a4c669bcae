"""Folders of numbered images, and single images, which may be TIFF stacks."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageSequence

from vtlib.io.stack import Stack, rows_of, visible_files, with_gaps
from vtlib.schema import InputError

SUFFIXES = (".png", ".tif", ".tiff", ".jpg", ".jpeg", ".bmp", ".pgm")


def images_in(folder: Path) -> list[Path]:
    return [file for file in visible_files(folder) if file.suffix.lower() in SUFFIXES]


def series_names(files: list[Path]) -> set[str]:
    return {re.sub(r"\d+", "#", file.name) for file in files}


def is_stack(file: Path) -> bool:
    if file.suffix.lower() not in (".tif", ".tiff"):
        return False
    with suppress(InputError), _opened(file) as image:
        return getattr(image, "is_animated", False)
    return True  # so that it is tried, and its fault is told


def open_images(path: Path) -> Stack:
    files = images_in(path) if path.is_dir() else [path]
    with _opened(files[0]) as first:
        shape, pages = first.size[::-1], getattr(first, "n_frames", 1)
    if len(files) > 1 and pages > 1:
        raise InputError(f"{path} holds stacks, not single frames. Give each as an input.")
    rows = rows_of(path, _numbers(path, files)) if len(files) > 1 else np.arange(pages)

    def stored() -> Iterator[np.ndarray]:
        for file in files:
            with _opened(file) as image:
                for page in ImageSequence.Iterator(image):
                    if page.size[::-1] != shape:
                        raise InputError(f"{file} has another size than {files[0].name}.")
                    deep = page.mode.startswith(("I", "F"))
                    pixels = np.asarray(page if deep else page.convert("L"))
                    yield pixels.astype(pixels.dtype.newbyteorder("="))

    return Stack(int(rows[-1]) + 1, shape, lambda: with_gaps(stored(), rows), files)


def _numbers(folder: Path, files: list[Path]) -> np.ndarray:
    if len(names := series_names(files)) > 1:
        shown = ", ".join(sorted(names)[:3])
        raise InputError(f"{folder} holds several series of images ({shown}). Give each a folder.")
    numbers = np.array([re.findall(r"\d+", file.name) for file in files], float)
    counting = numbers[:, np.ptp(numbers, axis=0) > 0]
    if not counting.size or (np.diff(counting[:, -1]) <= 0).any():
        raise InputError(f"The names in {folder} do not count its frames once. Keep one series.")
    return counting[:, -1]


@contextmanager
def _opened(file: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(file) as image:
            yield image
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{file} is cut off, too large or not an image.") from error
