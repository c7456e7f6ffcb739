"""Secrets on a laptop: SCRAPLINE_SECRET_NAME, or else a file that only this user can read."""

import os
from contextlib import suppress
from pathlib import Path

from scrapline.disk import PRIVATE, write_whole
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.local import folders


class LocalSecrets:
    def __init__(self, home: Path) -> None:
        self._folder = home / "secrets"

    def get(self, name: str) -> str:
        if value := os.environ.get(f"SCRAPLINE_SECRET_{name}"):
            return value
        with suppress(FileNotFoundError):
            # An empty file is what a failed write used to leave, and was never a value.
            if value := (self._folder / name).read_text(encoding="utf-8"):
                return value
        raise ScrapeError(
            ErrorCode.SECRET,
            f"The secret {name} is not set. "
            f"Run `scrapline secret set {name}`, or set SCRAPLINE_SECRET_{name}.",
        )

    def put(self, name: str, value: str) -> str:
        path = folders.private(self._folder) / name
        write_whole(path, value.encode(), mode=PRIVATE)
        return str(path)
