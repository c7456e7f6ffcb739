"""Whether a result that could be read is also believable."""

from scrapline.domain.changes.coverage import Coverage
from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.items import Item
from scrapline.domain.spec.recipe import Recipe

_COUNTS_FROM = 10  # fewer than this can halve by chance
CURE = "If that is real, run `scrapline accept` for this scrap."


def refuse_collapse(
    recipe: Recipe, before: list[Item], earlier: Coverage, scraped: Scraped
) -> None:
    after, coverage = scraped.items, scraped.coverage
    had_more = coverage.pages < earlier.pages or earlier.reach == "broken"
    if coverage.reach == "broken" or (coverage.partial and had_more):
        before = before[: len(after)]  # only what was seen can be judged
    _refuse_shrinking(recipe, before, after)
    # An optional field that vanishes from every item at once is a renamed class, not news.
    for name in recipe.selected if after else ():
        had = sum(has_value(item, name) for item in before)
        common = had >= _COUNTS_FROM and had * 2 > len(before)
        is_only_unread = name in scraped.sightings[0].unknown
        if common and not (is_only_unread or any(has_value(item, name) for item in after)):
            problem = f"The field {name!r} was in {had} items and is now in none."
            raise ScrapeError(ErrorCode.COLLAPSED, f"{problem} {CURE}")


def has_value(item: Item, name: str) -> bool:
    return item.get(name) not in (None, [])


def size_of(recipe: Recipe, items: list[Item]) -> int:
    """A text is measured in lines, since an error page served as 200 is short."""
    if recipe.text_watch:
        return sum(len(item["text"].splitlines()) for item in items)
    return len(items)


def _refuse_shrinking(recipe: Recipe, before: list[Item], after: list[Item]) -> None:
    unit = "lines of text" if recipe.text_watch else "items"
    was, now = size_of(recipe, before), size_of(recipe, after)
    most = recipe.expect.max_shrink
    if was >= _COUNTS_FROM and (was - now) * 100 > float(most.removesuffix("%")) * was:
        problem = f"The {unit} fell from {was} to {now}, by more than `expect.max_shrink` ({most})."
        raise ScrapeError(ErrorCode.COLLAPSED, f"{problem} {CURE}")
