"""Folders for local data and downloads."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs


def cache() -> Path:
    return platformdirs.user_cache_path("scrapline")


def private(folder: Path) -> Path:
    """Make the folder, for this user only."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if found.st_uid != os.getuid():
        raise PermissionError(0, "it belongs to another user", str(folder))
    if found.st_mode & 0o077:
        folder.chmod(0o700)
    return folder


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """One process at a time. The system drops the lock if its holder dies."""
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield
