"""`confirm`: a difference counts only once enough good runs in a row have seen it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from scrapline.domain.changes.baseline import Before
from scrapline.domain.changes.comparison import Comparison
from scrapline.domain.changes.scraped import Followed, Scraped
from scrapline.domain.items import Item, as_number, digest_of_item
from scrapline.domain.spec.recipe import Recipe


def confirmed(
    recipe: Recipe, earlier: Mapping[str, int], before: Sequence[Before], scraped: Scraped
) -> tuple[Scraped, dict[str, int]]:
    """The result without the differences that are still in doubt, and how often each was seen."""
    comparison, doubted = Comparison(recipe), dict[str, int]()

    def counts(item: Item, difference: Item) -> bool:
        mark = digest_of_item({comparison.history_key(item): difference})
        if (times := earlier.get(mark, 0) + 1) < recipe.confirm:
            doubted[mark] = times
        return times >= recipe.confirm

    followed: Sequence[Followed | None] = scraped.followed or [None] * len(scraped.items)
    rows = dict(enumerate(zip(scraped.items, followed, strict=True)))
    missing: list[tuple[Item, Followed | None]] = []
    for match in comparison.matches([one.item for one in before], scraped.items):
        old = before[match.before[0]] if match.before else None
        if old and not match.after:
            is_missed = old.current and scraped.coverage.reach == "whole"
            if is_missed and not counts(old.item, {"removed": True}):
                missing.append((old.item, _as_followed_before(old)))
        for position in match.after:
            item, trail = rows[position]
            if old is None and not counts(item, {"added": True}):
                del rows[position]
            elif old and not (old.remembered and old.remembered.is_held):
                moved = comparison.differences(old.item, item).items()
                unsure = {
                    name: was
                    for name, was in moved
                    if name not in old.unread and not counts(item, {name: _plain(item.get(name))})
                }
                # With its old trail, its page is read again, which is what can confirm it.
                if unsure:
                    rows[position] = item | unsure, _as_followed_before(old) or trail
    kept = [*rows.values(), *missing]
    trails = tuple(trail for _, trail in kept if trail)
    if scraped.followed and len(trails) < len(kept):
        return scraped, {}  # `follow` is new, so there is no old trail to go back to
    trails = trails if recipe.follow else ()
    return replace(scraped, items=[item for item, _ in kept], followed=trails), doubted


def _as_followed_before(old: Before) -> Followed | None:
    trail = old.remembered.trail if old.remembered else None
    return Followed(trail, old.unread) if trail else None


def _plain(value: object) -> object:
    """6.40 agrees with 6.4."""
    number = as_number(value)
    return value if number is None else f"{number.normalize():f}"
