"""On frames this small, a library's threads spend more time waiting than working."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def one_thread(get_count: Callable[[], int], set_count: Callable[[int], None]) -> Iterator[None]:
    """Hold a library to one thread, and give the caller's setting back afterwards."""
    before = get_count()
    set_count(1)
    try:
        yield
    finally:
        set_count(before)
