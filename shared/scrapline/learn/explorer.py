"""Looking at an address that has no selectors yet: its page, and at most a few beyond it."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial

from scrapline.domain import limits
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.hints import Hints
from scrapline.domain.items import comparable
from scrapline.domain.snapshots import Snapshot
from scrapline.fetch.http import HttpSource
from scrapline.fetch.net.address import Target
from scrapline.fetch.source import PageRequest, Progress, Source
from scrapline.fetch.visit import Visit
from scrapline.learn.candidate import tried
from scrapline.learn.discover.columns import Keys
from scrapline.learn.discover.discovery import Discovery, discover
from scrapline.learn.discover.groups import Group
from scrapline.learn.discover.listings import read_listing
from scrapline.learn.discover.pagination import (
    Lead,
    button_for_more,
    leads,
    number_of,
    page_count,
    target_of,
)
from scrapline.learn.discover.reading import Reading
from scrapline.learn.discover.rows import rows_of
from scrapline.learn.discover.shells import awaits_scripts
from scrapline.learn.teach import teach
from scrapline.page.documents.document import Document
from scrapline.page.documents.formats import read_document
from scrapline.page.documents.html import HtmlDocument
from scrapline.page.documents.selectors import parse_selector
from scrapline.page.outline import Outline

_LEADS_TRIED = 3
_USUAL_PAGES, _MOST_PAGES = 20, 200
_UNCOUNTED_PAGES = 100
_SECONDS_A_PAGE = 1.0


class Explorer:
    def __init__(
        self,
        visit: Visit,
        hints: Hints,
        open_browser: Callable[[Visit], AbstractContextManager[Source]],
    ) -> None:
        self._visit, self._hints, self._open_browser = visit, hints, open_browser
        self._deadline = visit.deadline
        self.in_browser = False  # whether what was found is from there

    def explore(self, *, headed: bool) -> Discovery:
        if headed:
            return self._in_the_browser(None)
        http = HttpSource(self._visit)
        served = self._fetch(http, self._visit.outbound.home)
        try:
            found = self._read(served)
        except ScrapeError:
            if not served.has_scripts:
                raise
            return self._in_the_browser(served)
        if not awaits_scripts(served, found):
            return self._with_pages(found, http)
        try:
            rendered = self._in_the_browser(served)
        except ScrapeError as error:
            if error.code in (ErrorCode.BLOCKED, ErrorCode.DENIED):
                raise
            doubt = f"Its scripts may fill in more than was read, and it was not rendered. {error}"
            rendered, found = None, replace(found, doubts=(*found.doubts, doubt))
        if rendered and rendered.best.page.items != found.best.page.items:
            return rendered
        self.in_browser = False
        return self._with_pages(found, http)

    def _in_the_browser(self, served: Document | None) -> Discovery:
        self.in_browser = True
        with self._open_browser(self._visit) as browser:
            found = self._read(self._fetch(browser, self._visit.outbound.home))
            found = self._with_pages(found, browser)
        # `auto` starts the browser when HTTP gives nothing, but not when it gives something else.
        best = found.best
        plain = tried(best.keys, served, self._deadline) if served else None
        if plain and plain.items != best.page.items:
            return replace(found, best=replace(best, keys={"browser": True} | best.keys))
        return found

    def _fetch(self, source: Source, target: Target) -> Document:
        progress = partial(progress_of_any_page, deadline=self._deadline)
        snapshot = source.fetch(PageRequest(target=target, progress=progress))
        return read_document(snapshot, self._deadline)

    def _read(self, document: Document) -> Discovery:
        if self._hints.wanted:
            return teach(document, self._hints.wanted, self._deadline, self._hints.kind)
        return discover(document, self._deadline, self._hints.kind)

    def _with_pages(self, found: Discovery, source: Source) -> Discovery:
        first = found.best
        if not (group := first.rows.group if first.rows else None):
            return found
        for lead in leads(group.outline, number_of(group.outline.page.url))[:_LEADS_TRIED]:
            if lead.ways and (paged := self._continued(first, group, lead, source)):
                return replace(found, best=paged)
        if button := button_for_more(group.outline):
            note = f"The page can load more. To read that too, add `pages: {{click: '{button}'}}`."
            return replace(found, best=replace(first, notes=(*first.notes, note)))
        return found

    def _continued(
        self, first: Reading, group: Group, lead: Lead, source: Source
    ) -> Reading | None:
        """With `pages`, if the lead's page has more of the same items."""
        try:
            document = self._fetch(source, Target.parse(lead.url))
        except ScrapeError:
            return None
        if not isinstance(document, HtmlDocument):
            return None
        second = Outline.of(document)
        first = self._learned_from_both(first, group, second)
        more = tried(first.keys, document, self._deadline)
        if more is None or not _continues(first, more.items, group.outline, second):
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
        if self._hints.wanted:
            return first
        nodes = second.page.root.select(parse_selector(first.keys["items"]))
        rows = tuple(filter(None, (second.element_at(node.identity) for node in nodes)))
        both = read_listing(rows_of(group, Group(second, rows)), self._deadline) if rows else None
        if both is None or both.keys["fields"].keys() < first.keys["fields"].keys():
            return first
        return replace(both, score=first.score)


def progress_of_any_page(snapshot: Snapshot, deadline: Deadline) -> Progress:
    """With no selectors to go by, a page is done when its words stop changing."""
    document = read_document(snapshot, deadline)
    state = [{"text": document.visible_text}]
    return Progress("placeholder" if awaits_scripts(document) else "ready", state)


def _continues(first: Reading, more: list[Keys], one: Outline, two: Outline) -> bool:
    """New items, no more of them than fit a page, and under the same heading."""
    key = first.keys.get("key") or list(more[0])
    known = {comparable([item.get(name) for name in key]) for item in first.page.items}
    new = sum(comparable([item.get(name) for name in key]) not in known for item in more)
    headings = [
        {w for w in o.heading.text.casefold().split() if w.isalpha()}
        for o in (one, two)
        if o.heading
    ]
    is_same_subject = len(headings) < 2 or not all(headings) or bool(headings[0] & headings[1])
    return new * 2 >= len(more) and len(more) <= 1.5 * len(known) + 2 and is_same_subject


def _reach(way: Keys, count: int | None, *, has_more: bool) -> tuple[Keys, list[str]]:
    """`pages` with room for the listing to grow, and the time to read it in."""
    # A pager may show only the next few numbers.
    is_counted = count is not None and (count > 10 or not has_more)
    most = math.ceil(1.5 * count) if count and is_counted else _UNCOUNTED_PAGES if has_more else 0
    if count and count > _MOST_PAGES:
        note = (
            f"The listing has about {count:,} pages, of which the first {_USUAL_PAGES} are read. "
            "To read more, raise `pages.max` and `timeout`."
        )
        return {"pages": way}, [note]
    if most <= _USUAL_PAGES:
        return {"pages": way}, []
    seconds = min(math.ceil(most * _SECONDS_A_PAGE / 10) * 10, limits.TIMEOUT_SECONDS)
    return {"pages": way | {"max": most}} | ({"timeout": f"{seconds}s"} if seconds > 60 else {}), []
