"""Secrets on a laptop: SCRAPLINE_SECRET_NAME, or else a file that only this user can read."""

import os
from pathlib import Path

from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.local import folders


class LocalSecrets:
    def __init__(self, home: Path) -> None:
        self._folder = home / "secrets"

    def get(self, name: str) -> str:
        if value := os.environ.get(f"SCRAPLINE_SECRET_{name}"):
            return value
        try:
            return (self._folder / name).read_text(encoding="utf-8")
        except FileNotFoundError:
            raise ScrapeError(
                ErrorCode.SECRET,
                f"The secret {name} is not set. "
                f"Run `scrapline secret set {name}`, or set SCRAPLINE_SECRET_{name}.",
            ) from None

    def put(self, name: str, value: str) -> str:
        path = folders.private(self._folder) / name
        path.touch(mode=0o600)
        path.write_text(value, encoding="utf-8")
        return str(path)
