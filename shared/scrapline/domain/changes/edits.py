"""What a run is compared with after an edit, so that the edit neither makes nor hides a change.

In order of preference:

1. The baseline's snapshots, read with the new recipe.
2. The stored items, on the fields that kept their name and type, if they are recognisably the
   same items. This is what is left after a redesign, whose old pages the new selectors miss.
3. Nothing: the run is a silent baseline. So it is for another address.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from scrapline.domain.changes.baseline import Memory, Remembered
from scrapline.domain.changes.comparison import Comparison
from scrapline.domain.changes.coverage import Coverage
from scrapline.domain.changes.health import has_value
from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.items import Item, comparable
from scrapline.domain.spec.keys import Trait
from scrapline.domain.spec.recipe import Recipe


@dataclass(frozen=True, slots=True)
class Before:
    """An item of the baseline, as today's recipe would have read it."""

    item: Item
    remembered: Remembered | None  # as it was really read, if it was

    @property
    def current(self) -> bool:
        return self.remembered is None or self.remembered.current


@dataclass(frozen=True, slots=True)
class Reference:
    """What a run is compared with."""

    items: Sequence[Before]
    coverage: Coverage | None  # None for a silent baseline


@dataclass(frozen=True, slots=True, kw_only=True)
class Edit:
    old: Recipe
    new: Recipe

    @property
    def moves(self) -> bool:
        """Whether something else is now being watched."""
        old, new = ([step.goto for step in r.steps if step.goto] for r in (self.old, self.new))
        return old != new or self.old.differs_from(self.new, Trait.ADDRESS)

    @property
    def rereads(self) -> bool:
        return self.old.differs_from(self.new, Trait.EXTRACTION)

    @property
    def repages(self) -> bool:
        """Whether pages are turned in another way, and not only more or fewer of them."""
        old, new = (r.pages and replace(r.pages, max=1) for r in (self.old, self.new))
        return old != new

    def kept_fields(self, stored: Sequence[Item], items: Sequence[Item]) -> list[str]:
        """The fields that have the same name and type before and after."""
        old, new = _types(self.old, stored), _types(self.new, items)
        return [name for name, kind in new.items() if name in old and old[name] == kind]

    def identifying(self, kept: list[str]) -> list[str] | None:
        """Which of those fields tell the items apart. None if items cannot be followed."""
        if not kept or bool(self.old.items) != bool(self.new.items):
            return None
        if not self.new.items:
            return []
        for key in (self.new.item_key, self.old.item_key):
            if key and set(key) <= set(kept):
                return list(key)
        if self.new.item_key or self.old.item_key:
            return None
        return [name for name in kept if name in self.new.watch or not self.new.watch]


def unedited(memory: Memory, coverage: Coverage) -> Reference:
    return Reference([Before(one.item, one) for one in memory.known], coverage)


def silent(recipe: Recipe, memory: Memory, items: list[Item]) -> Reference:
    """The run is compared with itself. An item that history knows keeps its place there."""
    remembered: dict[int, Remembered] = {}
    for match in Comparison(recipe).matches([one.item for one in memory.known], items):
        if match.before:
            remembered |= dict.fromkeys(match.after, memory.known[match.before[0]])
    return Reference([Before(item, remembered.get(i)) for i, item in enumerate(items)], None)


def reread(memory: Memory, coverage: Coverage, recipe: Recipe, scraped: Scraped) -> Reference:
    """After an upgrade that reads pages better: only what the older reader sees move has moved."""
    stored = [one.item for one in memory.known]
    items = _updated(stored, recipe, scraped.as_read_before or scraped.items, scraped.items)
    return Reference([Before(*pair) for pair in zip(items, memory.known, strict=True)], coverage)


def edited(
    memory: Memory,
    coverage: Coverage,
    edit: Edit,
    scraped: Scraped,
    *,
    old_pages_by_new: list[Item] | None = None,
    new_pages_by_old: list[Item] | None = None,
) -> Reference:
    """`new_pages_by_old` stands in for the baseline's snapshots when it has none."""
    before = None
    if not (edit.moves or edit.rereads):
        if _are_the_same(edit, memory.items, scraped.items):
            before = unedited(memory, coverage).items
    elif not edit.moves:
        if old_pages_by_new:
            before = _from_snapshots(memory, edit, old_pages_by_new, scraped.items)
        before = before or _from_kept_fields(memory, edit, scraped.items, new_pages_by_old)
        if coverage.partial:  # what lay beyond its pages cannot be read again
            coverage = replace(coverage, horizon=coverage.pages)
    if before is None:
        return silent(edit.new, memory, scraped.items)
    if edit.repages:
        coverage = replace(coverage, horizon=coverage.pages)
        if scraped.coverage.pages < coverage.pages:
            before = _still_seen(before, edit.new, scraped.items)
    return Reference(before, coverage)


def _from_snapshots(
    memory: Memory, edit: Edit, replayed: list[Item], items: list[Item]
) -> list[Before] | None:
    current = [one for one in memory.known if one.current]
    stored = memory.items
    kept = edit.kept_fields(stored, replayed)
    sources = _align(stored, replayed, edit.identifying(kept))
    # New selectors may happen to match something else on the old page.
    as_itself = Edit(old=edit.new, new=edit.new)
    if not (_are_the_same(edit, stored, replayed) or _are_the_same(as_itself, replayed, items)):
        return None
    if len(stored) == len(replayed) and None in sources:
        sources = list(range(len(stored)))
    # A selector for a new design finds nothing on the old page, where the old one did.
    missed = [
        name
        for name in kept
        if any(has_value(item, name) for item in stored)
        and not any(has_value(item, name) for item in replayed)
        and any(has_value(item, name) for item in items)
    ]
    before = []
    for item, source in zip(replayed, sources, strict=True):
        if source is None:
            before.append(Before(item, None))
        else:
            values = {name: stored[source].get(name) for name in missed}
            before.append(Before(item | values, current[source]))
    return before


def _from_kept_fields(
    memory: Memory, edit: Edit, items: list[Item], by_old_recipe: list[Item] | None
) -> list[Before] | None:
    current = [one for one in memory.known if one.current]
    stored = memory.items
    if by_old_recipe and bool(edit.old.items) == bool(edit.new.items):
        stored = _updated(stored, edit.old, by_old_recipe, items)
    if not _are_the_same(edit, stored, items):
        return None
    kept = edit.kept_fields(stored, items)
    now = _align(items, stored, edit.identifying(kept))
    before = []
    for item, position, remembered in zip(stored, now, current, strict=True):
        # A field that cannot be compared is taken to have had its present value.
        rest = item if position is None else items[position]
        before.append(Before(rest | {name: item.get(name) for name in kept}, remembered))
    return before


def _updated(
    stored: list[Item], recipe: Recipe, old_reading: list[Item], new_reading: list[Item]
) -> list[Item]:
    """The stored items, with the new reading of each value that the old one finds unchanged."""
    updated = list(stored)
    if len(old_reading) != len(new_reading):
        return updated
    for match in Comparison(recipe).matches(stored, old_reading):
        for position in match.before if match.after else ():
            old, new, was = (
                old_reading[match.after[0]],
                new_reading[match.after[0]],
                stored[position],
            )
            moved = [name for name in was if comparable(was[name]) != comparable(old.get(name))]
            updated[position] = new | {name: was[name] for name in moved}
    return updated


def _still_seen(before: Sequence[Before], recipe: Recipe, items: list[Item]) -> list[Before]:
    """With fewer pages, the items that are no longer reached were not removed from the site."""
    matches = Comparison(recipe).matches([one.item for one in before], items)
    seen = {position for match in matches if match.after for position in match.before}
    last = max(seen, default=-1)
    return [one for position, one in enumerate(before) if position <= last]


def _are_the_same(edit: Edit, stored: Sequence[Item], items: Sequence[Item]) -> bool:
    """Whether at least half of the shorter side is on the other too."""
    names = edit.identifying(edit.kept_fields(stored, items))
    if names is None:
        return False
    old: set[Hashable]
    new: set[Hashable]
    if edit.new.text_watch:
        old, new = ({w for item in side for w in item["text"].split()} for side in (stored, items))
    else:
        old, new = ({_identity(item, names) for item in side} for side in (stored, items))
    return 2 * len(old & new) >= min(len(old), len(new))


def _align(
    among: Sequence[Item], items: Sequence[Item], names: list[str] | None
) -> list[int | None]:
    """For each of `items`, the position of the same item `among` the others."""
    positions: dict[Hashable, list[int]] = {}
    for position in reversed(range(len(among)) if names is not None else ()):
        positions.setdefault(_identity(among[position], names or []), []).append(position)
    same = (positions.get(_identity(item, names or [])) for item in items)
    return [left.pop() if left else None for left in same]


def _identity(item: Item, names: list[str]) -> Hashable:
    return comparable([item.get(name) for name in names])


def _types(recipe: Recipe, items: Sequence[Item]) -> dict[str, str | None]:
    return recipe.field_types or dict.fromkeys(name for item in items for name in item)
