"""What differs between Lambda and a laptop. Entry points pass an implementation in."""

from typing import Protocol

EVIDENCE_DAYS = 14  # for the files under evidence/, which stored format 1 wrote


class Secrets(Protocol):
    def get(self, name: str) -> str:
        """Raises ScrapeError when there is no such secret."""

    def put(self, name: str, value: str) -> str:
        """Returns where it was stored."""


class Artifacts(Protocol):
    """Files in the stack's bucket or a laptop's folder. Each call may raise UnavailableError."""

    def put(self, key: str, content: bytes) -> None: ...

    def get(self, key: str) -> bytes | None:
        """None if there is no such file."""

    def delete(self, key: str) -> None: ...

    def locate(self, key: str) -> str:
        """Where a person can find it."""
