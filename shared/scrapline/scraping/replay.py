"""Extraction as a pure function: a recipe and some snapshots give items, with no network."""

from collections.abc import Sequence
from dataclasses import replace

from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ScrapeError
from scrapline.domain.items import Item, clean
from scrapline.domain.snapshots import Snapshot
from scrapline.domain.spec.recipe import Expect, Recipe
from scrapline.net.address import Target
from scrapline.scraping.crawl.pages import Crawl
from scrapline.scraping.sources.stored import StoredSource


def replay(recipe: Recipe, snapshots: Sequence[Snapshot], deadline: Deadline) -> list[Item] | None:
    """None if the recipe does not work on them, or not on every one that it would go on to."""
    if not snapshots:
        return None
    # What is expected of a page today says nothing about whether an older one can be read.
    crawl = Crawl(replace(recipe, expect=Expect()), StoredSource(snapshots), deadline)
    try:
        scraped = crawl.read(Target.parse(snapshots[0].url))
    except ScrapeError:
        return None
    wanted = min(len(snapshots), recipe.pages.max if recipe.pages else 1)
    return list(clean(scraped.items)) if scraped.coverage.pages >= wanted else None
