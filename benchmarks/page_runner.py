"""One warm process that scrapes a page again and again: python -m benchmarks.page_runner HOW URL N

HOW is `scrapline`, for whole runs of the stored scrap, or else a browser to launch for each
scrape. It prints the median seconds, leaving out the first scrape.
"""

import shlex
import statistics
import sys
import time
from collections.abc import Iterator, Sequence

from scrapline.domain.scheduling.scrap import Claim
from scrapline.fetch.chromium import LAMBDA_FLAGS

ITEMS = 60
_READ = """cards => cards.map(card => ({name: card.querySelector("h2").textContent,
    price: card.querySelector(".price").textContent, link: card.querySelector("a").href}))"""
_QUIET = ["--disable-background-networking", "--disable-component-update"]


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


def by_launching(browser_path: str, url: str, times: int) -> Iterator[float]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        for _ in range(times):
            began = time.perf_counter()
            browser = playwright.chromium.launch(
                executable_path=browser_path, args=[*_QUIET, *shlex.split(LAMBDA_FLAGS)]
            )
            page = browser.new_page()
            page.goto(url, wait_until="domcontentloaded")
            page.wait_for_selector("article.card")
            items = page.eval_on_selector_all("article.card", _READ)
            browser.close()
            yield time.perf_counter() - began
            assert len(items) == ITEMS


if __name__ == "__main__":
    how, address, count = sys.argv[1], sys.argv[2], int(sys.argv[3]) + 1
    timings = by_scrapline(count) if how == "scrapline" else by_launching(how, address, count)
    print(statistics.median(list(timings)[1:]))
