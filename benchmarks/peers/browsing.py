"""A plain Playwright script: python browsing.py BROWSER FLAGS URL TIMES

It launches a browser for each scrape, as Lambda's flags require, and prints the seconds of each.
"""

import json
import sys
import time
from collections.abc import Iterator

from playwright.sync_api import sync_playwright

_READ = """cards => cards.map(card => ({name: card.querySelector("h2").textContent,
    price: card.querySelector(".price").textContent, link: card.querySelector("a").href}))"""
_QUIET = ["--disable-background-networking", "--disable-component-update"]


def scrapes(browser_path: str, flags: str, url: str, times: int) -> Iterator[float]:
    with sync_playwright() as playwright:
        for _ in range(times):
            began = time.perf_counter()
            browser = playwright.chromium.launch(
                executable_path=browser_path, args=[*_QUIET, *flags.split()]
            )
            page = browser.new_page()
            page.goto(url, wait_until="domcontentloaded")
            page.wait_for_selector("article.card")
            items = page.eval_on_selector_all("article.card", _READ)
            browser.close()
            yield time.perf_counter() - began
            assert len(items) == 60


if __name__ == "__main__":
    print(json.dumps(list(scrapes(sys.argv[1], sys.argv[2], sys.argv[3], int(sys.argv[4])))))
