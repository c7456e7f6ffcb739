"""One scrape, from a job to what it found. It never raises: a failure is a result too."""

import logging
import traceback
from collections.abc import Callable
from dataclasses import replace

from scrapline.domain.alerts.rules import parse_rule
from scrapline.domain.changes.baseline import READER
from scrapline.domain.changes.comparison import Comparison
from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.errors import ErrorCode, ScrapeError, ScraplineError
from scrapline.domain.hashing import fingerprint
from scrapline.domain.items import Item, clean
from scrapline.domain.snapshots import Snapshot
from scrapline.domain.spec.placeholders import map_text
from scrapline.domain.spec.resolver import Resolver
from scrapline.domain.spec.spec import Spec
from scrapline.scraping.crawl.pages import Crawl
from scrapline.scraping.crawl.reader import read_page
from scrapline.scraping.documents.document import Document
from scrapline.scraping.documents.reading import read_document
from scrapline.scraping.extraction.page import Page, extract
from scrapline.scraping.extraction.unrendered import MENDED_BY_SCRIPTS, looks_unrendered
from scrapline.scraping.job import Job
from scrapline.scraping.masking import masked
from scrapline.scraping.sources.http import HttpSource, NotModified, validator_of
from scrapline.scraping.sources.source import Source
from scrapline.scraping.sources.visit import Visit

_log = logging.getLogger(__name__)


def scrape(job: Job) -> Scraped:
    return _Scrape(job).result(_Scrape.read)


def discover(job: Job) -> tuple[Spec, Scraped]:
    """Look at a page that has no selectors yet, and choose some."""
    attempt = _Scrape(job)
    scraped = attempt.result(_Scrape.explore)
    return attempt.spec, scraped


class _Scrape:
    def __init__(self, job: Job) -> None:
        self.spec, self._job = job.spec, job
        self._resolver = Resolver(job.secrets, job.fire_at.astimezone(job.spec.schedule.zone))
        self._visit: Visit | None = None
        self._in_browser = False

    def result(self, how: Callable[["_Scrape", Visit], Scraped]) -> Scraped:
        try:
            self._in_browser = bool(self.spec.recipe.in_browser)
            self._visit = Visit(self.spec.recipe, self._resolver, self._job.deadline)
            scraped = self._finished(how(self, self._visit))
        except ScrapeError as error:
            scraped = self._failed(error)
        except ScraplineError as error:
            scraped = self._failed(ScrapeError(ErrorCode.UNAVAILABLE, str(error)))
        except Exception as error:  # a page must never leave a lease stuck
            trace = self._resolver.mask_message(traceback.format_exc())
            _log.error("%s", trace, extra={"event": "run.bug"})
            bug = f"Scrapline has a bug: {error!r}. Please report it."
            scraped = self._failed(ScrapeError(ErrorCode.INTERNAL, bug))
        return replace(
            scraped,
            fetched_with="browser" if self._in_browser else "http",
            crawl_delay=self._visit.robots.rest if self._visit else 0,
            snapshots=tuple(masked(snapshot, self._resolver) for snapshot in scraped.snapshots),
        )

    def read(self, visit: Visit) -> Scraped:
        job, auto = self._job, visit.recipe.in_browser is None
        remembered = job.baseline is not None and job.baseline.needs_browser
        if visit.recipe.in_browser or (auto and (remembered or job.headed)):
            return self._read_in_browser(visit)
        crawl = self._crawl(visit, HttpSource(visit, self._usable_validator()))
        try:
            scraped = crawl.read(visit.outgoing.home)
        except NotModified:
            return Scraped(not_modified=True)
        except ScrapeError as error:
            if not (auto and _scripts_might_mend(error, visit)):
                raise
            return self._read_in_browser(visit, because=error)
        only_page = crawl.first_page if scraped.coverage.pages == 1 else None
        if auto and only_page and looks_unrendered(visit.recipe, only_page):
            return self._read_in_browser(visit)
        return replace(scraped, validator=self._new_validator(visit))

    def explore(self, visit: Visit) -> Scraped:
        from scrapline.scraping.learning.discovery import propose

        def look(document: Document) -> Page:
            self.spec = Spec.from_keys({**self._job.spec.keys, **propose(document)})
            return extract(self.spec.recipe, document, visit.deadline)

        # Only this page: a look at a site should not walk all of it.
        home, page = visit.outgoing.home, None
        try:
            if not self._job.headed:
                _, page = read_page(HttpSource(visit), home, visit.recipe, look)
        except ScrapeError as error:
            if not _scripts_might_mend(error, visit):
                raise
        found = visit.recipe if self.spec.recipe.text_watch else self.spec.recipe
        if page is None or looks_unrendered(found, page):
            from scrapline.scraping.sources.browser import open_browser

            self._in_browser = True
            with open_browser(visit, headed=self._job.headed) as browser:
                _, page = read_page(browser, home, visit.recipe, look)
        return Scraped(items=page.items, warnings=tuple(page.warnings.values()))

    def _crawl(self, visit: Visit, source: Source) -> Crawl:
        job = self._job
        ending = job.baseline.coverage.ending if job.baseline and not job.accept else None
        return Crawl(
            visit.recipe, source, job.deadline, usual_ending=ending, may_lose_pages=job.last_attempt
        )

    def _read_in_browser(self, visit: Visit, because: ScrapeError | None = None) -> Scraped:
        from scrapline.scraping.sources.browser import open_browser

        self._in_browser = True
        try:
            with open_browser(visit, headed=self._job.headed) as browser:
                crawl = self._crawl(visit, browser)
                scraped = crawl.read(visit.outgoing.home)
        except ScrapeError as error:
            if because and error.code == ErrorCode.NO_BROWSER:
                raise error.reworded(f"{error} The page may need one: {because}") from None
            raise
        needless = _reads_the_same(browser.as_served, crawl.first_page, visit)
        return replace(scraped, needs_browser=not needless)

    def _usable_validator(self) -> dict[str, str] | None:
        known = self._job.baseline
        if not (known and known.validator and known.reader == READER):
            return None
        lacks_snapshots = self.spec.keep.pages and not known.has_snapshots
        same_spec = known.validator.get("spec") == fingerprint(self.spec.json)
        return known.validator if same_spec and not lacks_snapshots else None

    def _new_validator(self, visit: Visit) -> dict[str, str] | None:
        """A validator vouches for one page, at one address, as read by one spec."""
        recipe = visit.recipe
        if recipe.http_method != "GET" or recipe.pages or "${fire" in self.spec.json:
            return None
        validator = validator_of(visit.last_page) if visit.last_page else None
        if validator is None or self._resolver.reveals_secret(str(validator)):
            return None
        return validator | {"spec": fingerprint(self.spec.json)}

    def _finished(self, scraped: Scraped) -> Scraped:
        recipe, found = self.spec.recipe, clean(scraped.items)
        items = self._resolver.mask_value(found) if self._resolver.spellings else found
        doubts = [Comparison(recipe).duplicate_warning(items)]
        doubts += [parse_rule(text).warning(items) for text in recipe.alerts]
        warnings = filter(None, [*scraped.warnings, *doubts])
        return replace(
            scraped,
            items=items,
            as_read_before=self._as_read_before(found),
            warnings=tuple(clean(self._resolver.mask_message(text)) for text in warnings),
        )

    def _as_read_before(self, unmasked: list[Item]) -> list[Item] | None:
        """The items as the release that took the baseline would have given them."""
        if self._job.baseline is None or self._job.baseline.reader == READER:
            return None
        # Reader 1 masked a short number even inside a price.
        return list(map_text(unmasked, self._resolver.mask_everywhere))

    def _failed(self, error: ScrapeError) -> Scraped:
        seen = (self._visit.last_page, self._visit.screenshot) if self._visit else ()
        return Scraped(
            error=error.reworded(clean(self._resolver.mask_message(str(error)))),
            snapshots=tuple(snapshot for snapshot in seen if snapshot and snapshot.body),
        )


def _scripts_might_mend(error: ScrapeError, visit: Visit) -> bool:
    if error.code not in MENDED_BY_SCRIPTS or visit.last_page is None:
        return False
    return read_document(visit.last_page).has_scripts


def _reads_the_same(as_served: Snapshot | None, rendered: Page | None, visit: Visit) -> bool:
    """Whether a page gives the same items without its scripts, so that HTTP would have done."""
    if as_served is None or rendered is None:
        return False
    try:
        plain = extract(visit.recipe, read_document(as_served), visit.deadline)
    except ScrapeError:
        return False
    return plain.items == rendered.items and not looks_unrendered(visit.recipe, plain)
