"""What differs between Lambda and a laptop. Entry points pass an implementation in."""

from typing import Protocol

EVIDENCE_DAYS = 14


class Secrets(Protocol):
    def get(self, name: str) -> str:
        """Raises ScrapeError when there is no such secret."""

    def put(self, name: str, value: str) -> str:
        """Returns where it was stored."""


class Artifacts(Protocol):
    def put(self, key: str, content: bytes) -> None: ...

    def get(self, key: str) -> bytes | None:
        """None once it has expired."""

    def locate(self, key: str) -> str:
        """Where a person can find it."""
