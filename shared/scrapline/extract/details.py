"""Reading the page that an item links to: by HTTP, or in the browser if it needs its scripts."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack

from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.items import Item
from scrapline.domain.snapshots import Snapshot
from scrapline.domain.spec.recipe import Follow
from scrapline.extract.onward import PageAddress
from scrapline.extract.page import Page, extract
from scrapline.extract.page_source import read_page, scripts_might_mend
from scrapline.extract.product.variants import mark_of
from scrapline.extract.unrendered import looks_unrendered
from scrapline.fetch.http import HttpSource
from scrapline.fetch.redirects import target_of
from scrapline.fetch.source import Source
from scrapline.fetch.visit import Visit

_LEAST_SECONDS = 0.5  # that are worth starting a page with
_SHARE_OF_THE_RUN = 1 / 3  # that one page may take, so that one that hangs blocks no other


class OutOfTime(Exception):
    """The run's, which is no fault of the page's."""


class Details(ExitStack):
    """Closing it closes the browser, if one was needed."""

    def __init__(
        self, visit: Visit, open_browser: Callable[[Visit], AbstractContextManager[Source]]
    ) -> None:
        super().__init__()
        self._visit, self._open_browser = visit, open_browser
        self._recipe, self._deadline = visit.recipe, visit.deadline
        self._browser: Source | None = None
        self._is_first = True
        self.may_log_in = visit.may_log_in
        self.warnings: dict[str, str] = {}

    def read(self, follow: Follow, address: str, sku: str | None = None) -> tuple[Snapshot, Item]:
        """`sku` is the variant of a product that the page gave before."""
        visit = self._visit
        place = PageAddress(target_of(address, visit.outbound.home.url))
        patience = self._deadline.seconds * _SHARE_OF_THE_RUN + visit.robots.rest
        began, is_first, self._is_first = time.monotonic(), self._is_first, False
        try:
            if (left := self._deadline.remaining()) < _LEAST_SECONDS:
                raise OutOfTime
            snapshot, page = self._page(follow, place, Deadline(min(patience, left)), sku)
        except ScrapeError as error:
            if error.code != ErrorCode.TIMEOUT:
                raise
            if time.monotonic() - began < patience:
                # With nothing before it, it would be cut short again, and in every run.
                raise error if is_first else OutOfTime from None
            slow = f"It took over {patience:.3g} s, which is its share of `timeout`."
            raise error.reworded(slow) from None
        self.warnings = page.warnings | self.warnings
        snapshot.parsed.clear()  # it is kept, but not looked at again
        return snapshot, page.items[0]

    def _page(
        self, follow: Follow, place: PageAddress, deadline: Deadline, sku: str | None
    ) -> tuple[Snapshot, Page]:
        visit, variant = self._visit, sku and mark_of(sku)
        recipe = self._recipe.for_page(fields=follow.fields, product=follow.product)

        def read_from(source: Source) -> tuple[Snapshot, Page]:
            with visit.turned_to(recipe, deadline):
                return read_page(
                    source,
                    place,
                    recipe,
                    deadline,
                    lambda d: extract(recipe, d, deadline, may_be_empty=True, variant=variant),
                )

        if recipe.in_browser is not True:
            try:
                snapshot, page = read_from(HttpSource(visit))
                if recipe.in_browser is False or not looks_unrendered(recipe, page):
                    return snapshot, page
            except ScrapeError as error:
                if recipe.in_browser is False or not scripts_might_mend(error, visit):
                    raise
        if self._browser is None:
            with visit.turned_to(recipe):
                self._browser = self.enter_context(self._open_browser(visit))
        return read_from(self._browser)
