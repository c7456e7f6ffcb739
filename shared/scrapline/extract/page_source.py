"""Getting one page from a source, and its items."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial

from scrapline.domain.changes.comparison import Comparison
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.items import Item
from scrapline.domain.snapshots import Snapshot
from scrapline.domain.spec.recipe import Recipe
from scrapline.extract.onward import PageAddress
from scrapline.extract.page import Page
from scrapline.extract.unrendered import MENDED_BY_SCRIPTS, holds_a_placeholder
from scrapline.fetch.documents import parsed
from scrapline.fetch.source import PageRequest, Progress, Source
from scrapline.fetch.visit import Visit
from scrapline.page.documents.document import Document


def read_page(
    source: Source,
    place: PageAddress | None,  # None presses the button of `pages.click`
    recipe: Recipe,
    deadline: Deadline,
    extract: Callable[[Document], Page],
    fetch_by: Deadline | None = None,  # if fetching it has less time than the run
) -> tuple[Snapshot, Page]:
    # The browser asks about each state of a page, and answers with the last one.
    last: dict[bytes, Page] = {}

    def page_of(snapshot: Snapshot) -> Page:
        if snapshot.body not in last:
            last.clear()
            last[snapshot.body] = extract(parsed(snapshot, deadline))
        return last[snapshot.body]

    def progress(snapshot: Snapshot) -> Progress:
        try:
            page = page_of(snapshot)
        except ScrapeError as error:
            may_become_a_file = recipe.steps and error.code == ErrorCode.BAD_RESPONSE
            if not (error.code in MENDED_BY_SCRIPTS or may_become_a_file):
                raise
            return Progress("unreadable", error=error)
        if not page.items:
            return Progress("empty", page.items)
        return Progress("placeholder" if holds_a_placeholder(recipe, page) else "ready", page.items)

    target, param = (place.target, place.param) if place else (None, None)
    differ = partial(_differ, recipe)
    snapshot = source.fetch(
        PageRequest(target=target, progress=progress, param=param, differ=differ, deadline=fetch_by)
    )
    return snapshot, page_of(snapshot)


def _differ(recipe: Recipe, old: list[Item], new: list[Item]) -> bool:
    comparison = Comparison(recipe, datetime.now(UTC))
    return any(
        not (m.before and m.after) or comparison.differences(old[m.before[0]], new[m.after[0]])
        for m in comparison.matches(old, new)
    )


def scripts_might_mend(error: ScrapeError, visit: Visit) -> bool:
    if error.code not in MENDED_BY_SCRIPTS or visit.last_page is None:
        return False
    document = parsed(visit.last_page, visit.deadline)
    return document.has_scripts or document.has_nested_pages
