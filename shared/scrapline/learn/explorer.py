"""Looking at an address that has no selectors yet: its page, and at most a few beyond it."""

from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.hints import Hints
from scrapline.domain.snapshots import Snapshot
from scrapline.domain.spec.recipe import Recipe
from scrapline.domain.spec.spec import Spec
from scrapline.extract.looks import OpenBrowser, needs_its_scripts, unchecked
from scrapline.extract.scripted import scripts_matter
from scrapline.fetch.documents import parsed
from scrapline.fetch.http import HttpSource
from scrapline.fetch.net.address import Target
from scrapline.fetch.settling import Settling
from scrapline.fetch.source import PageRequest, Progress, Source
from scrapline.fetch.visit import Visit
from scrapline.learn.candidate import tried
from scrapline.learn.discover.discovery import Discovery, discover
from scrapline.learn.discover.reading import Reading
from scrapline.learn.discover.shells import awaits_scripts
from scrapline.learn.discover.sitemaps import doubt_about, is_an_index, likeliest_sitemaps
from scrapline.learn.paging import Paging
from scrapline.learn.teach import teach
from scrapline.page.documents.document import Document
from scrapline.page.documents.formats import read_document

_NESTED_INDEXES = 2
_ONLY_AN_INDEX = "This is an index of sitemaps. To watch what one of them lists, try its address."


class Explorer:
    def __init__(self, visit: Visit, hints: Hints, open_browser: OpenBrowser) -> None:
        self._visit, self._hints, self._open_browser = visit, hints, open_browser
        self._deadline, self._now = visit.deadline, datetime.now(UTC)
        self._settling = Settling(is_learning=True)
        self.in_browser = False  # whether what was found is from there

    def explore(self, *, headed: bool) -> Discovery:
        if headed or self._visit.recipe.in_browser:
            return self._in_the_browser(None)
        http = HttpSource(self._visit)
        served = self._fetch(http, self._visit.outbound.home)
        if is_an_index(served):
            return self._in_a_sitemap(served, http, _NESTED_INDEXES)
        try:
            found = self._read(served)
        except ScrapeError:
            if not served.has_scripts:
                raise
            return self._in_the_browser(served)
        if awaits_scripts(served, found):
            found = self._filled_in(served, found)
        elif served.has_scripts and self._visit.recipe.in_browser is not False:
            found = self._checked(served, found)
        return found if self.in_browser else self._with_pages(found, http)

    def _filled_in(self, served: Document, found: Discovery) -> Discovery:
        """For a page that shows little as it is served."""
        try:
            rendered = self._in_the_browser(served)
        except ScrapeError as error:
            if error.code in (ErrorCode.BLOCKED, ErrorCode.DENIED):
                raise
            doubt = f"Its scripts may fill in more than was read, and it was not rendered. {error}"
            self.in_browser = False
            return replace(found, doubts=(*found.doubts, doubt))
        keys = rendered.best.keys
        self.in_browser = "browser" in keys or not tried(keys, served, self._deadline)
        return rendered if self.in_browser else found

    def _checked(self, served: Document, found: Discovery) -> Discovery:
        """For a page that reads well, though its scripts may put other values in their place."""
        recipe = self._recipe_of(found.best)
        try:
            if needs_its_scripts(
                recipe, self._visit, self._open_browser, self._settling, self._now
            ):
                return self._in_the_browser(served)
        except ScrapeError as error:
            notes = (*found.best.notes, unchecked(error))
            found = replace(found, best=replace(found.best, notes=notes))
        self.in_browser = False
        return found

    def _in_the_browser(self, served: Document | None) -> Discovery:
        self.in_browser = True
        with self._open_browser(self._visit, settling=self._settling) as browser:
            rendered = self._snapshot(browser, self._visit.outbound.home)
            found = self._with_pages(self._read(parsed(rendered, self._deadline)), browser)
        # `auto` starts the browser when HTTP gives nothing. If it gives something else, say so.
        best, as_served = found.best, browser.as_served
        if served is None or (plain := tried(best.keys, served, self._deadline)) is None:
            return found
        if plain.items != best.page.items and (
            as_served is None
            or served.has_nested_pages
            or scripts_matter(self._recipe_of(best), as_served, rendered, self._deadline, self._now)
        ):
            return replace(found, best=replace(best, keys={"browser": True} | best.keys))
        return found

    def _in_a_sitemap(self, index: Document, http: Source, depth: int) -> Discovery:
        """Each reading has the `url` of the sitemap that it is of."""
        try:
            address, *others = likeliest_sitemaps(index)
            child = self._fetch(http, Target.parse(address))
            is_nested = depth > 1 and is_an_index(child)
            found = self._in_a_sitemap(child, http, depth - 1) if is_nested else self._read(child)
        except (ScrapeError, ValueError):  # it has none on its own origin, or that one is broken
            found = self._read(index)
            return replace(found, doubts=(*found.doubts, _ONLY_AN_INDEX))
        best, *rivals = (
            replace(one, keys={"url": address} | one.keys)
            for one in (found.best, *found.alternatives)
        )
        note = f"The address is an index of sitemaps, so {address} was read in its place."
        doubts = [*found.doubts, *([doubt_about(others)] if others else [])]
        doubts += [_ONLY_AN_INDEX] if is_an_index(child) and not is_nested else []
        best = replace(best, notes=(note, *best.notes))
        return replace(found, best=best, alternatives=tuple(rivals), doubts=tuple(doubts))

    def _snapshot(self, source: Source, target: Target) -> Snapshot:
        progress = partial(progress_of_any_page, deadline=self._deadline)
        return source.fetch(PageRequest(target=target, progress=progress))

    def _fetch(self, source: Source, target: Target) -> Document:
        return parsed(self._snapshot(source, target), self._deadline)

    def _read(self, document: Document) -> Discovery:
        if self._hints.wanted:
            return teach(
                document,
                self._hints.wanted,
                self._deadline,
                self._hints.kind,
                clicked=self._hints.clicked,
                items=self._visit.recipe.items,
            )
        return discover(document, self._deadline, self._hints.kind)

    def _recipe_of(self, reading: Reading) -> Recipe:
        return Spec.from_keys({"url": self._visit.recipe.url} | reading.keys).recipe

    def _with_pages(self, found: Discovery, source: Source) -> Discovery:
        paging = Paging(
            partial(self._fetch, source),
            self._deadline,
            address=self._visit.recipe.url,
            is_taught=bool(self._hints.wanted),
        )
        return replace(found, best=paging.added_to(found.best))


def progress_of_any_page(snapshot: Snapshot, deadline: Deadline) -> Progress:
    """With no selectors to go by, a page is done when its words stop changing."""
    document = read_document(snapshot, deadline)
    state = [{"text": document.visible_text}]
    return Progress("placeholder" if awaits_scripts(document) else "ready", state)
