"""Writing a file whole or not at all: a full disk or a kill leaves the old one as it was."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from scrapline.domain.errors import BadInputError, ScraplineError, UnavailableError
from scrapline.domain.hashes import new_id

PRIVATE = 0o600
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def write_whole(path: Path, content: bytes, *, mode: int = 0o666, is_new: bool = False) -> None:
    with whole_file(path, mode=mode, is_new=is_new) as file:
        file.write(content)


@contextmanager
def whole_file(path: Path, *, mode: int = 0o666, is_new: bool = False) -> Iterator[IO[bytes]]:
    """It gets its name only at the end. With `is_new`, a file there raises FileExistsError."""
    # Hidden, so that `apply` passes over one that a kill has left.
    unfinished = path.with_name(f".{new_id()}.part")
    try:
        with open(unfinished, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())  # some file systems say that they are full only now
        # Not a hard link, which would check this itself: FAT and many shares have none.
        if is_new and os.path.lexists(path):
            raise FileExistsError(errno.EEXIST, "It already exists", str(path))
        unfinished.replace(path)
    except FileExistsError:
        raise
    except OSError as error:
        raise unwritable(path, error) from None
    finally:
        with suppress(OSError):
            unfinished.unlink()


def unwritable(path: object, error: OSError) -> ScraplineError:
    if error.errno in NO_ROOM:
        return UnavailableError(
            f"The disk is full, so {path} was not written. Free some space, and try again."
        )
    return BadInputError(
        f"{path} cannot be written: {error.strerror}. Check the path and its permissions."
    )
