"""One scrape, from a job to its result. It never raises: a failure is a result too."""

import logging
import traceback
from collections.abc import Callable
from dataclasses import replace

from scrapline.domain.changes.comparison import Comparison
from scrapline.domain.errors import ErrorCode, ScrapeError, ScraplineError
from scrapline.domain.hashing import fingerprint
from scrapline.domain.items import clean
from scrapline.domain.limits import MB
from scrapline.domain.scheduling.run import Result
from scrapline.domain.spec.placeholders import Resolver, map_text
from scrapline.domain.spec.spec import Spec
from scrapline.scraping.crawl.pages import Listing
from scrapline.scraping.documents.page import Page
from scrapline.scraping.extraction.fields import Reading, extract
from scrapline.scraping.extraction.unrendered import MENDED_BY_SCRIPTS, looks_unrendered
from scrapline.scraping.job import Job
from scrapline.scraping.sources.http import HttpSource, NotModified
from scrapline.scraping.sources.visit import Visit

_EVIDENCE_CHARACTERS = 5 * MB
_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}

_log = logging.getLogger(__name__)


def scrape(job: Job) -> Result:
    attempt = _Scrape(job)
    result = attempt.result(_Scrape.read)
    return replace(result, crawl_delay=attempt.crawl_delay)


def discover(job: Job) -> tuple[Spec, Result]:
    """Look at a page that has no selectors yet, and choose some."""
    attempt = _Scrape(job)
    result = attempt.result(_Scrape.explore)
    return attempt.spec, result


class _Scrape:
    def __init__(self, job: Job) -> None:
        self.spec, self._job = job.spec, job
        self._resolver = Resolver(job.secrets, job.fire_at.astimezone(job.spec.schedule.zone))
        self._visit: Visit | None = None
        self._fetched_with = "browser" if job.spec.browser else "http"

    @property
    def crawl_delay(self) -> float:
        return self._visit.crawl_delay if self._visit else 0

    def result(self, how: Callable[["_Scrape", Visit], Result]) -> Result:
        try:
            self._visit = Visit(self._job, self._resolver)
            return self._finished(how(self, self._visit))
        except ScrapeError as error:
            return self._failed(error)
        except ScraplineError as error:
            return self._failed(ScrapeError(ErrorCode.UNAVAILABLE, str(error)))
        except Exception as error:  # a page must never leave a lease stuck
            _log.error(
                "%s", self._resolver.mask(traceback.format_exc()), extra={"event": "run.bug"}
            )
            return self._failed(
                ScrapeError(
                    ErrorCode.INTERNAL, f"Scrapline has a bug: {error!r}. Please report it."
                )
            )

    def read(self, visit: Visit) -> Result:
        job, auto = self._job, self.spec.browser is None
        if self.spec.browser or (auto and (job.browser_worked or job.headed)):
            return self._read_in_browser(visit)
        try:
            result = self._read_by_http(visit)
        except ScrapeError as error:
            if not (auto and _scripts_might_mend(error, visit)):
                raise
            try:
                return self._read_in_browser(visit)
            except ScrapeError as second:
                if second.code == ErrorCode.NO_BROWSER:
                    raise second.reworded(f"{second} The page may need one: {error}") from None
                raise
        if (
            auto
            and result.pages == 1
            and visit.page
            and looks_unrendered(self.spec, Reading(visit.page, result.items))
        ):
            return self._read_in_browser(visit)
        return result

    def explore(self, visit: Visit) -> Result:
        from scrapline.scraping.learning.discovery import propose

        def look(page: Page) -> Reading:
            self.spec = Spec.from_keys({**self._job.spec.keys, **propose(page)})
            # Only this page: a look at a site should not walk all of it.
            one_page = Spec.from_keys({k: v for k, v in self.spec.keys.items() if k != "pages"})
            return extract(one_page, page, visit.deadline)

        reading = None
        try:
            reading = None if self._job.headed else HttpSource(visit).read(visit.home, look)
        except ScrapeError as error:
            if not _scripts_might_mend(error, visit):
                raise
        if reading is None or looks_unrendered(
            self._job.spec if self.spec.text else self.spec, reading
        ):
            from scrapline.scraping.sources.browser import open_browser

            self._fetched_with = "browser"
            with open_browser(visit) as browser:
                reading = browser.read(visit.home, look)
        return Result(
            reading.items, None, self._fetched_with, 1, warnings=tuple(reading.warnings.values())
        )

    def _read_in_browser(self, visit: Visit) -> Result:
        from scrapline.scraping.sources.browser import open_browser

        self._fetched_with = "browser"
        with open_browser(visit) as browser:
            return Listing(visit, browser).read()

    def _read_by_http(self, visit: Visit) -> Result:
        spec, known = self.spec, self._job.validator or {}
        # A validator vouches for one page, at one address, as read by one spec.
        conditional = spec.method == "GET" and not spec.pages and "${fire" not in spec.json
        mark = fingerprint(spec.json)
        conditions = {}
        if conditional and known.get("spec") == mark:
            conditions = {ask: known[name] for name, ask in _CONDITIONS.items() if name in known}
        try:
            result = Listing(visit, HttpSource(visit, conditions)).read()
        except NotModified:
            return Result(fetched_with="http", pages=1, not_modified=True)
        headers = visit.page.headers if visit.page and conditional else {}
        validator = {name: headers[name] for name in _CONDITIONS if _is_plain(headers.get(name))}
        usable = validator and not self._resolver.reveals_secret(str(validator))
        return replace(result, validator=validator | {"spec": mark}) if usable else result

    def _finished(self, result: Result) -> Result:
        items, mask = clean(result.items), self._resolver.mask_message
        if self._resolver.spellings:
            items = map_text(items, self._resolver.mask)
        doubts = [Comparison(self.spec).duplicate_warning(items)]
        if "alerts" in self.spec.keys:
            from scrapline.domain.alerts.rules import parse_rule

            doubts += [parse_rule(text).warning(items) for text in self.spec.alerts]
        warnings = filter(None, [*result.warnings, *doubts])
        return replace(result, items=items, warnings=tuple(clean(mask(text)) for text in warnings))

    def _failed(self, error: ScrapeError) -> Result:
        visit, mask, evidence = self._visit, self._resolver.mask, {}
        if visit and visit.page and visit.page.text:
            # Named .txt so that nothing will ever render it.
            evidence["page.txt"] = mask(visit.page.text)[:_EVIDENCE_CHARACTERS].encode(
                errors="replace"
            )
        if visit and visit.screenshot:
            evidence["screenshot.png"] = visit.screenshot
        masked = error.reworded(clean(self._resolver.mask_message(str(error))))
        return Result(error=masked, fetched_with=self._fetched_with, evidence=evidence)


def _scripts_might_mend(error: ScrapeError, visit: Visit) -> bool:
    return error.code in MENDED_BY_SCRIPTS and visit.page is not None and visit.page.has_scripts


def _is_plain(value: str | None) -> bool:
    return bool(value and len(value) < 200 and value.isascii() and value.isprintable())
