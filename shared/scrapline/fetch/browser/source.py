"""Snapshots from the browser."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from playwright.sync_api import BrowserContext, Error
from playwright.sync_api import Page as Tab

from scrapline import codings
from scrapline.domain import limits
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.items import Item
from scrapline.domain.pictures import Picture
from scrapline.domain.snapshots import SCREENSHOT, SERVED_AS, Snapshot
from scrapline.fetch.browser import pictures
from scrapline.fetch.browser.downloads import Downloads
from scrapline.fetch.browser.launch import launched
from scrapline.fetch.browser.markup import flattened
from scrapline.fetch.browser.scroll import forget_rows
from scrapline.fetch.browser.steps import Steps, locate
from scrapline.fetch.browser.traffic import Traffic
from scrapline.fetch.browser.waits import EMPTY_WHEN_QUIET, POLL, Waiter
from scrapline.fetch.net.address import Target
from scrapline.fetch.net.http import USER_AGENT
from scrapline.fetch.net.proxy import FAILED_HEADER, GuardProxy
from scrapline.fetch.redirects import refresh_link, too_many_redirects
from scrapline.fetch.refusals import check_response
from scrapline.fetch.settling import Settling
from scrapline.fetch.source import PageRequest
from scrapline.fetch.visit import Visit
from scrapline.page.documents.charsets import encoding_of

_IMAGES_WAIT = 3.0
_NAVIGATING = re.compile("navigat|context was destroyed|No (resource|data found)", re.I)
_IS_CLICKABLE = """found => found.some(button =>
    !button.closest(":disabled, .disabled, [aria-disabled=true]")
    && getComputedStyle(button).pointerEvents != "none")"""


@contextmanager
def open_browser(
    visit: Visit,
    *,
    headed: bool = False,
    with_looks: bool = False,
    settling: Settling | None = None,
) -> Iterator["BrowserSource"]:
    """Images, fonts and video are fetched only for a person to see, or for steps to act on."""
    recipe = visit.recipe
    acts = recipe.steps or recipe.login or (recipe.pages and recipe.pages.click)
    with_looks = with_looks or headed or bool(acts)
    with (
        GuardProxy(visit.guard, visit.outbound.proxy) as proxy,
        TemporaryDirectory(prefix="scrapline-") as downloads,
        launched(
            visit.deadline, proxy.url, headed=headed, with_fonts=with_looks, downloads=downloads
        ) as browser,
    ):
        source = None
        try:
            name = USER_AGENT.partition(" ")[0]
            honest = f"Mozilla/5.0 (compatible; {name}) Chrome/{browser.version}"
            context = browser.new_context(
                user_agent=visit.outbound.user_agent or honest,
                service_workers="block",
                storage_state=_state_of(visit),
            )
            tab = context.new_page()
            traffic = Traffic(tab, visit, with_looks=with_looks)
            source = BrowserSource(
                tab, traffic, visit, proxy, Path(downloads), settling or Settling()
            )
            yield source
            if visit.shares_session:
                _take_state(visit, context)
        except (Error, ScrapeError) as error:
            if source:
                source.photograph()
            raise _as_failure(error, visit) from None


def _state_of(visit: Visit) -> Any:
    if not visit.shares_session:
        return None
    return {"cookies": visit.cookies.all(), "origins": visit.storage}


def _take_state(visit: Visit, context: BrowserContext) -> None:
    state: Any = context.storage_state()
    visit.cookies.replace_with(state["cookies"])
    visit.storage = state["origins"]


class BrowserSource:
    def __init__(
        self,
        tab: Tab,
        traffic: Traffic,
        visit: Visit,
        proxy: GuardProxy,
        downloads: Path,
        settling: Settling,
    ) -> None:
        self._downloads = Downloads(tab, downloads)
        self._tab, self._visit, self._proxy = tab, visit, proxy
        self._traffic, self._settling = traffic, settling
        self._waiter = Waiter(tab, traffic, visit)
        self._steps: Steps | None = Steps(tab, visit, traffic, self._goto, self._waiter.settle)
        self._button = visit.recipe.pages.click if visit.recipe.pages else None
        self._asked_for = visit.outbound.home
        self._last_items: list[Item] | None = None
        self.as_served: Snapshot | None = None  # the first page before its scripts ran
        self.outage: str | None = None  # of one of that page's requests for data

    def fetch(self, request: PageRequest) -> Snapshot:
        with self._visit.until(request.deadline):
            return self._fetch(request)

    def _fetch(self, request: PageRequest) -> Snapshot:
        self._traffic.failed = None
        self._downloads.forget()
        before = None if request.target else self._last_items
        try:
            if request.target:
                self._open(request.target)
            else:
                self._press_button()
            snapshot, progress = self._waiter.steady(self._unless_navigating, request, before)
            self._keep_stages(snapshot)
            if SERVED_AS in snapshot.headers and b"<script" in snapshot.body:
                snapshot, progress = self._waiter.settled(
                    self._unless_navigating, request, (snapshot, progress), self._settling
                )
            if self._last_items is None:
                self.outage = self._traffic.outage
            self._last_items = progress.items
            if self._traffic.failed and progress.items in ([], before):  # broken, not empty
                raise ScrapeError(ErrorCode.HTTP_STATUS, self._traffic.failed)
            return replace(snapshot, offers_more=self._can_press_button())
        except Error as error:
            raise _as_failure(error, self._visit) from None

    def _keep_stages(self, early: Snapshot) -> None:
        is_first, settling = self._last_items is None, self._settling
        is_wanted = self._visit.recipe.in_browser is None and (is_first or settling.keeps_stages)
        served = self._before_scripts() if is_wanted else None
        if is_first:
            self.as_served = served
        if settling.keeps_stages:
            settling.served.append(served or early)
            settling.early.append(early)

    def picture(self) -> Picture:
        """Of the page that was fetched last, once its images have had a moment to load."""
        with suppress(Error):
            self._tab.wait_for_load_state(timeout=min(_IMAGES_WAIT * 1000, self._ms_left()))
        return pictures.picture(self._tab, self._visit.resolver, self._ms_left())

    def photograph(self) -> None:
        """For a run that has failed."""
        with suppress(Error):
            covers = pictures.covers(self._tab, self._visit.resolver)
            picture = self._tab.screenshot(timeout=1500, mask=covers)
            self._visit.screenshot = Snapshot(
                url=self._tab.url, body=picture, headers={"content-type": SCREENSHOT}
            )
            self._visit.last_page = self._rendered(200, {})

    def _open(self, target: Target) -> None:
        self._visit.outbound.refuse_leak(target)
        steps, self._steps = self._steps, None
        self._goto(target)
        if steps:
            steps.run()

    def _press_button(self) -> None:
        assert self._button
        self._visit.robots.wait_for_turn(Target.parse(self._tab.url))
        forget_rows(self._tab)
        locate(self._tab, self._button).filter(visible=True).first.click(timeout=self._ms_left())

    def _can_press_button(self) -> bool:
        """A button often comes back a moment after the items that it loaded."""
        if self._button is None:
            return False
        button = locate(self._tab, self._button).filter(visible=True).first
        give_up = time.monotonic() + EMPTY_WHEN_QUIET
        while not button.evaluate_all(_IS_CLICKABLE):
            if time.monotonic() > give_up:
                return False
            self._waiter.pause(min(3 * POLL, self._visit.deadline.remaining()))
        return True

    def _ms_left(self) -> float:
        return self._visit.deadline.remaining() * 1000

    def _goto(self, target: Target) -> None:
        self._visit.robots.wait_for_turn(target)
        self._asked_for, self._traffic.navigations = target, 0
        try:
            self._tab.goto(target.url, wait_until="domcontentloaded", timeout=self._ms_left())
        except Error as error:
            self._raise_refusal()
            if "Download is starting" in error.message:
                self._downloads.wait_for_start(self._visit.deadline)
                return
            if "interrupted by another navigation" in error.message:
                return
            if "TOO_MANY_REDIRECTS" in error.message:
                raise too_many_redirects(target) from None
            if found := self._traffic.document:
                check_response(
                    Snapshot(url=found.url, body=b"", status=found.status, headers=found.headers),
                    self._visit.deadline,
                )
            raise
        if self._visit.recipe.steps:
            self._unless_navigating()  # which raises, so that no step acts on an error page

    def _raise_refusal(self) -> None:
        """If the guard or the site's rules stopped the tab's last navigation, say why."""
        refusal, self._traffic.refusal = self._traffic.refusal, None
        if refusal is None and self._traffic.navigation:
            last = Target.parse(self._traffic.navigation)
            refusal = self._proxy.failures.get((last.host, last.port))
        if refusal:
            raise refusal

    def _snapshot(self) -> Snapshot:
        if file := self._downloads.snapshot(self._visit.deadline):
            self._visit.last_page = file
            return file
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
        status, headers = document.status, document.headers
        if "html" in headers.get("content-type", "html"):
            snapshot = self._rendered(status, headers)
        else:
            body = document.body()
            snapshot = Snapshot(url=self._tab.url, body=body, status=status, headers=headers)
        codings.check_size(len(snapshot.body))
        self._visit.check(snapshot, self._asked_for)
        hops, request = 0, document.request
        while request.redirected_from:
            hops, request = hops + 1, request.redirected_from
        if hops > limits.REDIRECTS:
            raise too_many_redirects(Target.parse(request.url))
        return snapshot

    def _rendered(self, status: int, headers: Mapping[str, str]) -> Snapshot:
        body = self._tab.content().encode(errors="replace")
        served_as = encoding_of(body, headers.get("content-type", ""))
        own = Snapshot(
            url=self._tab.url,
            body=body,
            status=status,
            headers={**headers, "content-type": "text/html; charset=utf-8", SERVED_AS: served_as},
        )
        if (whole := flattened(self._tab.main_frame)) is None:
            return own
        return replace(own, body=whole.encode(errors="replace"))

    def _before_scripts(self) -> Snapshot | None:
        document = self._traffic.document
        if document is None or self._traffic.navigations > 1:
            return None  # a script led here, which HTTP would not follow
        with suppress(Error):
            body, headers = document.body(), document.headers
            # Chromium hands a text back as UTF-8, whatever it came in.
            if not body.isascii() and body.decode(errors="ignore").encode() == body:
                headers = headers | {"content-type": "text/html; charset=utf-8"}
            return Snapshot(url=document.url, body=body, headers=headers)
        return None

    def _unless_navigating(self) -> Snapshot | None:
        """None while the tab is on its way to another page, or to a file."""
        if self._traffic.is_navigating and not self._downloads.snapshot(self._visit.deadline):
            return None
        try:
            snapshot = self._snapshot()
        except Error as error:
            if not _NAVIGATING.search(error.message):
                raise
            return None
        if not refresh_link(snapshot):
            return snapshot
        self._raise_refusal()
        return None


def _as_failure(error: Error | ScrapeError, visit: Visit) -> ScrapeError:
    if isinstance(error, ScrapeError):
        return error
    if visit.deadline.passed or "Timeout" in error.message:
        return visit.deadline.error(" in the browser")
    return ScrapeError(ErrorCode.BROWSER, f"The browser failed: {error.message.splitlines()[0]}")
