"""Finding how a listing goes on, by fetching what may be its second page."""

import math
from collections.abc import Callable
from dataclasses import replace
from urllib.parse import urlsplit

from scrapline.domain import limits
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import BadInputError, ScrapeError
from scrapline.domain.items import Item, comparable
from scrapline.domain.spec.recipe import REST
from scrapline.domain.spec.spec import Spec
from scrapline.extract.endings import is_rightly_empty
from scrapline.extract.onward import Onward, PageAddress, number_of, skipped_pages
from scrapline.fetch.net.address import Target
from scrapline.learn.candidate import tried
from scrapline.learn.discover.columns import Keys
from scrapline.learn.discover.completion import completed
from scrapline.learn.discover.data_pages import ways_onward
from scrapline.learn.discover.groups import Group
from scrapline.learn.discover.listings import read_listing
from scrapline.learn.discover.pagination import Lead, button_for_more, leads, page_count, target_of
from scrapline.learn.discover.reading import Reading
from scrapline.learn.discover.rows import rows_of
from scrapline.page.documents.document import Document
from scrapline.page.documents.html import HtmlDocument
from scrapline.page.documents.json import JsonDocument, WorkbookDocument
from scrapline.page.documents.selectors import parse_selector
from scrapline.page.outline import Outline

_LEADS_TRIED = 3
_WINDOW, _MOST_PAGES = 20, 200
_UNCOUNTED_PAGES = 100
_SECONDS_A_PAGE = 1.0
_SHORTEST_PAGE = 2  # records; with fewer, JSON that says nothing of pages is not asked for more


class Paging:
    def __init__(
        self,
        fetch: Callable[[Target], Document],
        deadline: Deadline,
        *,
        address: str,  # as its user wrote it
        is_taught: bool,  # its fields were asked for, and so stay as they are
    ) -> None:
        self._fetch, self._deadline = fetch, deadline
        self._address, self._is_taught = address, is_taught

    def added_to(self, first: Reading) -> Reading:
        """With `pages` if there are more, and with a note of any that will not be read."""
        if "items" not in first.keys:
            return first
        document = first.page.document
        if group := first.rows.group if first.rows else None:
            first = self._of_a_page(first, group)
        elif isinstance(document, JsonDocument) and not isinstance(document, WorkbookDocument):
            first = self._of_data(first, document)
        note = skipped_pages(document.url)
        return replace(first, notes=(*first.notes, note)) if note else first

    def _of_a_page(self, first: Reading, group: Group) -> Reading:
        for lead in leads(group.outline, number_of(group.outline.page.url))[:_LEADS_TRIED]:
            if lead.ways and (paged := self._continued(first, group, lead)):
                return paged
        return replace(first, button=button_for_more(group.outline))

    def _continued(self, first: Reading, group: Group, lead: Lead) -> Reading | None:
        """With `pages`, if the lead's page has more of the same items."""
        if not isinstance(document := self._fetched(lead.url), HtmlDocument):
            return None
        second = Outline.of(document)
        first = self._learned_from_both(first, group, second)
        more = tried(first.keys, document, self._deadline)
        if not (more and _continues(first, more.items) and _is_one_subject(group.outline, second)):
            return None
        onward: list[str | None] = [
            one.url for one in leads(second, number_of(group.outline.page.url) + 1)
        ]
        for way in lead.ways:
            # On the second page it has to lead to the third, or nowhere if there is none.
            if "param" in way or target_of(second, way["next"]) in (onward or [None]):
                keys, note = _reach(way, page_count(group), has_more=bool(onward))
                return replace(first, keys=first.keys | keys, notes=(*first.notes, *note))
        return None

    def _learned_from_both(self, first: Reading, group: Group, second: Outline) -> Reading:
        """Only the second page may have an item on sale, or one that lacks a field."""
        if self._is_taught:
            return first
        nodes = second.page.root.select(parse_selector(first.keys["items"]))
        rows = tuple(filter(None, (second.element_at(node.identity) for node in nodes)))
        both = read_listing(rows_of(group, Group(second, rows)), self._deadline) if rows else None
        both = completed(both, self._deadline) if both else None
        if both is None or both.keys["fields"].keys() < first.keys["fields"].keys():
            return first
        return replace(both, score=first.score)

    def _of_data(self, first: Reading, document: Document) -> Reading:
        count = len(first.page.items)
        for way in ways_onward(document, count):
            is_a_guess = way.keys() == {"param"}
            if is_a_guess and count < _SHORTEST_PAGE:
                continue
            if (second := self._fetched(_next_address(first, way))) is None:
                continue
            more = tried(first.keys, second, self._deadline)
            # An empty second page shows that the site turns pages, and the list may grow into it.
            ends = more is None and is_rightly_empty(second, first.keys["items"])
            if not ((ends and "step" not in way) or (more and _continues(first, more.items))):
                continue
            if (start := self._start(first, way) if is_a_guess else {}) is not None:
                return replace(first, keys=start | first.keys | {"pages": way})
        return first

    def _start(self, first: Reading, way: Keys) -> Keys | None:
        """What to change if pages count from 0. None if any request gives other records."""
        url = first.page.document.url
        if f"{way['param']}=" in urlsplit(url).query:
            return {}
        for number in (1, 0):
            pair = f"{way['param']}={number}"
            document = self._fetched(_with_pair(url, pair))
            again = document and tried(first.keys, document, self._deadline)
            if again and not _continues(first, again.items):
                return {} if number else {"url": _with_pair(self._address, pair)}
        return None

    def _fetched(self, url: str | None) -> Document | None:
        try:
            return self._fetch(Target.parse(url)) if url else None
        except ScrapeError:
            return None


def _next_address(first: Reading, way: Keys) -> str | None:
    """Where a run would go, if that is on the same origin."""
    document = first.page.document
    here = Target.parse(document.url)
    try:
        recipe = Spec.from_keys({"url": document.url} | first.keys | {"pages": way}).recipe
        assert recipe.pages
        place = Onward(recipe, recipe.pages).after(PageAddress(here), document, is_first=True)
    except (ScrapeError, BadInputError):
        return None
    return place.target.url if place and place.target.origin == here.origin else None


def _with_pair(url: str, pair: str) -> str:
    address = url.partition("#")[0]
    return f"{address}{'&' if '?' in address else '?'}{pair}"


def _continues(first: Reading, more: list[Item]) -> bool:
    """New items, and no more of them than fit a page."""
    key = first.keys.get("key") or [name for name in more[0] if name != REST]
    known = {comparable([item.get(name) for name in key]) for item in first.page.items}
    new = sum(comparable([item.get(name) for name in key]) not in known for item in more)
    return new * 2 >= len(more) and len(more) <= 1.5 * len(known) + 2


def _is_one_subject(one: Outline, two: Outline) -> bool:
    headings = [
        {w for w in o.heading.text.casefold().split() if w.isalpha()}
        for o in (one, two)
        if o.heading
    ]
    return len(headings) < 2 or not all(headings) or bool(headings[0] & headings[1])


def _reach(way: Keys, count: int | None, *, has_more: bool) -> tuple[Keys, list[str]]:
    """`pages`, and the time to read them in, with room for the listing to grow."""
    if count and count > _MOST_PAGES:
        note = (
            f"The listing has about {count:,} pages, of which the first {_WINDOW} are read. "
            "To read more, raise or remove `pages.max`, and raise `timeout`."
        )
        return {"pages": way | {"max": _WINDOW}}, [note]
    # A pager may show only the next few numbers.
    is_counted = count is not None and (count > 10 or not has_more)
    most = math.ceil(1.5 * count) if count and is_counted else _UNCOUNTED_PAGES if has_more else 0
    seconds = min(math.ceil(most * _SECONDS_A_PAGE / 10) * 10, limits.TIMEOUT_SECONDS)
    return {"pages": way} | ({"timeout": f"{seconds}s"} if seconds > 60 else {}), []
