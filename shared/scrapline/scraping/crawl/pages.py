"""Reading a scrap page after page, each page once."""

import re
from dataclasses import replace
from http import HTTPStatus
from urllib.parse import quote

from scrapline.domain import limits
from scrapline.domain.changes.coverage import Coverage, Ending, Reach
from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.items import Item, encode
from scrapline.domain.snapshots import Snapshot
from scrapline.domain.spec.recipe import Pages, Recipe
from scrapline.net.address import Target
from scrapline.scraping.crawl.endings import ending_of, has_empty_list
from scrapline.scraping.crawl.reader import read_page
from scrapline.scraping.documents.document import Document, no_match
from scrapline.scraping.documents.selectors import parse_selector
from scrapline.scraping.extraction.page import Page, extract
from scrapline.scraping.sources.outgoing import page_param
from scrapline.scraping.sources.redirects import target_of
from scrapline.scraping.sources.source import Source

_HELD_BYTES = 200 * limits.MB  # of one run's snapshots; past this, none is kept


class Crawl:
    def __init__(
        self,
        recipe: Recipe,
        source: Source,
        deadline: Deadline,
        *,
        usual_ending: Ending | None = None,  # None takes any ending for the real one
        may_lose_pages: bool = True,  # or else a lost page fails the run, to be retried
    ) -> None:
        self._recipe, self._source, self._deadline = recipe, source, deadline
        self._usual_ending, self._may_lose_pages = usual_ending, may_lose_pages
        self._visited: set[str] = set()  # before and after redirects
        self._contents: set[int] = set()
        self._items: list[Item] = []
        self._page_sizes: list[int] = []
        self._snapshots: list[Snapshot] = []
        self._result_bytes = self._snapshot_bytes = 0
        self._warnings: dict[str, str] = {}
        self._reach: Reach = "whole"
        self._ending: Ending = "plain"
        self.first_page: Page | None = None

    def read(self, start: Target) -> Scraped:
        self._target = start
        self._visited.add(start.url)
        snapshot, page = read_page(self._source, start, self._recipe, self._first_page)
        self.first_page = page
        self._add(snapshot, page, [])
        while self._recipe.pages and (following := self._turn(self._recipe.pages, snapshot, page)):
            if not self._add(*following, page.items):
                break
            snapshot, page = following
        if len(self._items) < (least := self._recipe.expect.min_items):
            raise ScrapeError(
                ErrorCode.EMPTY,
                f"Only {len(self._items)} items were found, and `expect.min_items` is {least}.",
            )
        return Scraped(
            items=self._items,
            coverage=Coverage(reach=self._reach, pages=self._count, ending=self._ending),
            page_sizes=tuple(self._page_sizes),
            warnings=tuple(self._warnings.values()),
            snapshots=tuple(self._snapshots),
        )

    @property
    def _count(self) -> int:
        return len(self._page_sizes)

    def _first_page(self, document: Document) -> Page:
        expect = self._recipe.expect
        if expect.contains and not _says(document, expect.contains):
            raise ScrapeError(
                ErrorCode.NO_MATCH, f"The page lacks {expect.contains!r}, from `expect.contains`."
            )
        page = self._any_page(document)
        if expect.min_items and not page.items:
            cure = "If none is fine, set `expect: {min_items: 0}`."
            raise ScrapeError(ErrorCode.EMPTY, f"{self._no_items(document)} {cure}")
        return page

    def _any_page(self, document: Document) -> Page:
        return extract(self._recipe, document, self._deadline)

    def _linked_page(self, document: Document) -> Page:
        """A page that the site itself pointed to is broken if it is empty; an API's may be."""
        page = self._any_page(document)
        if not (page.items or has_empty_list(document, self._recipe.items or "")):
            raise self._no_items(document)
        return page

    def _no_items(self, document: Document) -> ScrapeError:
        return no_match("items", document.root, parse_selector(self._recipe.items or ""))

    def _add(self, snapshot: Snapshot, page: Page, last: list[Item]) -> bool:
        """False for a page that repeats an earlier one, as sites do past their last."""
        items, content = page.items, encode(page.items)
        if items and hash(content) in self._contents:
            return False
        self._contents.add(hash(content))
        self._visited.add(snapshot.url)
        # "Load more" keeps the earlier items on the page.
        if self._recipe.pages and self._recipe.pages.click and last and items[: len(last)] == last:
            items = items[len(last) :]
            content = encode(items)
        self._items += items
        self._page_sizes.append(len(items))
        self._result_bytes += len(content)
        self._warnings = page.warnings | self._warnings
        if len(self._items) > limits.ITEMS:
            raise limits.too_many_items()
        if self._result_bytes > limits.RESULT_BYTES:
            raise limits.too_much_text()
        self._snapshot_bytes += len(snapshot.body)
        self._snapshots.append(snapshot)
        if self._snapshot_bytes > _HELD_BYTES:
            self._snapshots.clear()
        return True

    def _turn(self, pages: Pages, snapshot: Snapshot, page: Page) -> tuple[Snapshot, Page] | None:
        """The next page, if there is one and it can be had."""
        try:
            return self._next_page(pages, snapshot, page.document)
        except ScrapeError as error:
            lost = f"Page {self._count + 1}: {error}"
            if error.code == ErrorCode.TOO_LARGE or not (self._may_lose_pages or error.permanent):
                raise error.reworded(lost) from None
            self._lose_the_rest(lost)
            return None

    def _lose_the_rest(self, cause: str) -> None:
        self._reach = "broken"
        self._warnings["pages"] = f"{cause} The result is partial."

    def _next_page(
        self, pages: Pages, snapshot: Snapshot, document: Document
    ) -> tuple[Snapshot, Page] | None:
        target = None if pages.click else self._next_target(pages, document)
        if not (
            snapshot.offers_more if pages.click else target and target.url not in self._visited
        ):
            return None
        if self._count >= pages.max:
            self._reach = "window"
            return None
        if target is None:
            return read_page(self._source, None, self._recipe, self._linked_page)
        self._target = target
        if not (pages.next or pages.cursor):
            return self._numbered_page(target, document)
        following = read_page(self._source, target, self._recipe, self._linked_page)
        # An expired session does this, so what was not reached cannot be called removed.
        if following[0].url in self._visited:
            self._lose_the_rest(f"Page {self._count + 1} redirects to one already read.")
            return None
        self._visited.add(target.url)
        return following

    def _numbered_page(self, target: Target, previous: Document) -> tuple[Snapshot, Page] | None:
        """Counting pages has no link to say where they end: an empty or missing page does."""
        try:
            snapshot, page = read_page(self._source, target, self._recipe, self._any_page)
        except ScrapeError as error:
            if error.code == ErrorCode.NOT_FOUND:
                return None
            if error.status != HTTPStatus.BAD_REQUEST:
                raise
            self._end_with("bad_request")
            return None
        if page.items:
            return snapshot, page
        self._end_with(ending_of(page.document, previous, self._recipe.items or ""))
        return None

    def _end_with(self, ending: Ending) -> None:
        """What looks like a fault is the end only on a site whose listing ended so before."""
        if self._usual_ending is None and ending in ("apology", "bad_request"):
            self._warnings["pages"] = (
                f"Page {self._count + 1} is an error, which was taken as the end of the listing."
            )
        elif self._usual_ending is not None and ending not in ("plain", self._usual_ending):
            raise ScrapeError(
                ErrorCode.NO_MATCH,
                "It has no items, and looks more like a fault than the end of the listing. "
                "If it is the end, run `scrapline accept` for this scrap.",
            )
        self._ending = ending

    def _next_target(self, pages: Pages, document: Document) -> Target | None:
        if pages.next:
            return self._linked_target(pages.next, document)
        # Steps may lead far from the scrap's own address, as from a login.
        after_steps = self._recipe.steps and self._count == 1
        here = Target.parse(document.url) if after_steps else self._target
        name = pages.param or ""
        if pages.cursor:
            cursor = self._pointer(pages.cursor, document)
            return _with_param(here, name, cursor) if cursor else None
        current = page_param(self._recipe, here) or "1"
        number = int(current) if re.fullmatch("[0-9]{1,9}", current) else 1
        return _with_param(here, name, str(number + 1))

    def _linked_target(self, source: str, document: Document) -> Target | None:
        if not (link := self._pointer(source, document)):
            return None
        if link.startswith(("#", "javascript:")):
            if self._count == 1:
                cure = "Use `pages: {click: SELECTOR}`."
                self._warnings["pages"] = f"The next link runs a script. {cure}"
            return None
        return target_of(link, document.base)

    def _pointer(self, source: str, document: Document) -> str | None:
        """The next link or cursor. None on the first page may be a slip in the selector."""
        nodes = document.root.select(selector := parse_selector(source))
        if not nodes and self._count == 1:
            self._warnings["pages"] = str(
                no_match("Only one page was read", document.root, selector)
            )
        return nodes[0].pointer() if nodes else None


def _says(document: Document, text: str) -> bool:
    return " ".join(text.split()).casefold() in document.visible_text.casefold()


def _with_param(target: Target, name: str, value: str) -> Target:
    path, _, query = target.path.partition("?")
    names = (name, quote(name, safe=""))
    others = [pair for pair in query.split("&") if pair and pair.partition("=")[0] not in names]
    own = f"{names[1]}={quote(value, safe='', errors='replace')}"
    return replace(target, path=f"{path}?{'&'.join([*others, own])}")
