"""A redesign often gives every item a new address. That is news of the site, not of the items."""

from collections import Counter
from collections.abc import Hashable, Sequence

from scrapline.domain.items import Item, comparable
from scrapline.domain.spec.recipe import REST, Recipe


def moved_links(recipe: Recipe, before: Sequence[Item], after: Sequence[Item]) -> list[str]:
    """The `url` fields that have none of their old values left."""
    links = (name for name, kind in (recipe.own_field_types or {}).items() if kind == "url")
    values = {
        name: [{comparable(item.get(name)) for item in side} - {None} for side in (before, after)]
        for name in links
    }
    return [name for name, (old, new) in values.items() if old and new and old.isdisjoint(new)]


def with_links_moved(recipe: Recipe, before: Sequence[Item], after: Sequence[Item]) -> list[Item]:
    """The old items, each with the new address of the one item that has the same texts."""
    moved = moved_links(recipe, before, after) if recipe.items else []
    texts = [name for name, kind in (recipe.own_field_types or {}).items() if kind == "text"]
    texts = [name for name in texts if name != REST or not recipe.has_rest_field]
    if not (moved and texts):
        return list(before)

    def identity(item: Item) -> Hashable:
        return comparable([item.get(name) for name in texts])

    times = Counter(map(identity, after))
    now = {identity(item): item for item in after if times[identity(item)] == 1}
    return [
        item | {name: same.get(name) for name in moved}
        if (same := now.get(identity(item)))
        else item
        for item in before
    ]
