"""Extraction as a pure function: a recipe and some snapshots give items, with no network."""

from collections.abc import Sequence
from dataclasses import replace

from scrapline.domain.alerts.assessment import filtered
from scrapline.domain.changes.scraped import Glance, Scraped
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.items import Item, clean
from scrapline.domain.snapshots import Snapshot
from scrapline.domain.spec.recipe import Expect, Recipe
from scrapline.extract.page import extract
from scrapline.extract.pages import Crawl
from scrapline.fetch.documents import parsed
from scrapline.fetch.net.address import Target
from scrapline.fetch.stored import StoredSource


def read_stored(recipe: Recipe, snapshots: Sequence[Snapshot], deadline: Deadline) -> Scraped:
    """As a run would that was given these pages. Raises ScrapeError."""
    crawl = Crawl(recipe, StoredSource(snapshots), deadline)
    scraped = crawl.read(Target.parse(snapshots[0].url))
    sightings = [replace(one, item=clean(one.item, depth=1)) for one in scraped.sightings]
    return filtered(recipe, replace(scraped, sightings=sightings, rest=clean(scraped.rest)))


def read_one(
    recipe: Recipe, snapshot: Snapshot, deadline: Deadline, variant: str | None = None
) -> list[Item]:
    """The items of one page, or none if the recipe does not work on it."""
    try:
        page = extract(recipe, parsed(snapshot, deadline), deadline, variant=variant)
    except ScrapeError as error:
        if error.code == ErrorCode.TIMEOUT:
            raise
        return []
    items: list[Item] = clean(page.items)
    return items


def read_rest(recipe: Recipe, snapshot: Snapshot, deadline: Deadline) -> str | None:
    """What lies outside the rows of one page. None if the recipe does not work on it."""
    try:
        page = extract(recipe, parsed(snapshot, deadline), deadline)
        return clean(page.rest) if page.items else None
    except ScrapeError as error:
        if error.code == ErrorCode.TIMEOUT:
            raise
        return None


def glance_at(
    recipe: Recipe, snapshots: Sequence[Snapshot], deadline: Deadline, variant: str | None
) -> Glance:
    """What each of some pages gives by itself."""
    items = [item for page in snapshots for item in read_one(recipe, page, deadline, variant)]
    return Glance(items, read_rest(recipe, snapshots[0], deadline) if recipe.rest else None)


def replay(recipe: Recipe, snapshots: Sequence[Snapshot], deadline: Deadline) -> list[Item] | None:
    """None if the recipe does not work on them, or not on every one that it would go on to."""
    if not snapshots:
        return None
    try:
        # What is expected of a page today says nothing about whether an older one can be read.
        scraped = read_stored(replace(recipe, expect=Expect()), snapshots, deadline)
    except ScrapeError:
        return None
    wanted = min(len(snapshots), (recipe.pages.max or len(snapshots)) if recipe.pages else 1)
    return scraped.items if scraped.coverage.pages >= wanted else None


def rescrape(recipe: Recipe, scraped: Scraped, deadline: Deadline) -> Scraped | None:
    """The same run by another recipe. None if that needs more than the one page that it fetched."""
    if recipe.pages or recipe.follow or scraped.fetched_with != "http":
        return None
    try:
        again = read_stored(recipe, scraped.snapshots, deadline)
    except ScrapeError as error:
        return replace(scraped, error=error)
    return replace(again, fetched_with="http", crawl_delay=scraped.crawl_delay)
