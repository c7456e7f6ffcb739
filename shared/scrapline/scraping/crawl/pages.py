"""Reading a listing page after page, each page once."""

import re
from collections.abc import Callable
from dataclasses import replace
from http import HTTPStatus
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import quote

from selectolax.lexbor import LexborNode

from scrapline.domain import limits
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.items import Item, encode
from scrapline.domain.scheduling.run import Result
from scrapline.domain.scheduling.scrap import Ending
from scrapline.domain.spec.spec import Pages
from scrapline.net.address import Target
from scrapline.scraping.crawl.endings import ending_of, has_empty_list
from scrapline.scraping.documents.nearest import no_match
from scrapline.scraping.documents.page import Data, Page
from scrapline.scraping.documents.selectors import parse_selector
from scrapline.scraping.documents.visible import lineage
from scrapline.scraping.extraction.fields import Reading, extract, too_many_items, too_much_text
from scrapline.scraping.sources.http import HttpSource
from scrapline.scraping.sources.visit import Visit, target_of
from scrapline.scraping.values.convert import as_text

if TYPE_CHECKING:
    from scrapline.scraping.sources.browser import BrowserSource


class Listing:
    def __init__(self, visit: Visit, source: "HttpSource | BrowserSource") -> None:
        self._visit, self._source, self._spec = visit, source, visit.job.spec
        self._target = visit.home
        self._asked = {visit.home.url}
        self._landed: set[str] = set()  # after redirects
        self._contents: set[int] = set()
        self._items: list[Item] = []
        self._size = 0
        self._warnings: dict[str, str] = {}
        self._ending: Ending = "plain"
        self.count = 0

    def read(self) -> Result:
        reading: Reading | None = self._source.read(self._target, self._first_page)
        pages = self._spec.pages
        partial: Literal["max", "lost"] | None = None
        last: list[Item] = []
        while reading and self._add(reading, last) and pages:
            last = reading.items
            try:
                reading, partial = self._turn(pages, reading)
            except ScrapeError as error:
                lost = f"Page {self.count + 1}: {error}"
                if error.code == ErrorCode.TOO_LARGE or not (
                    self._visit.job.last_attempt or error.permanent
                ):
                    raise error.reworded(lost) from None
                self._warnings["pages"] = f"{lost} The result is partial."
                reading, partial = None, "lost"
        least = self._spec.expect.min_items
        if len(self._items) < least:
            raise ScrapeError(
                ErrorCode.EMPTY,
                f"Only {len(self._items)} items were found, and `expect.min_items` is {least}.",
            )
        return Result(
            self._items,
            fetched_with=self._source.name,
            pages=self.count,
            partial=partial,
            ending=self._ending,
            warnings=tuple(self._warnings.values()),
        )

    def _first_page(self, page: Page) -> Reading:
        expect = self._spec.expect
        if expect.contains and not _says(page, expect.contains):
            raise ScrapeError(
                ErrorCode.NO_MATCH, f"The page lacks {expect.contains!r}, from `expect.contains`."
            )
        reading = self._any_page(page)
        if self._spec.items and expect.min_items and not reading.items:
            error = no_match("items", page, parse_selector(self._spec.items))
            raise ScrapeError(
                ErrorCode.EMPTY, f"{error} If none is fine, set `expect: {{min_items: 0}}`."
            )
        return reading

    def _any_page(self, page: Page) -> Reading:
        return extract(self._spec, page, self._visit.deadline)

    def _linked_page(self, page: Page) -> Reading:
        """A page that the site itself pointed to is broken if it is empty; an API's may be."""
        reading, items = self._any_page(page), self._spec.items or ""
        if not (reading.items or (page.kind == "json" and has_empty_list(page, items))):
            raise no_match("items", page, parse_selector(items))
        return reading

    def _add(self, reading: Reading, last: list[Item]) -> bool:
        """False for a page that repeats an earlier one, as sites do past their last."""
        items, content = reading.items, encode(reading.items)
        if items and hash(content) in self._contents:
            return False
        self._contents.add(hash(content))
        self._landed.add(reading.page.url)
        # "Load more" keeps the earlier items on the page.
        if self._spec.pages and self._spec.pages.click and last and items[: len(last)] == last:
            items = items[len(last) :]
            content = encode(items)
        self._items += items
        self._size += len(content)
        self._warnings = reading.warnings | self._warnings
        self.count += 1
        if len(self._items) > limits.ITEMS:
            raise too_many_items()
        if self._size > limits.RESULT_BYTES:
            raise too_much_text()
        return True

    def _turn(self, pages: Pages, reading: Reading) -> tuple[Reading | None, Literal["max"] | None]:
        """The next page, or else whether the listing was cut short."""
        turn = self._way_on(pages, reading)
        if turn is None:
            return None, None
        if self.count >= pages.max:
            return None, "max"
        following = turn()
        # An expired session does this, so what was not reached cannot be called removed.
        if following and (pages.next or pages.cursor) and following.page.url in self._landed:
            self._warnings["pages"] = (
                f"Page {self.count + 1} redirects to one already read. The result is partial."
            )
            return None, "max"
        return following, None

    def _way_on(self, pages: Pages, reading: Reading) -> Callable[[], Reading | None] | None:
        source = self._source
        if (button := pages.click) and not isinstance(source, HttpSource):
            can_click = source.can_click(button)
            return (lambda: source.click(button, reading, self._linked_page)) if can_click else None
        target = self._next_target(pages, reading.page)
        if target is None or target.url in self._asked | self._landed:
            return None
        self._visit.refuse_leak(target)
        self._asked.add(target.url)
        self._target = target
        if pages.next or pages.cursor:
            return lambda: source.read(target, self._linked_page)
        return lambda: self._numbered_page(target, reading.page)

    def _numbered_page(self, target: Target, previous: Page) -> Reading | None:
        """Counting pages has no link to say where they end: an empty or missing page does."""
        try:
            reading = self._source.read(target, self._any_page)
        except ScrapeError as error:
            if error.code == ErrorCode.NOT_FOUND:
                return None
            if error.status != HTTPStatus.BAD_REQUEST:
                raise
            self._end_with("bad_request")
            return None
        if reading.items:
            return reading
        self._end_with(ending_of(reading.page, previous, self._spec.items or ""))
        return None

    def _end_with(self, ending: Ending) -> None:
        """What looks like a fault is the end only on a site whose listing ended so before."""
        known = self._visit.job.ending
        if known is None and ending in ("apology", "bad_request"):
            self._warnings["pages"] = (
                f"Page {self.count + 1} is an error, which was taken as the end of the listing."
            )
        elif known is not None and ending not in ("plain", known):
            raise ScrapeError(
                ErrorCode.NO_MATCH,
                "It has no items, and looks more like a fault than the end of the listing. "
                "If it is the end, run `scrapline accept` for this scrap.",
            )
        self._ending = ending

    def _next_target(self, pages: Pages, page: Page) -> Target | None:
        if pages.next:
            return self._linked_target(pages.next, page)
        # Steps may lead far from the scrap's own address, as from a login.
        here = Target.parse(page.url) if self._spec.steps and self.count == 1 else self._target
        name = pages.param or ""
        if pages.cursor:
            cursor = self._pointer(pages.cursor, page)
            return _with_param(here, name, cursor) if cursor else None
        current = self._visit.page_param(here) or "1"
        number = int(current) if re.fullmatch("[0-9]{1,9}", current) else 1
        return _with_param(here, name, str(number + 1))

    def _linked_target(self, source: str, page: Page) -> Target | None:
        if not (link := self._pointer(source, page)):
            return None
        if link.startswith(("#", "javascript:")):
            if self.count == 1:
                self._warnings["pages"] = (
                    "The next link runs a script. Use `pages: {click: SELECTOR}`."
                )
            return None
        return target_of(link, page)

    def _pointer(self, source: str, page: Page) -> str | None:
        """The next link or cursor. None on the first page may be a slip in the selector."""
        matches = page.select(selector := parse_selector(source))
        if not matches and self.count == 1:
            self._warnings["pages"] = str(no_match("Only one page was read", page, selector))
        return _value_of(matches[0], page) if matches else None


def _says(page: Page, text: str) -> bool:
    return " ".join(text.split()).casefold() in page.visible_text.casefold()


def _value_of(match: Any, page: Page) -> str | None:
    if isinstance(match, Data):
        return None if match.value is None or match.value is False else as_text(match.value)
    if isinstance(match, LexborNode):
        # The selector may pick the link, an icon inside it, or the box around it.
        around = (node for node in lineage(match) if "href" in node.attrs)
        link = next(around, None) or match.css_first("a[href]")
        return link.attrs.sget("href").strip() if link else match.attrs.get("value")
    return match if isinstance(match, str) else match.get("href") or page.text_of(match)


def _with_param(target: Target, name: str, value: str) -> Target:
    path, _, query = target.path.partition("?")
    names = (name, quote(name, safe=""))
    others = [pair for pair in query.split("&") if pair and pair.partition("=")[0] not in names]
    own = f"{names[1]}={quote(value, safe='', errors='replace')}"
    return replace(target, path=f"{path}?{'&'.join([*others, own])}")
