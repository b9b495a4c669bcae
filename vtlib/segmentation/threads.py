"""On frames this small, a library's threads spend more time waiting than working."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import cv2


def set_opencv_threads(count: int) -> None:
    """Asked for 1, OpenCV waits for its other threads to end, which in a forked child never do.

    With 0 it also runs on one thread, and leaves the others alone.
    """
    cv2.setNumThreads(0 if count == 1 else count)


@contextmanager
def one_thread(get_count: Callable[[], int], set_count: Callable[[int], None]) -> Iterator[None]:
    """Hold a library to one thread, and give the caller's setting back afterwards."""
    before = get_count()
    set_count(1)
    try:
        yield
    finally:
        set_count(before)
