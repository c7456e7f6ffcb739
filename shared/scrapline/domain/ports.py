"""What differs between Lambda and a laptop. Entry points pass an implementation in."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from scrapline.domain.scrap import Claim

EVIDENCE_DAYS = 14


class Invoker(Protocol):
    def scrape(self, claims: Sequence["Claim"]) -> Sequence["Claim"]:
        """Start a scrape for each claim without waiting. Returns those that may not have begun."""

    def notify(self) -> None:
        """Start sending the deliveries that are due, without waiting."""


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
