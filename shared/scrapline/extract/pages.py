"""Reading a scrap page after page, each page once."""

from collections.abc import Callable
from http import HTTPStatus

from scrapline.domain import limits
from scrapline.domain.changes.coverage import Coverage, Cut, Reach
from scrapline.domain.changes.scraped import Scraped, Sighting
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.items import Item, encode
from scrapline.domain.snapshots import Snapshot
from scrapline.domain.spec.recipe import REST, Pages, Recipe
from scrapline.extract.endings import ending_of, has_empty_list, is_rightly_empty
from scrapline.extract.onward import Onward, PageAddress, skipped_pages
from scrapline.extract.page import Page, extract
from scrapline.extract.page_source import read_page
from scrapline.extract.site_notes import Ending, SiteNotes, usual_ending
from scrapline.fetch.net.address import Target
from scrapline.fetch.source import Source
from scrapline.page.documents.document import Document, no_match
from scrapline.page.documents.selectors import parse_selector

_HELD_BYTES = 200 * limits.MB  # of one run's snapshots; past this, none is kept
# Of a run's time, for turning pages. The rest is for `follow`, comparing and recording.
_SHARE, _SHARE_BEFORE_FOLLOWING = 0.8, 0.6
_PARAM_IGNORED = "Page 2 is the same as page 1. If there are more, check the name in `pages.param`."
_CURSOR_IGNORED = (
    "repeats an earlier one, so the site did not take the cursor. If it belongs in the body, "
    "give its place, as in `param: variables.after`."
)


class Crawl:
    def __init__(
        self,
        recipe: Recipe,
        source: Source,
        deadline: Deadline,
        *,
        usual_ending: Ending | None = None,  # None takes any ending for the real one
        may_lose_pages: bool = True,  # or else a lost page fails the run, to be retried
        variant: str | None = None,  # the variant of a product
    ) -> None:
        self._variant = variant
        self._recipe, self._source, self._deadline = recipe, source, deadline
        self._usual_ending, self._may_lose_pages = usual_ending, may_lose_pages
        self._visited: set[PageAddress] = set()  # before and after redirects
        self._contents: set[int] = set()
        self._sightings: list[Sighting] = []
        self._count = 0  # of the pages read
        self._snapshots: list[Snapshot] = []
        self._result_bytes = self._snapshot_bytes = 0
        self._warnings: dict[str, str] = {}
        self._reach: Reach = "whole"
        self._cut: Cut | None = None
        self._turn_by: Deadline | None = None
        self._ending: Ending = "plain"
        self.first_page: Page | None = None

    def read(self, start: Target) -> Scraped:
        return self.read_on(*self.open(start))

    def open(self, start: Target) -> tuple[Snapshot, Page]:
        self._place = PageAddress(start)
        self._visited.add(self._place)
        snapshot, page = self._read(self._place, self._first_page)
        self.first_page = page
        self._add(snapshot, page, [])
        return snapshot, page

    def read_on(self, snapshot: Snapshot, page: Page) -> Scraped:
        """From what `open` gave."""
        pages, rest = self._recipe.pages, page.rest
        if pages and (skipped := skipped_pages(self._place.target.url, pages)):
            self._warnings["address"] = skipped
        if pages and pages.max is None:
            share = _SHARE_BEFORE_FOLLOWING if self._recipe.follow else _SHARE
            self._turn_by = self._deadline.share(share)
        while pages and (following := self._turn(pages, snapshot, page)):
            if not self._add(*following, page.items):
                if pages.cursor and not self._cut:
                    self._lose_the_rest(f"Page {self._count + 1} {_CURSOR_IGNORED}")
                elif self._count == 1 and pages.param and not self._cut:
                    self._warnings["pages"] = _PARAM_IGNORED
                break
            snapshot, page = following
        if len(self._sightings) < (least := self._recipe.expect.min_items or 0) and not self._cut:
            raise ScrapeError(
                ErrorCode.EMPTY,
                f"Only {len(self._sightings)} items were found, and `expect.min_items` is {least}.",
            )
        ending = usual_ending(self._usual_ending, self._ending, is_partial=self._reach != "whole")
        # An apology may be the site's usual ending or a fault. The next run will tell.
        horizon = self._count if self._ending == "apology" else 0
        coverage = Coverage(reach=self._reach, pages=self._count, horizon=horizon, cut=self._cut)
        return Scraped(
            sightings=self._sightings,
            rest=rest,
            coverage=coverage,
            warnings=tuple(filter(None, [*self._warnings.values(), coverage.why_unfinished])),
            snapshots=tuple(self._snapshots),
            site=SiteNotes(variant=page.variant, ending=ending).stored(),
        )

    def _read(
        self, place: PageAddress | None, how: Callable[[Document], Page]
    ) -> tuple[Snapshot, Page]:
        return read_page(self._source, place, self._recipe, self._deadline, how, self._turn_by)

    def _first_page(self, document: Document) -> Page:
        expect = self._recipe.expect
        if expect.contains and not _says(document, expect.contains):
            raise ScrapeError(
                ErrorCode.NO_MATCH, f"The page lacks {expect.contains!r}, from `expect.contains`."
            )
        page = self._any_page(document)
        if page.items or expect.min_items == 0:
            return page
        if expect.min_items is None and is_rightly_empty(document, self._recipe.items or ""):
            return page
        cure = "If none is fine, set `expect: {min_items: 0}`."
        raise ScrapeError(ErrorCode.EMPTY, f"{self._no_items(document)} {cure}")

    def _any_page(self, document: Document) -> Page:
        return extract(self._recipe, document, self._deadline, variant=self._variant)

    def _linked_page(self, document: Document) -> Page:
        """A page that the site itself pointed to is broken if it is empty; an API's may be."""
        page = self._any_page(document)
        if not (page.items or has_empty_list(document, self._recipe.items or "")):
            raise self._no_items(document)
        return page

    def _no_items(self, document: Document) -> ScrapeError:
        return no_match("items", document.root, parse_selector(self._recipe.items or ""))

    def _add(self, snapshot: Snapshot, page: Page, last: list[Item]) -> bool:
        """False for a page that repeats an earlier one, as sites do past their last.

        Also for one that would take the result over a limit.
        """
        items, content = page.items, encode(page.items)
        # A stamp in `rest` would make every repeat look new.
        has_rest = self._recipe.pages and self._recipe.has_rest_field
        mark = hash(encode([item | {REST: None} for item in items]) if has_rest else content)
        if items and mark in self._contents:
            return False
        self._contents.add(mark)
        self._visited.add(self._landing(snapshot))
        # "Load more" keeps the earlier items on the page.
        if self._recipe.pages and self._recipe.pages.click and last and items[: len(last)] == last:
            items = items[len(last) :]
            content = encode(items)
        if not self._has_room(len(items), len(content)):
            return False
        rows = len(page.items)
        self._sightings += [
            Sighting(item, self._count, row, rows, unknown=page.unreadable)
            for row, item in enumerate(items, rows - len(items))
        ]
        if self._count:
            snapshot.parsed.clear()  # only the first is looked at again, and a tree is large
        self._count += 1
        self._result_bytes += len(content)
        self._warnings = page.warnings | self._warnings
        self._snapshot_bytes += len(snapshot.body)
        self._snapshots.append(snapshot)
        if self._snapshot_bytes > _HELD_BYTES:
            self._snapshots.clear()
        return True

    def _has_room(self, items: int, size: int) -> bool:
        # Followed pages add their own fields to what the listing gives.
        share = 0.5 if self._recipe.follow and self._count else 1
        if len(self._sightings) + items > limits.ITEMS:
            self._cut_short("items")
        elif self._result_bytes + size > limits.RESULT_BYTES * share:
            self._cut_short("bytes")
        if self._cut and not self._count:
            raise limits.too_many_items() if self._cut == "items" else limits.too_much_text()
        return self._cut is None

    def _cut_short(self, cause: Cut) -> None:
        self._reach, self._cut = "window", cause

    def _turn(self, pages: Pages, snapshot: Snapshot, page: Page) -> tuple[Snapshot, Page] | None:
        """The next page, if there is one and it can be had."""
        try:
            return self._next_page(pages, snapshot, page)
        except ScrapeError as error:
            if error.code == ErrorCode.TIMEOUT and self._turn_by:
                self._cut_short("time")
                if "robots.txt" in str(error):  # then it is not the site's speed that is to blame
                    self._warnings["pages"] = f"Page {self._count + 1}: {error}"
                return None
            lost = f"Page {self._count + 1}: {error}"
            if error.code in (ErrorCode.TOO_LARGE, ErrorCode.LOGIN) or not (
                self._may_lose_pages or error.permanent
            ):
                raise error.reworded(lost) from None
            self._lose_the_rest(lost)
            return None

    def _lose_the_rest(self, cause: str) -> None:
        self._reach = "broken"
        self._warnings["pages"] = f"{cause} The result is partial."

    def _next_page(
        self, pages: Pages, snapshot: Snapshot, page: Page
    ) -> tuple[Snapshot, Page] | None:
        place = None if pages.click else self._next_place(pages, page.document)
        if pages.cursor and page.items and place in self._visited:
            self._lose_the_rest(f"The cursor on page {self._count} leads to a page already read.")
        if not (snapshot.offers_more if pages.click else place and place not in self._visited):
            return None
        if self._count >= (pages.max or limits.PAGES):
            self._reach, self._cut = "window", None if pages.max else "pages"
            return None
        if self._turn_by:
            self._turn_by.remaining()
        if place is None:
            return self._read(None, self._linked_page)
        self._place = place
        if pages.param and not pages.cursor:
            return self._numbered_page(pages, page)
        following = self._read(place, self._linked_page)
        # An expired session does this, so what was not reached cannot be called removed.
        if self._landing(following[0]) in self._visited:
            self._lose_the_rest(f"Page {self._count + 1} redirects to one already read.")
            return None
        self._visited.add(place)
        return following

    def _next_place(self, pages: Pages, document: Document) -> PageAddress | None:
        onward = Onward(self._recipe, pages)
        place = onward.after(self._place, document, is_first=self._count == 1)
        if onward.doubt and self._count == 1:
            self._warnings["pages"] = onward.doubt
        return place

    def _landing(self, snapshot: Snapshot) -> PageAddress:
        """Where the last request ended up."""
        target = Target.parse(snapshot.url)
        return self._place if target.url == self._place.target.url else PageAddress(target)

    def _numbered_page(self, pages: Pages, previous: Page) -> tuple[Snapshot, Page] | None:
        """Counting pages has no link to say where they end: an empty or missing page does."""
        try:
            snapshot, page = self._read(self._place, self._any_page)
        except ScrapeError as error:
            if error.code == ErrorCode.NOT_FOUND:
                return None
            if error.status != HTTPStatus.BAD_REQUEST:
                raise
            self._end_with("bad_request")
            return None
        if page.items:
            _refuse_wrong_step(pages, previous.items, page.items)
            return snapshot, page
        self._end_with(ending_of(page.document, previous.document, self._recipe.items or ""))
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


def _says(document: Document, text: str) -> bool:
    return " ".join(text.split()).casefold() in document.visible_text.casefold()


def _refuse_wrong_step(pages: Pages, before: list[Item], after: list[Item]) -> None:
    size = len(before)
    shift = before.index(after[0]) if after[0] in before else 0
    overlaps = 0 < 2 * shift < size and after[: size - shift] == before[shift:]
    if overlaps and not pages.step:
        problem = f"It mostly repeats the page before, so `{pages.param}` counts items, not pages."
    elif pages.step and size < pages.step and after != before:
        problem = f"The page before had {size} items, so a `step` of {pages.step} skips some."
    else:
        return
    raise ScrapeError(
        ErrorCode.BAD_REQUEST, f"{problem} Give `pages` a `step: {size}`.", permanent=True
    )
