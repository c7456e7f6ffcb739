"""One warm process that runs a stored scrap again and again: python -m benchmarks.page_runner N

It prints the median seconds, leaving out the first run.
"""

import statistics
import sys
import time
from collections.abc import Iterator, Sequence

from scrapline.domain.scheduling.scrap import Claim

ITEMS = 60


class Claims(list[Claim]):
    """An invoker that only collects."""

    def scrape(self, claims: Sequence[Claim]) -> list[Claim]:
        self.extend(claims)
        return []

    def notify(self) -> None:
        raise AssertionError("these scraps have no channels")


def by_scrapline(times: int) -> Iterator[float]:
    """Start, fetch, extract, compare, record and settle: all that the scrape function does."""
    from scrapline.engine.tick import tick
    from scrapline.manage import control
    from scrapline.runtime import Runtime
    from scrapline.settings import Settings

    worker = Runtime(Settings.chosen()).worker()
    for _ in range(times):
        control.queue_run(worker.db, "page")
        tick(worker.db, claims := Claims())
        began = time.perf_counter()
        run = worker.run_claim(claims[0].scrap_id, claims[0].run_id, 120)
        yield time.perf_counter() - began
        assert run and run.item_count == ITEMS, run


if __name__ == "__main__":
    print(statistics.median(list(by_scrapline(int(sys.argv[1]) + 1))[1:]))
