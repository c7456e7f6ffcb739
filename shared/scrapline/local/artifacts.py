"""Evidence in a local folder. Old evidence is swept whenever new evidence arrives."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

from scrapline.domain.errors import UnavailableError
from scrapline.domain.ports import EVIDENCE_DAYS
from scrapline.local import folders


class FolderArtifacts:
    def __init__(self, home: Path) -> None:
        self._folder = home / "evidence"

    def put(self, key: str, content: bytes) -> None:
        try:
            for old in folders.private(self._folder).iterdir():
                with suppress(FileNotFoundError):  # another worker is sweeping too
                    if _expired(old):
                        shutil.rmtree(old, ignore_errors=True)
            (self._folder / key).parent.mkdir(exist_ok=True)
            (self._folder / key).write_bytes(content)
        except OSError as error:
            raise UnavailableError(
                f"Could not write {self.locate(key)}: {error.strerror}."
            ) from None

    def get(self, key: str) -> bytes | None:
        path = self._folder / key
        return path.read_bytes() if path.is_file() and not _expired(path.parent) else None

    def locate(self, key: str) -> str:
        return str(self._folder / key)


def _expired(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > EVIDENCE_DAYS * 86400
