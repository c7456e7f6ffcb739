"""Reading a page in the browser: not after a fixed time, but once it gives a steady result."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from playwright.sync_api import Error
from playwright.sync_api import Page as Tab

from scrapline.domain import limits
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.net import codings
from scrapline.net.address import Target
from scrapline.net.http import USER_AGENT
from scrapline.net.proxy import FAILED_HEADER, GuardProxy
from scrapline.scraping.documents.decoding import decode
from scrapline.scraping.documents.page import Page
from scrapline.scraping.extraction.fields import Reading
from scrapline.scraping.extraction.unrendered import MENDED_BY_SCRIPTS, looks_unrendered
from scrapline.scraping.sources.browser.launch import launched
from scrapline.scraping.sources.browser.steps import Steps, locate
from scrapline.scraping.sources.browser.traffic import Traffic
from scrapline.scraping.sources.refusals import check_response
from scrapline.scraping.sources.visit import Visit, too_many_redirects

Extract = Callable[[Page], Reading]

_POLL = 0.03
_GIVE_UP_WHEN_QUIET = 6.0  # nothing has matched, and the page has stopped changing
_EMPTY_WHEN_QUIET = 1.5  # where no items is a valid answer
_STEADY_DESPITE_TRAFFIC = 3.0  # some pages never stop polling
_NEVER_STEADY = 10.0  # and some hold a clock
_TEXT_STEADY = 0.5  # a text watch has no selector whose arrival says that the page is done
_IS_CLICKABLE = """found => found.some(button =>
    !button.closest(":disabled, .disabled, [aria-disabled=true]")
    && getComputedStyle(button).pointerEvents != "none")"""


@contextmanager
def open_browser(visit: Visit) -> Iterator["BrowserSource"]:
    with (
        GuardProxy(visit.guard, visit.proxy) as proxy,
        launched(visit.deadline, proxy.url, headed=visit.job.headed) as browser,
    ):
        source = None
        try:
            honest = (
                f"Mozilla/5.0 (compatible; {USER_AGENT.partition(' ')[0]}) Chrome/{browser.version}"
            )
            context = browser.new_context(
                user_agent=visit.public_header("user-agent") or honest,
                service_workers="block",
                accept_downloads=False,
            )
            source = BrowserSource(context.new_page(), visit, proxy)
            yield source
        except (Error, ScrapeError) as error:
            if source:
                source.photograph()
            raise _as_failure(error, visit) from None


class BrowserSource:
    name = "browser"

    def __init__(self, tab: Tab, visit: Visit, proxy: GuardProxy) -> None:
        self._tab, self._visit, self._proxy = tab, visit, proxy
        self._traffic = Traffic(tab, visit)
        self._steps: Steps | None = Steps(tab, visit, self._traffic, self._goto, self._settle)

    def read(self, target: Target, extract: Extract) -> Reading:
        steps, self._steps = self._steps, None
        self._traffic.failed = None
        try:
            self._goto(target)
            if steps:
                steps.run()
            reading = self._steady(extract)
        except Error as error:
            raise _as_failure(error, self._visit) from None
        if not reading.items and self._traffic.failed:  # broken, not empty
            raise ScrapeError(ErrorCode.HTTP_STATUS, self._traffic.failed)
        return reading

    def can_click(self, selector: str) -> bool:
        """A button often comes back a moment after the items that it loaded."""
        button = locate(self._tab, selector).filter(visible=True).first
        give_up = time.monotonic() + _EMPTY_WHEN_QUIET
        while not button.evaluate_all(_IS_CLICKABLE):
            if time.monotonic() > give_up:
                return False
            self._tab.wait_for_timeout(min(3 * _POLL * 1000, self._ms_left()))
        return True

    def click(self, selector: str, before: Reading, extract: Extract) -> Reading:
        """The page after the click, which is the same page if the click brought nothing."""
        self._visit.ask_robots(Target.parse(self._tab.url), pace=True)
        self._traffic.failed = None
        try:
            locate(self._tab, selector).filter(visible=True).first.click(timeout=self._ms_left())
            after = self._steady(extract, unlike=before)
        except Error as error:
            raise _as_failure(error, self._visit) from None
        if after.items == before.items and self._traffic.failed:
            raise ScrapeError(ErrorCode.HTTP_STATUS, self._traffic.failed)
        return after

    def photograph(self) -> None:
        # A picture cannot be searched for secrets afterwards, so they are covered first.
        secrets = self._visit.resolver.spellings
        cover = [self._tab.locator("input, textarea"), *map(self._tab.get_by_text, secrets)]
        with suppress(Error):
            self._visit.screenshot = self._tab.screenshot(
                timeout=1500, mask=cover if secrets else []
            )
            self._visit.page = Page(self._tab.url, self._tab.content())

    def _ms_left(self) -> float:
        return self._visit.deadline.remaining() * 1000

    def _goto(self, target: Target) -> None:
        self._visit.ask_robots(target, pace=True)
        try:
            self._tab.goto(target.url, wait_until="domcontentloaded", timeout=self._ms_left())
        except Error as error:
            self._raise_refusal()
            if "TOO_MANY_REDIRECTS" in error.message:
                raise too_many_redirects(target) from None
            if document := self._traffic.document:
                check_response(Page(document.url, "", document.headers), document.status)
            raise
        self._snapshot()

    def _raise_refusal(self) -> None:
        """If the guard or the site's rules stopped the tab's last navigation, say why."""
        refusal, self._traffic.refusal = self._traffic.refusal, None
        if refusal is None and self._traffic.navigation:
            last = Target.parse(self._traffic.navigation)
            refusal = self._proxy.failures.get((last.host, last.port))
        if refusal:
            raise refusal

    def _snapshot(self) -> Page:
        document = self._traffic.document
        if (
            document is None
            or FAILED_HEADER in document.headers
            or self._tab.url.startswith("chrome-error")
        ):
            self._raise_refusal()
            raise ScrapeError(
                ErrorCode.CONNECTION, f"The browser could not load {self._traffic.navigation}."
            )
        media = document.headers.get("content-type", "html")
        text = self._tab.content() if "html" in media else decode(document.body(), media)
        codings.check_size(len(text))
        self._visit.page = page = Page(self._tab.url, text, document.headers)
        check_response(page, document.status)
        hops, request = 0, document.request
        while request.redirected_from:
            hops, request = hops + 1, request.redirected_from
        if hops > limits.REDIRECTS:
            raise too_many_redirects(Target.parse(request.url))
        return page

    def _settle(self, pause: float) -> None:
        """Let the requests that a step set off finish, so that the next step sees their result."""
        give_up = time.monotonic() + _STEADY_DESPITE_TRAFFIC
        self._tab.wait_for_timeout(min(pause * 1000, self._ms_left()))
        while self._traffic.in_flight and time.monotonic() < give_up:
            self._tab.wait_for_timeout(min(_POLL * 1000, self._ms_left()))

    def _steady(self, extract: Extract, unlike: Reading | None = None) -> Reading:
        began = steady_since = changed_at = time.monotonic()
        page: Page | None = None
        outcome: Reading | ScrapeError = self._visit.deadline.error(" while the page was loading")
        while not self._visit.deadline.passed:
            previous, text = outcome, page and page.text
            try:
                page = self._snapshot()
            except Error as error:
                if "navigating" not in error.message:
                    raise
            now = time.monotonic()
            if page and page.text != text:
                outcome, changed_at = _attempt(extract, page), now
            if getattr(outcome, "items", None) != getattr(previous, "items", None):
                steady_since = now
            busy = bool(self._traffic.in_flight)
            quiet = 0 if busy else now - max(changed_at, self._traffic.moved_at)
            if isinstance(outcome, ScrapeError):
                if quiet > _GIVE_UP_WHEN_QUIET:
                    raise outcome.reworded(f"{outcome} {self._traffic.failed or ''}".strip())
            elif not outcome.items or (unlike and outcome.items == unlike.items):
                if quiet > (_STEADY_DESPITE_TRAFFIC if unlike else _EMPTY_WHEN_QUIET):
                    return outcome
            elif looks_unrendered(self._visit.job.spec, outcome, rendered=True):
                if quiet > _GIVE_UP_WHEN_QUIET or now - steady_since > _NEVER_STEADY:
                    return outcome
            elif now - began > _NEVER_STEADY or now - steady_since > self._steady_enough(busy=busy):
                return outcome
            self._tab.wait_for_timeout(max(_POLL, min((now - began) / 10, 0.25)) * 1000)
        waiting_for = f" {outcome}" if page and isinstance(outcome, ScrapeError) else ""
        raise ScrapeError(
            ErrorCode.TIMEOUT, f"{self._visit.deadline.error(' in the browser')}{waiting_for}"
        )

    def _steady_enough(self, *, busy: bool) -> float:
        if busy:
            return _STEADY_DESPITE_TRAFFIC
        return _TEXT_STEADY if self._visit.job.spec.text else _POLL / 2


def _attempt(extract: Extract, page: Page) -> Reading | ScrapeError:
    try:
        return extract(page)
    except ScrapeError as error:
        if error.code not in MENDED_BY_SCRIPTS:
            raise
        return error


def _as_failure(error: Error | ScrapeError, visit: Visit) -> ScrapeError:
    if isinstance(error, ScrapeError):
        return error
    if visit.deadline.passed or "Timeout" in error.message:
        return visit.deadline.error(" in the browser")
    return ScrapeError(ErrorCode.BROWSER, f"The browser failed: {error.message.splitlines()[0]}")
