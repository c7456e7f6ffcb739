"""What the watchers watch: pages on three hosts of loopback, each 50 ms away."""

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from typing import Any, ClassVar

from tests.support.site import Request, Site

PRODUCTS = 300
_LATENCY = 0.05
_PAGE = """<html lang="en"><title>Mug {n}</title><script type="application/ld+json">{data}</script>
<h1>Mug {n}</h1><p class="price">€{price}.00</p><p>In stock</p>{filler}</html>"""
_FILLER = "<p>A fine mug, fired twice and glazed by hand, that holds a third of a litre.</p>" * 400


class Web(ABC):
    """With a receiver of alerts. Each contestant has its own."""

    keys: ClassVar[dict[str, Any]]  # of a scrap that watches one of its pages
    filters: ClassVar[list[Any]]  # the same, for webchanges

    def __init__(self, running: ExitStack, pages: int) -> None:
        self._sites = [running.enter_context(closing(Site(f"127.0.0.{n}"))) for n in (1, 2, 3)]
        self._round = 0
        for site in self._sites:
            site["/page"], site["/hook"] = self._answer, ""
        self.urls = [f"{self._sites[n % 3].url}/page?n={n}" for n in range(pages)]
        self.hook = f"{self._sites[0].url}/hook"

    def timed(self, start: Callable[[], object]) -> float:
        """Until every page has been fetched, and every change has been told."""
        changed = self._changing() if self._round else ()
        for site in self._sites:
            site.log.clear()
        began = time.perf_counter()
        start()
        while not self._is_done(changed):
            assert time.perf_counter() - began < 300, "a contestant missed a page or a change"
            time.sleep(0.05)
        self._round += 1
        return time.perf_counter() - began

    def _is_done(self, changed: Sequence[int]) -> bool:
        fetched = {hit.target for site in self._sites for hit in site.hits("/page")}
        told = b"".join(hit.body for hit in self._sites[0].hits("/hook"))
        return len(fetched) == len(self.urls) and all(b"n=%d" % n in told for n in changed)

    def _answer(self, request: Request) -> str | bytes:
        time.sleep(_LATENCY)
        return self._page(int(request.query["n"]))

    def _changing(self) -> Sequence[int]:
        return ()

    @abstractmethod
    def _page(self, n: int) -> str | bytes: ...


class Shops(Web):
    """A tenth of the prices change in each round."""

    keys: ClassVar = {"product": True}
    filters: ClassVar = [{"css": ".price"}, {"html2text": "strip_tags"}]

    def __init__(self, running: ExitStack) -> None:
        super().__init__(running, PRODUCTS)

    def _changing(self) -> Sequence[int]:
        return range(0, PRODUCTS, 10)

    def _page(self, n: int) -> str:
        price = 100 - self._round * (n in self._changing())
        offer = {
            "@type": "Offer",
            "price": price,
            "priceCurrency": "EUR",
            "availability": "InStock",
        }
        data = {"@context": "https://schema.org", "@type": "Product", "name": f"Mug {n}"}
        return _PAGE.format(
            n=n, price=price, data=json.dumps(data | {"offers": offer}), filler=_FILLER
        )


class SavedPages(Web):
    """Real pages, with the same text and other bytes in each reply."""

    keys: ClassVar = {"browser": False}  # they name real hosts, and so are never rendered
    filters: ClassVar = ["html2text"]

    def __init__(self, running: ExitStack, pages: Sequence[bytes]) -> None:
        super().__init__(running, len(pages))
        self._pages = pages

    def _page(self, n: int) -> bytes:
        return self._pages[n] + b"<!-- %d -->" % time.time_ns()
