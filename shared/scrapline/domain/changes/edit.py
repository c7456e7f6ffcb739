"""The difference between two recipes, and how an item is recognised across it."""

from collections import deque
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from scrapline.domain.items import Item, comparable, name_of
from scrapline.domain.spec.keys import Trait
from scrapline.domain.spec.recipe import REST, Recipe

_SAME_WORDS = 0.7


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
    def refetches(self) -> bool:
        """Whether the site is asked in another way, and so may rightly give another page."""
        return self.moves or self.old.differs_from(self.new, Trait.REQUEST)

    @property
    def rereads(self) -> bool:
        return self.old.differs_from(self.new, Trait.EXTRACTION)

    @property
    def repages(self) -> bool:
        """Whether pages are turned in another way, and not only more or fewer of them."""
        old, new = (r.pages and replace(r.pages, max=1) for r in (self.old, self.new))
        return old != new

    @property
    def renamed_fields(self) -> dict[str, str]:
        """By its new name, the old name of each field that is otherwise as it was."""
        old, new = self.old.fields, self.new.fields
        gone = [name for name in old if name not in new]
        return {
            name: was for name in new if name not in old for was in gone if old[was] == new[name]
        }

    @property
    def refollowed_fields(self) -> tuple[str, ...]:
        """The fields of followed pages that kept their name, and are read in another way."""
        old, new = (
            {n: f for step in r.follow for n, f in step.fields.items()}
            for r in (self.old, self.new)
        )
        return tuple(name for name in new if name in old and old[name] != new[name])

    def kept_fields(self, stored: Sequence[Item], items: Sequence[Item]) -> list[str]:
        """The fields that have the same name and type before and after."""
        old, new = _types(self.old, stored), _types(self.new, items)
        return [name for name, kind in new.items() if name in old and old[name] == kind]

    def reads_alike(self, name: str) -> bool:
        """Whether a field is read from its item just as it was."""
        if name == REST and self.new.has_rest_field:
            return not self.rereads
        old, new = (
            (recipe.fields.get(name), recipe.text, recipe.product, recipe.locale)
            for recipe in (self.old, self.new)
        )
        if any(name in follow.field_types for follow in self.new.follow):
            return True  # it is not on the listing's pages, and `references` reads its own again
        return old == new and (name in self.new.fields or self.old.items == self.new.items)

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
        watched = (name for name in kept if name in self.new.watch or not self.new.watch)
        return [name for name in watched if name != REST or not self.new.has_rest_field]


def are_the_same(edit: Edit, stored: Sequence[Item], items: Sequence[Item]) -> bool:
    """Whether at least half of the shorter side is on the other too."""
    names = edit.identifying(edit.kept_fields(stored, items))
    if names is None:
        return False
    old: set[Hashable]
    new: set[Hashable]
    if edit.new.text_watch:
        old, new = ({w for item in side for w in item["text"].split()} for side in (stored, items))
    else:
        old, new = ({identity(item, names) for item in side} for side in (stored, items))
    return 2 * len(old & new) >= min(len(old), len(new))


def is_the_same_page(edit: Edit, stored: Sequence[Item], items: Sequence[Item]) -> bool:
    """For a page at a new address. Sharing a price or a few words is not enough."""
    if not (stored and items):
        return False
    if edit.new.text_watch and edit.old.text_watch:
        old, new = (set(side[0]["text"].split()) for side in (stored, items))
        return len(old & new) >= _SAME_WORDS * max(len(old), len(new))
    if edit.new.items or edit.old.items:
        return are_the_same(edit, stored, items)
    names = [name_of(stored[0]), name_of(items[0])]
    return bool(names[0]) and comparable(names[0]) == comparable(names[1])


def align(
    among: Sequence[Item], items: Sequence[Item], names: list[str] | None
) -> list[int | None]:
    """For each of `items`, the position of the same item `among` the others."""
    positions = positions_by_identity(among, names)
    same = (positions.get(identity(item, names or [])) for item in items)
    return [left.popleft() if left else None for left in same]


def positions_by_identity(
    items: Sequence[Item], names: list[str] | None
) -> dict[Hashable, deque[int]]:
    """Empty if `names` is None, since such items cannot be told apart."""
    positions: dict[Hashable, deque[int]] = {}
    for position, item in enumerate(items if names is not None else ()):
        positions.setdefault(identity(item, names or []), deque()).append(position)
    return positions


def identity(item: Item, names: list[str]) -> Hashable:
    return comparable([item.get(name) for name in names])


def _types(recipe: Recipe, items: Sequence[Item]) -> dict[str, str | None]:
    return recipe.field_types or dict.fromkeys(name for item in items for name in item)
