"""Reading the page that an item links to: by HTTP, or in the browser if it needs its scripts."""

import re
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass

from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.items import Item, as_text
from scrapline.domain.snapshots import Snapshot
from scrapline.domain.spec.recipe import Follow
from scrapline.extract.onward import PageAddress
from scrapline.extract.other_page import refuse_other_detail
from scrapline.extract.page import Page, extract
from scrapline.extract.page_source import read_page, scripts_might_mend
from scrapline.extract.product.variants import mark_of
from scrapline.extract.unrendered import looks_unrendered
from scrapline.fetch.http import HttpSource
from scrapline.fetch.redirects import target_of
from scrapline.fetch.source import Source
from scrapline.fetch.validators import Validator
from scrapline.fetch.visit import Visit
from scrapline.page.documents.formats import WORKBOOKS

_LEAST_SECONDS = 0.5  # that are worth starting a page with
_SHARE_OF_THE_RUN = 1 / 3  # that one page may take, so that one that hangs blocks no other
_SHARE_FOR_RECHECKS = 0.8  # of the run; the rest is for comparing and recording
_DOCUMENT_STARTS = (b"%PDF-", *WORKBOOKS)
_OF_A_PAGE = re.compile(r"[/+](x?html|json|xml)\b", re.I)


class OutOfTime(Exception):
    """The run's, which is no fault of the page's."""


@dataclass(frozen=True, slots=True)
class Detail:
    """What one followed page gave."""

    values: Item
    snapshot: Snapshot | None = None
    is_document: bool = False
    validator: Mapping[str, str] | None = None


class Details(ExitStack):
    """Closing it closes the browser, if one was needed."""

    def __init__(
        self,
        visit: Visit,
        open_browser: Callable[[Visit], AbstractContextManager[Source]],
        reader: str,  # for which a validator holds
    ) -> None:
        super().__init__()
        self._visit, self._open_browser = visit, open_browser
        self._recipe, self._deadline = visit.recipe, visit.deadline
        self._reader = reader
        self._browser: Source | None = None
        self._is_first = True
        self.may_log_in = visit.may_log_in
        self.warnings: dict[str, str] = {}

    def turn_to_rechecks(self) -> None:
        """The pages from here on can wait for a later run, so they stop before its time is up."""
        self._deadline, self._is_first = self._deadline.share(_SHARE_FOR_RECHECKS), False

    def read(
        self,
        follow: Follow,
        address: str,
        before: Item,  # with what the page gave last time, if anything
        known: Mapping[str, str] | None = None,
    ) -> Detail:
        """Raises NotModified if it is the page that the validator `known` stands for."""
        visit, validator = self._visit, Validator(self._reader, known or {})
        sku = as_text(before["sku"]) if before.get("sku") else None
        place = PageAddress(target_of(address, visit.outbound.home.url))
        patience = self._deadline.seconds * _SHARE_OF_THE_RUN + visit.robots.rest
        began, is_first, self._is_first = time.monotonic(), self._is_first, False
        try:
            if (left := self._deadline.remaining()) < _LEAST_SECONDS:
                raise OutOfTime
            deadline = Deadline(min(patience, left))
            snapshot, page = self._page(follow, place, deadline, sku, validator)
        except ScrapeError as error:
            if error.code != ErrorCode.TIMEOUT:
                raise
            if time.monotonic() - began < patience:
                # With nothing before it, it would be cut short again, and in every run.
                raise error if is_first else OutOfTime from None
            slow = f"It took over {patience:.3g} s, which is its share of `timeout`."
            raise error.reworded(slow) from None
        if any(before.get(name) not in (None, one) for name, one in page.items[0].items()):
            refuse_other_detail(place.target.url, page.document, before, page.items[0])
        self.warnings = page.warnings | self.warnings
        snapshot.parsed.clear()  # it is kept, but not looked at again
        # What scripts fetch can change under the same page, and a doubt is to be repeated.
        mark = None if page.document.is_rendered or page.warnings else validator.to_store(snapshot)
        is_safe = not visit.resolver.reveals_secret(str(mark))
        # A value that has stopped parsing is left out, so that its item keeps the last one.
        values = {name: one for name, one in page.items[0].items() if name not in page.garbled}
        return Detail(values, snapshot, _is_document(snapshot), mark if is_safe else None)

    def _page(
        self,
        follow: Follow,
        place: PageAddress,
        deadline: Deadline,
        sku: str | None,
        validator: Validator,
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
                snapshot, page = read_from(HttpSource(visit, validator))
                if recipe.in_browser is False or not looks_unrendered(recipe, page):
                    return snapshot, page
            except ScrapeError as error:
                if recipe.in_browser is False or not scripts_might_mend(error, visit):
                    raise
        if self._browser is None:
            with visit.turned_to(recipe):
                self._browser = self.enter_context(self._open_browser(visit))
        return read_from(self._browser)


def _is_document(page: Snapshot) -> bool:
    """A file such as a PDF, a workbook or a CSV, and not a web page or an API's answer."""
    start = page.body[:1000].lstrip()
    if start.startswith(_DOCUMENT_STARTS):
        return True
    return not (_OF_A_PAGE.search(page.content_type) or start.startswith((b"<", b"{", b"[")))
