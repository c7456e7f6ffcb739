"""The look: a page that reads well as it is served is still rendered, now and then, to compare."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.deadline import Deadline
from scrapline.domain.hashes import stable_hash
from scrapline.domain.spec.recipe import Expect, Recipe
from scrapline.domain.spec.spec import Spec
from scrapline.extract.pages import Crawl
from scrapline.fetch.settling import Settling
from scrapline.fetch.visit import Visit

if TYPE_CHECKING:
    from scrapline.fetch.browser import BrowserSource

OpenBrowser = Callable[..., AbstractContextManager["BrowserSource"]]

AFTER_A_FAILED_LOOK = timedelta(days=1)
_SOONEST, _SPREAD = timedelta(days=6), timedelta(days=2)
_LONGEST_SECONDS = 20
_SHARE_OF_WHAT_IS_LEFT = 0.4


@dataclass(frozen=True, slots=True, kw_only=True)
class Look:
    """What one run knows of its page's scripts."""

    rendered: Scraped | None = None  # the whole result, if they turned out to matter
    is_checked: bool = False
    next_at: datetime | None = None
    warnings: tuple[str, ...] = ()


def next_look(spec: Spec, after: datetime) -> datetime:
    """In about a week, and spread, so that scraps that were stored together drift apart."""
    return after + _SOONEST + timedelta(seconds=stable_hash(spec.json) % _SPREAD.total_seconds())


def needs_its_scripts(
    recipe: Recipe,
    visit: Visit,
    open_browser: OpenBrowser,
    settling: Settling,
    now: datetime,
    variant: str | None = None,
) -> bool:
    """It renders the first page, in a part of the time that is left. Raises ScrapeError."""
    from scrapline.extract.scripted import scripts_matter

    recipe = replace(recipe, pages=None, expect=Expect(min_items=0))
    deadline = Deadline(min(visit.deadline.remaining() * _SHARE_OF_WHAT_IS_LEFT, _LONGEST_SECONDS))
    seen = visit.last_page, visit.screenshot
    try:
        with visit.until(deadline), open_browser(visit, settling=settling) as browser:
            scraped = Crawl(recipe, browser, deadline, variant=variant).read(visit.outbound.home)
    finally:
        visit.last_page, visit.screenshot = seen
    served = browser.as_served
    # With none, a script has led to another page, such as a consent wall.
    return served is not None and scripts_matter(
        recipe, served, scraped.snapshots[0], visit.deadline, now, variant
    )


def unchecked(error: Exception) -> str:
    return f"It was read as it is served, since its scripts could not be checked. {error}"
