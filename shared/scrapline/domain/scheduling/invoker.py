"""How a tick hands work on: to Lambda, or to a laptop's worker processes."""

from collections.abc import Sequence
from typing import Protocol

from scrapline.domain.scheduling.scrap import Claim

# The event with which a run that owes alerts has them sent, without waiting for a tick.
AFTER_A_RUN = {"after_a_run": True}


class Invoker(Protocol):
    def scrape(self, claims: Sequence[Claim]) -> Sequence[Claim]:
        """Start a scrape for each claim without waiting. Returns those that may not have begun."""

    def notify(self) -> None:
        """Start sending the deliveries that are due, without waiting."""
