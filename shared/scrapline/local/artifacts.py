"""Snapshots in a folder on this machine."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from scrapline.disk import NO_ROOM, unwritable, write_whole
from scrapline.domain.errors import BadInputError, UnavailableError
from scrapline.domain.ports import EVIDENCE_DAYS
from scrapline.local import folders


class FolderArtifacts:
    def __init__(self, home: Path) -> None:
        self._home = home

    def put(self, key: str, content: bytes) -> None:
        path = self._home / key
        with self._explained("write", key):
            folders.private(self._home / Path(key).parts[0])
            path.parent.mkdir(exist_ok=True)
            write_whole(path, content)

    def get(self, key: str) -> bytes | None:
        with self._explained("read", key), suppress(FileNotFoundError):
            return (self._home / key).read_bytes()
        return None

    def delete(self, key: str) -> None:
        with self._explained("delete", key):
            (self._home / key).unlink(missing_ok=True)

    def locate(self, key: str) -> str:
        return str(self._home / key)

    def sweep_evidence(self) -> None:
        """Expire the files that stored format 1 wrote, as the bucket's lifecycle rule does."""
        with suppress(OSError):
            for run in (self._home / "evidence").iterdir():
                if time.time() - run.stat().st_mtime > EVIDENCE_DAYS * 86400:
                    shutil.rmtree(run, ignore_errors=True)

    @contextmanager
    def _explained(self, doing: str, key: str) -> Iterator[None]:
        try:
            yield
        except BadInputError as error:
            raise UnavailableError(str(error)) from None
        except OSError as error:
            if error.errno in NO_ROOM:
                raise unwritable(self.locate(key), error) from None
            raise UnavailableError(
                f"Could not {doing} {self.locate(key)}: {error.strerror}."
            ) from None
