"""Starting a process of our own quickly."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from scrapline.domain.errors import UnavailableError


@contextmanager
def quick_imports() -> Iterator[None]:
    """What is imported lives as long as the process, so the collector need never walk it.

    That would take a tenth of a cold start.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def refuse_windows() -> None:
    """Workers are forked and files are locked, and Windows can do neither."""
    if find_spec("fcntl") is None:
        raise UnavailableError(
            "Scrapline runs on Linux and macOS. On Windows, run `wsl --install`, and use it there."
        )
