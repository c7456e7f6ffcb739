"""The actions of `steps`: enough to log in, dismiss a banner and load more."""

from collections.abc import Callable

from playwright.sync_api import Error, Locator, Page

from scrapline.domain.durations import parse_duration
from scrapline.domain.errors import ErrorCode, ScrapeError, quoted
from scrapline.domain.spec.placeholders import CONFIDENTIAL
from scrapline.domain.spec.recipe import Step
from scrapline.fetch.browser.scroll import (
    DEBOUNCE_SECONDS,
    forget_rows,
    scroll_to_bottom,
)
from scrapline.fetch.browser.traffic import Traffic
from scrapline.fetch.net.address import Target
from scrapline.fetch.redirects import target_of
from scrapline.fetch.visit import Visit
from scrapline.page.documents.html import HtmlDocument
from scrapline.page.documents.queries import for_playwright
from scrapline.page.documents.selectors import parse_selector

_OPTIONAL_SECONDS = 2
_REQUIRED_SECONDS = 15
_PAUSE_SECONDS = 0.1


def locate(tab: Page, source: str) -> Locator:
    selector = parse_selector(source)
    if selector.kind == "xpath":
        return tab.locator(f"xpath={selector.query}")
    return tab.locator("css=" + for_playwright(selector.query))


class Steps:
    def __init__(
        self,
        tab: Page,
        visit: Visit,
        traffic: Traffic,
        goto: Callable[[Target], None],
        settle: Callable[[float], None],
    ) -> None:
        self._tab, self._visit, self._traffic = tab, visit, traffic
        self._goto, self._settle = goto, settle
        self._selector, self._has_scrolled = "", False

    def run(self) -> None:
        for number, step in enumerate(self._visit.recipe.steps, 1):
            action, optional = step.action, step.optional
            left = self._visit.deadline.remaining()
            patience = (
                _OPTIONAL_SECONDS if optional else left if action == "wait" else _REQUIRED_SECONDS
            )
            self._tab.set_default_timeout(min(patience, left) * 1000)
            self._selector = ""
            try:
                self._act(step)
                debounced = action in ("fill", "select", "scroll")
                self._settle(DEBOUNCE_SECONDS if debounced else _PAUSE_SECONDS)
            except ScrapeError as error:
                if not optional:
                    raise error.reworded(f"Step {number} ({action}): {error}") from None
            except Error as error:
                if not optional:
                    raise self._failure(f"Step {number} ({action})", error) from None

    def _act(self, step: Step) -> None:
        tab, outgoing = self._tab, self._visit.outbound
        if self._has_scrolled and not (step.scroll or step.wait):
            forget_rows(tab)
        if step.goto:
            target = target_of(outgoing.resolver.url(step.goto), outgoing.home.url)
            self._traffic.trusted.append(target)
            self._goto(target)
        elif step.click:
            self._visible(step.click).click()
        elif step.fill:
            for selector, value in step.fill.items():
                self._visible(selector).wait_for()
                self._refuse_foreign_form(value)
                self._visible(selector).fill(outgoing.resolver.text(value))
        elif step.select:
            for selector, value in step.select.items():
                self._visible(selector).select_option(outgoing.resolver.text(value))
        elif isinstance(step.press, str):
            tab.keyboard.press(step.press)
        elif step.press:
            for selector, key in step.press.items():
                self._visible(selector).press(key)
        elif step.scroll:
            self._scroll(step.scroll)
        elif step.wait and step.wait[0].isdigit():  # a duration: no selector starts with a digit
            seconds = parse_duration(step.wait).total_seconds()
            tab.wait_for_timeout(min(seconds, self._visit.deadline.remaining()) * 1000)
        elif step.wait:
            self._visible(step.wait).wait_for()

    def _scroll(self, where: str) -> None:
        if where != "bottom" and not where.isdigit():
            self._visible(where).scroll_into_view_if_needed()
            return
        for done in range(1 if where == "bottom" else int(where)):
            if done:
                self._settle(DEBOUNCE_SECONDS)
            self._has_scrolled = True
            scroll_to_bottom(self._tab, self._rows(), self._settle)

    def _rows(self) -> Locator | None:
        items = self._visit.recipe.items
        selector = parse_selector(items) if items else None
        if not (items and selector) or selector.then or selector.kind not in ("css", "xpath"):
            return None
        return locate(self._tab, items)

    def _visible(self, selector: str) -> Locator:
        self._selector = selector
        return locate(self._tab, selector).filter(visible=True).first

    def _refuse_foreign_form(self, value: str) -> None:
        here = Target.parse(self._tab.url)
        if CONFIDENTIAL.search(value) and not any(map(here.is_within, self._traffic.trusted)):
            raise ScrapeError(
                ErrorCode.SECRET_LEAK,
                f"The site led to {here.origin}, which gets no secret. "
                "If you trust it, name it in a `goto` step.",
                permanent=True,
            )

    def _failure(self, step: str, error: Error) -> ScrapeError:
        if "Timeout" not in error.message or not self._selector:
            return ScrapeError(ErrorCode.STEP, f"{step} failed: {error.message.splitlines()[0]}")
        document = HtmlDocument(self._tab.url, self._tab.content())
        hint = document.root.nearest(parse_selector(self._selector))
        return ScrapeError(
            ErrorCode.TIMEOUT if self._visit.deadline.passed else ErrorCode.STEP,
            f"{step} timed out: {quoted(self._selector)} was never there to use.{hint} "
            "If it may be missing, add `optional: true`.",
        )
