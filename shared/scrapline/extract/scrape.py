"""One scrape, from a job to what it found. It never raises: a failure is a result too."""

import logging
import traceback
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from scrapline.domain.alerts.assessment import filtered
from scrapline.domain.alerts.faults import warning_of
from scrapline.domain.alerts.rules import filter_of, rules_of
from scrapline.domain.changes.comparison import Comparison
from scrapline.domain.changes.scraped import Glance, Scraped
from scrapline.domain.errors import ErrorCode, ScrapeError, ScraplineError
from scrapline.domain.hashes import fingerprint
from scrapline.domain.items import Item, clean
from scrapline.domain.snapshots import Snapshot
from scrapline.domain.spec.recipe import REST
from scrapline.domain.spec.resolver import Resolver
from scrapline.extract.job import Job
from scrapline.extract.looks import (
    AFTER_A_FAILED_LOOK,
    Look,
    needs_its_scripts,
    next_look,
    unchecked,
)
from scrapline.extract.page import Page, extract
from scrapline.extract.page_source import scripts_might_mend
from scrapline.extract.pages import Crawl
from scrapline.extract.replay import glance_at
from scrapline.extract.site_notes import SiteNotes, reader_fingerprint
from scrapline.extract.unrendered import hides_part_in_frames, looks_unrendered
from scrapline.fetch.documents import parsed
from scrapline.fetch.http import HttpSource
from scrapline.fetch.masks import masked
from scrapline.fetch.settling import Settling
from scrapline.fetch.source import Source
from scrapline.fetch.validators import NotModified, Validator
from scrapline.fetch.visit import Visit

if TYPE_CHECKING:
    from scrapline.fetch.browser import BrowserSource

_GRACE_SECONDS = 2  # past the timeout, to look into a PDF for secrets

_log = logging.getLogger(__name__)


def scrape(job: Job) -> Scraped:
    attempt = Scrape(job)
    return attempt.result(attempt.read)


class Scrape:
    def __init__(self, job: Job) -> None:
        self.spec, self._job = job.spec, job
        self._resolver = Resolver(job.secrets, job.fire_at.astimezone(job.spec.schedule.zone))
        self._resolver.hide_all(job.spec.credentials)
        self._visit: Visit | None = None
        self._notes = SiteNotes.of(job.site)
        self._is_checked = job.is_as_before and self._notes.is_checked
        self.in_browser = False

    def result(self, how: Callable[[Visit], Scraped]) -> Scraped:
        try:
            self.in_browser = bool(self.spec.recipe.in_browser)
            self._visit = Visit(self.spec.recipe, self._resolver, self._job.deadline)
            scraped = self._finished(how(self._visit))
        except ScrapeError as error:
            scraped = self._failed(error)
        except ScraplineError as error:
            scraped = self._failed(ScrapeError(ErrorCode.UNAVAILABLE, str(error)))
        except Exception as error:  # a page must never leave a lease stuck
            trace = self._resolver.mask_message(traceback.format_exc())
            _log.error("%s", trace, extra={"event": "run.bug"})
            bug = f"Scrapline has a bug: {error!r}. Please report it."
            scraped = self._failed(ScrapeError(ErrorCode.INTERNAL, bug))
        time_to_look = self._job.deadline.with_grace(_GRACE_SECONDS)
        followed = [page for one in scraped.sightings for page in one.details if page]
        pages = {id(page): page for page in (*scraped.snapshots, *followed)}
        safe = {key: masked(page, self._resolver, time_to_look) for key, page in pages.items()}
        kept = [safe[id(page)] for page in scraped.snapshots]
        if followed:
            sightings = [
                replace(one, details=tuple(page and safe[id(page)] for page in one.details))
                for one in scraped.sightings
            ]
            scraped = replace(scraped, sightings=sightings)
        return replace(
            scraped,
            fetched_with="browser" if self.in_browser else "http",
            crawl_delay=self._visit.robots.rest if self._visit else 0,
            # Items know their pages by position, so a good run keeps all of them or none.
            snapshots=tuple(filter(None, kept)) if scraped.error or all(kept) else (),
        )

    def read(self, visit: Visit) -> Scraped:
        if visit.recipe.login is None:
            return self._read_and_follow(visit)
        from scrapline.extract.login import LoggedIn

        return LoggedIn(self._job, visit, self.browser).read(lambda: self._read_and_follow(visit))

    def _read_and_follow(self, visit: Visit) -> Scraped:
        listing = self._read_listing(visit)
        if not visit.recipe.follow:
            return listing
        from scrapline.extract.details import Details
        from scrapline.extract.follow import Follower

        with Details(visit, self.browser, self._reader()) as details:
            follower = Follower(self.spec, details, self._job.fire_at, self._as_stored)
            return follower.join(listing, self._job.remembered)

    def _read_listing(self, visit: Visit) -> Scraped:
        job, auto = self._job, visit.recipe.in_browser is None
        remembered = self._notes.scripts_matter or (job.is_as_before and self._notes.needs_browser)
        if visit.recipe.in_browser or (auto and (remembered or job.headed)):
            return self._read_in_browser(visit)
        reader, is_look_due = self._reader(), job.look_at and job.may_look
        may_skip = job.may_skip and job.is_as_before and not (job.accept or is_look_due)
        known = self._notes.validator if may_skip else None
        crawl = self._crawl(visit, HttpSource(visit, Validator(reader, known) if known else None))
        try:
            snapshot, first = crawl.open(visit.outbound.home)
            is_shell = auto and looks_unrendered(visit.recipe, first)
            has_frames = auto and hides_part_in_frames(visit.recipe, first)
            has_scripts = auto and first.document.has_scripts and not (is_shell or has_frames)
            look = self._look(visit, first) if has_scripts else Look(is_checked=not is_shell)
            if look.rendered:
                return look.rendered
            scraped = crawl.read_on(snapshot, first)
        except NotModified:
            return Scraped(not_modified=True)
        except ScrapeError as error:
            if not (auto and scripts_might_mend(error, visit)):
                raise
            if job.is_redesigned and visit.last_page and job.is_redesigned(error, visit.last_page):
                raise
            return self._read_in_browser(visit, because=error)
        if is_shell and scraped.coverage.pages == 1:
            return self._read_in_browser(visit)
        if has_frames:
            return self._read_frames(visit, scraped)
        scraped = replace(scraped, look_at=look.next_at, warnings=scraped.warnings + look.warnings)
        validator = self._new_validator(visit, reader, snapshot)
        return _noted(scraped, validator=validator, is_checked=look.is_checked)

    def _look(self, visit: Visit, served: Page) -> Look:
        """For a page with scripts that reads well without them. It never fails the run."""
        job, settling = self._job, Settling(is_learning=True)
        if not job.may_look:
            return Look(is_checked=self._is_checked, next_at=job.look_at or job.fire_at)
        try:
            recipe, now = visit.recipe, datetime.now(UTC)
            if needs_its_scripts(recipe, visit, self.browser, settling, now, served.variant):
                return Look(rendered=self._read_in_browser(visit, looked=settling))
            look = Look(is_checked=True, next_at=next_look(self.spec, job.fire_at))
        except ScrapeError as error:
            again_at, warnings = job.fire_at + AFTER_A_FAILED_LOOK, (unchecked(error),)
            look = Look(is_checked=self._is_checked, next_at=again_at, warnings=warnings)
        self.in_browser = False
        return look

    def _crawl(self, visit: Visit, source: Source) -> Crawl:
        job = self._job
        ending = self._notes.ending if job.is_as_before and not job.accept else None
        return Crawl(
            visit.recipe,
            source,
            job.deadline,
            usual_ending=ending,
            may_lose_pages=job.last_attempt,
            variant=None if job.accept else self._notes.variant,
        )

    def browser(
        self, visit: Visit, *, with_looks: bool = False, settling: Settling | None = None
    ) -> "AbstractContextManager[BrowserSource]":
        from scrapline.fetch.browser import open_browser

        self.in_browser = True
        return open_browser(
            visit, headed=self._job.headed, with_looks=with_looks, settling=settling
        )

    def _read_frames(self, visit: Visit, without_them: Scraped) -> Scraped:
        try:
            return self._read_in_browser(visit)
        except ScrapeError as error:
            if error.code != ErrorCode.NO_BROWSER:
                raise
            self.in_browser = False
            return without_them.warned(f"Its frames and shadow roots were not read. {error}")

    def _read_in_browser(
        self,
        visit: Visit,
        because: ScrapeError | None = None,
        looked: Settling | None = None,  # by a look that has just found that its scripts matter
    ) -> Scraped:
        job, notes = self._job, self._notes
        is_usual = visit.recipe.in_browser or notes.needs_browser
        learns = job.may_look or not is_usual
        settling = looked or Settling(seconds=notes.settles_in, is_learning=learns)
        settling.keeps_stages = not self._is_checked
        try:
            with self.browser(visit, settling=settling) as browser:
                crawl = self._crawl(visit, browser)
                scraped = crawl.read(visit.outbound.home)
        except ScrapeError as error:
            if because and error.code == ErrorCode.NO_BROWSER:
                raise error.reworded(f"{error} The page may need one: {because}") from None
            raise
        needless = _reads_the_same(browser.as_served, crawl.first_page, visit)
        # With its request for data lost, the page shows the placeholder that it was served with.
        if (
            needless
            and browser.outage
            and notes.was_scripted
            and job.is_as_before
            and not job.accept
        ):
            raise ScrapeError(ErrorCode.HTTP_STATUS, browser.outage)
        stays = bool(looked) or (notes.scripts_matter and (job.is_as_before or not needless))
        look_at = next_look(self.spec, job.fire_at) if learns else job.look_at
        before = settling.served if looked else settling.early if settling.seconds else []
        variant = SiteNotes.of(scraped.site).variant
        time_to_read = job.deadline.with_grace(_GRACE_SECONDS)
        glance = glance_at(visit.recipe, before, time_to_read, variant) if before else None
        return _noted(
            replace(scraped, look_at=look_at, glance=glance),
            needs_browser=stays or not needless,
            scripts_matter=stays,
            was_scripted=not (needless or browser.outage),
            is_checked=True,
            settles_in=settling.seconds,
        )

    def _reader(self) -> str:
        """All that can change what the same page gives: the spec, the code and the secrets."""
        # Too short a hash to give a secret away, and long enough to tell that it is another.
        secrets = fingerprint(repr(sorted(self._resolver.spellings)))[:4]
        return f"{self.spec.json} {reader_fingerprint()} {secrets}"

    def _new_validator(self, visit: Visit, reader: str, page: Snapshot) -> dict[str, str] | None:
        recipe = visit.recipe
        has_more_pages = recipe.pages or recipe.follow or recipe.login
        if recipe.http_method != "GET" or has_more_pages or "${fire" in self.spec.json:
            return None
        validator = Validator(reader).to_store(page)
        return None if self._resolver.reveals_secret(str(validator)) else validator

    def _finished(self, scraped: Scraped) -> Scraped:
        recipe, items = self.spec.recipe, list(map(self._as_stored, scraped.items))
        doubts = [Comparison(recipe).duplicate_warning(items)]
        doubts += [
            warning_of(rule, items) for rule in (*rules_of(recipe), filter_of(recipe)) if rule
        ]
        warnings = list(filter(None, [*scraped.warnings, *doubts]))
        sightings = [replace(one, item=i) for one, i in zip(scraped.sightings, items, strict=True)]
        # A page that is in doubt is read each time, so that every run repeats the doubt.
        if warnings:
            scraped = _noted(scraped, validator=None)
        return replace(
            filtered(recipe, replace(scraped, sightings=sightings), datetime.now(UTC)),
            rest=self._rest_as_stored(scraped.rest),
            glance=(glance := scraped.glance)
            and Glance(list(map(self._as_stored, glance.items)), self._rest_as_stored(glance.rest)),
            warnings=tuple(clean(self._resolver.mask_message(text)) for text in warnings),
        )

    def _rest_as_stored(self, rest: str | None) -> str | None:
        return rest and self._as_stored({REST: rest})[REST]

    def _as_stored(self, item: Item) -> Item:
        cleaned: Item = clean(item, depth=1)
        return self._resolver.mask_value(cleaned) if self._resolver.spellings else cleaned

    def _failed(self, error: ScrapeError) -> Scraped:
        seen = (self._visit.last_page, self._visit.screenshot) if self._visit else ()
        return Scraped(
            error=error.reworded(clean(self._resolver.mask_message(str(error)))),
            snapshots=tuple(snapshot for snapshot in seen if snapshot and snapshot.body),
        )


def _noted(scraped: Scraped, **notes: Any) -> Scraped:
    return replace(scraped, site=replace(SiteNotes.of(scraped.site), **notes).stored())


def _reads_the_same(as_served: Snapshot | None, rendered: Page | None, visit: Visit) -> bool:
    """Whether a page gives the same items without its scripts, so that HTTP would have done."""
    if as_served is None or rendered is None:
        return False
    try:
        document = parsed(as_served, visit.deadline)
        plain = extract(visit.recipe, document, visit.deadline, variant=rendered.variant)
    except ScrapeError:
        return False
    needs_it = looks_unrendered(visit.recipe, plain) or hides_part_in_frames(visit.recipe, plain)
    return plain.items == rendered.items and not needs_it
