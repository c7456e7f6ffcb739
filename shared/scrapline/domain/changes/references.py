"""What a run is compared with after an edit, so that the edit neither makes nor hides a change.

In order of preference:

1. The baseline's snapshots, read with the new recipe.
2. The stored items, on the fields that kept their name and type, if they are recognisably the
   same items. This is what is left after a redesign, whose old pages the new selectors miss.
3. Nothing: the run is a silent baseline. So it is for another address.

`translation` works out the first two.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from scrapline.domain.changes.baseline import Before, Memory, Remembered
from scrapline.domain.changes.comparison import Comparison
from scrapline.domain.changes.coverage import Coverage
from scrapline.domain.changes.edit import Edit, are_the_same
from scrapline.domain.changes.moved_links import with_links_moved
from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.changes.translation import CrossReadings, Translation
from scrapline.domain.items import Item
from scrapline.domain.spec.recipe import Recipe


@dataclass(frozen=True, slots=True)
class Reference:
    """What a run is compared with."""

    items: Sequence[Before]
    coverage: Coverage | None  # None for a silent baseline


def unedited(memory: Memory, coverage: Coverage) -> Reference:
    return Reference([Before(one.item, one, one.unread) for one in memory.known], coverage)


def silent(recipe: Recipe, memory: Memory, items: list[Item]) -> Reference:
    """The run is compared with itself. An item that history knows keeps its place there."""
    remembered: dict[int, Remembered] = {}
    for match in Comparison(recipe).matches([one.item for one in memory.known], items):
        if match.before:
            remembered |= dict.fromkeys(match.after, memory.known[match.before[0]])
    return Reference([Before(item, remembered.get(i)) for i, item in enumerate(items)], None)


def repaired(memory: Memory, coverage: Coverage, edit: Edit, items: list[Item]) -> Reference | None:
    """A repair reads the same things in another way, so the stored items stand as they are.

    None if the run's items are not those, as after a proposal with other content.
    """
    moved = with_links_moved(edit.new, [one.item for one in memory.known], items)
    if not are_the_same(edit, moved, items):
        return None
    key = Comparison(edit.new).history_key
    before = [
        Before(item, one, one.unread, renamed=key(item) != key(one.item))
        for item, one in zip(moved, memory.known, strict=True)
    ]
    return Reference(before, coverage)


def edited(
    memory: Memory, coverage: Coverage, edit: Edit, scraped: Scraped, readings: CrossReadings
) -> Reference:
    before: Sequence[Before] | None = None
    if edit.rereads and not edit.moves:
        before = Translation(edit, memory, scraped.items, readings).items()
        if (
            coverage.reach == "broken"
            and edit.identifying(edit.kept_fields(memory.items, scraped.items)) is None
        ):
            coverage = replace(coverage, horizon=coverage.pages)  # its lost items went unrecognised
    elif not edit.moves and _has_any_of(edit.new, memory, scraped.items):
        before = unedited(memory, coverage).items
    if before is None:
        return silent(edit.new, memory, scraped.items)
    # Pages that were never turned before, or are turned no more, say nothing of the site.
    if edit.repages and coverage.pages == 1:
        coverage = replace(coverage, horizon=1)
    elif edit.repages and scraped.coverage.pages == 1:
        before = _still_seen(before, edit.new, scraped.items)
    return Reference(before, coverage)


def _has_any_of(recipe: Recipe, memory: Memory, items: list[Item]) -> bool:
    """Another header or step may lead to another listing altogether."""
    matches = Comparison(recipe).matches([one.item for one in memory.known], items)
    return not (memory.known and items) or any(match.before and match.after for match in matches)


def _still_seen(before: Sequence[Before], recipe: Recipe, items: list[Item]) -> list[Before]:
    """With fewer pages, the items that are no longer reached were not removed from the site."""
    matches = Comparison(recipe).matches([one.item for one in before], items)
    seen = {position for match in matches if match.after for position in match.before}
    last = max(seen, default=-1)
    return [one for position, one in enumerate(before) if position <= last]
