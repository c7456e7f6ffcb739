"""Doing the same for many scraps, where each mostly waits for the database."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

AT_ONCE = 8  # within a database's pool of connections


def overlapped(work: Callable[[T], R], values: Sequence[T]) -> Iterator[R]:
    """As `map`, but a few ahead of its reader. After an error, only those few are still done."""
    if len(values) <= AT_ONCE:
        yield from map(work, values)
        return
    with ThreadPoolExecutor(AT_ONCE) as threads:
        ahead: deque[Future[R]] = deque()
        for value in values:
            ahead.append(threads.submit(work, value))
            if len(ahead) == AT_ONCE:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
