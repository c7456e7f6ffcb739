"""Starting and ending a process of our own quickly."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec

from scrapline.domain.errors import UnavailableError

at_exit = ExitStack()  # in place of `atexit`, whose handlers `quick_exit` skips
atexit.register(at_exit.close)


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


@contextmanager
def quick_exit() -> Iterator[None]:
    """At exit, PyMongo waits for its sleeping monitors: half a second, for every command."""
    try:
        yield
    except SystemExit as ending:
        if isinstance(ending.code, int):
            atexit.register(_end, ending.code)  # the last to be registered runs first
        raise


def _end(status: int) -> None:
    at_exit.close()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    os._exit(status)


def refuse_windows() -> None:
    """Workers are forked and files are locked, and Windows can do neither."""
    if find_spec("fcntl") is None:
        raise UnavailableError(
            "Scrapline runs on Linux and macOS. On Windows, run `wsl --install`, and use it there."
        )
