"""Telling which items are the same ones, and how they differ. Order never matters."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import islice
from typing import Any, Literal

from scrapline.domain import limits
from scrapline.domain.changes.noise import Noise
from scrapline.domain.diff.passages import Passage, Setting, is_prose, passages
from scrapline.domain.hashes import fingerprint
from scrapline.domain.items import Item, comparable, digest_of_item, link_of, show
from scrapline.domain.sameness import essence
from scrapline.domain.spec.recipe import Recipe

GUID = "guid"
_MOST_TWINS = 50  # items with one key that are told apart in spite of their stamps


@dataclass(frozen=True, slots=True)
class Change:
    """Everything that happened to one item in one run."""

    kind: Literal["added", "removed", "changed"]
    key: Any
    item: Item
    old: Item = field(default_factory=dict)  # the former value of each field that changed
    rules: tuple[str, ...] = ()  # the alert rules that it fired
    setting: Setting = field(default_factory=Setting)  # of a change to a page as a whole

    @classmethod
    def of_entries(cls, entries: Sequence[Mapping[str, Any]], title: str = "") -> "Change":
        """From what `by_field` gave. An entry that was cut has its passages for its texts."""
        first, item = entries[0], {n: v for entry in entries for n, v in entry["item"].items()}
        old = {entry["field"]: entry["old"] for entry in entries if entry.get("field") is not None}
        found = [one for entry in entries for one in entry.get("passages") or ()]
        for entry in (entry for entry in entries if entry.get("cut") and "passages" in entry):
            old[entry["field"]], item[entry["field"]] = (
                "\n".join(f"{one['heading']}\n{one[side]}" for one in entry["passages"])
                for side in ("old", "new")
            )
        setting = Setting.with_headings_of(found, title)
        return cls(first["kind"], first["key"], item, old, tuple(first.get("rules") or ()), setting)

    def passages_in(self, name: str) -> list[Passage] | None:
        """None unless that field is a text."""
        old, new = self.old[name], self.item.get(name)
        return passages(old, str(new), self.setting) if is_prose(name, old, new) else None

    def by_field(self) -> Iterator[dict[str, Any]]:
        """The public shape, which has one entry for each changed field."""
        common = {"kind": self.kind, "key": self.key}
        if not self.old:
            yield common | {"item": self.item}
        for position, (name, old) in enumerate(self.old.items()):
            new = self.item.get(name)
            # Or the entries of a very wide item would grow with the square of its width.
            item = self.item if position < limits.FIELDS_WITH_ITEM else {name: new}
            entry = common | {"item": item, "field": name, "old": old, "new": new}
            if (found := self.passages_in(name)) is not None:
                entry["passages"] = [one.to_json() for one in found]
            yield entry


@dataclass(frozen=True, slots=True)
class Match:
    """One item, by its positions before and after. It has several if the page repeats it."""

    before: Sequence[int]  # empty if it is new
    after: Sequence[int]  # empty if it was not seen


class Comparison:
    """Tells items apart in the way that one recipe asks for."""

    def __init__(self, recipe: Recipe, now: datetime | None = None) -> None:
        """`now` is the time of the newer items, by which a clock among them is known."""
        self._noise = Noise(recipe, now)
        self._key, self._watch = recipe.item_key, recipe.watch
        self._listing = recipe.items is not None
        types = recipe.own_field_types or {}
        self._links = [name for name, kind in types.items() if kind == "url"]

    def key(self, item: Item) -> Any:
        values = [item.get(name) for name in self._key]
        return values[0] if len(values) == 1 else values or None

    def history_key(self, item: Item) -> str:
        """Under which an item's entries are found again."""
        if self._listing and not self._key:
            return digest_of_item(self._noise.without_rest(self._watched(item)))
        return key_digest(show(self.key(item)))

    def matches(self, before: Sequence[Item], after: Sequence[Item]) -> Iterator[Match]:
        found = self._matches(before, after)
        if not self._listing or not after:
            return found
        if self._key:
            # A feed's entry keeps its guid when its link moves, or its link when its guid does.
            has_guid = GUID in after[0] and GUID not in self._key
            return rejoined(list(found), before, after, [GUID]) if has_guid else found
        links = self._links or [
            name for name, v in after[0].items() if v and v == link_of(after[0])
        ]
        # Without a key, an item whose values moved is known by a link that is its alone.
        return rejoined(list(found), before, after, links[:1])

    def _matches(self, before: Sequence[Item], after: Sequence[Item]) -> Iterator[Match]:
        old, new = self._by_identity(before), self._by_identity(after)
        for identity, positions in new.items():
            yield from self._within(before, old.pop(identity, []), after, positions)
        for positions in old.values():
            yield from self._within(before, positions, after, [])

    def differences(self, old: Item, new: Item) -> Item:
        """The former value of each watched field that differs in more than its stamps."""
        return {
            name: old.get(name)
            for name in self._watch or {**new, **old}
            if comparable(old.get(name)) != comparable(new.get(name))
            if not self._noise.explains(name, old, new)
        }

    def in_setting(self, change: Change, page: Setting) -> Change:
        """A listing's item has a name of its own, and no part in the page's headings."""
        if self._listing:
            return change
        return replace(change, setting=self._noise.setting_of(page, change.old, change.item))

    def duplicate_warning(self, items: Sequence[Item]) -> str | None:
        if not self._key:
            return None
        counts = Counter(map(self._identity, items))
        shared = [show(self.key(item))[:60] for item in items if counts[self._identity(item)] > 1]
        if not shared:
            return None
        return (
            f"{len(shared)} items have a duplicate key "
            f"({', '.join([*dict.fromkeys(shared)][:5])}). "
            "All are kept; add a field to `key` to tell them apart."
        )

    def _watched(self, item: Item) -> Item:
        return {name: item.get(name) for name in self._watch} if self._watch else item

    def _steady(self, item: Item) -> Item:
        return self._noise.steady_part(self._watched(item))

    def _identity(self, item: Item) -> Hashable:
        if not self._listing:
            return None
        return comparable(self.key(item) if self._key else self._steady(item))

    def _by_identity(self, items: Sequence[Item]) -> dict[Hashable, list[int]]:
        groups: dict[Hashable, list[int]] = {}
        for position, item in enumerate(items):
            groups.setdefault(self._identity(item), []).append(position)
        return groups

    def _by_values(self, items: Sequence[Item], positions: list[int]) -> dict[Hashable, list[int]]:
        groups: dict[Hashable, list[int]] = {}
        for position in positions:
            groups.setdefault(comparable(self._watched(items[position])), []).append(position)
        return groups

    def _within(
        self, before: Sequence[Item], old: list[int], after: Sequence[Item], new: list[int]
    ) -> Iterator[Match]:
        """The items of one identity: one on each side, unless a key is duplicated."""
        if len(old) <= 1 and len(new) <= 1:
            yield Match(old, new)
            return
        gone, come = self._by_values(before, old), self._by_values(after, new)
        for values in [values for values in come if values in gone]:
            yield Match(gone.pop(values), come.pop(values))
        for values, positions in list(come.items())[:_MOST_TWINS]:
            alike = (
                other
                for other, its in islice(gone.items(), _MOST_TWINS)
                if not self.differences(before[its[0]], after[positions[0]])
            )
            if (other := next(alike, None)) is not None:
                yield Match(gone.pop(other), come.pop(values))
        if len(gone) == len(come) == 1:
            yield Match(*gone.values(), *come.values())
            return
        yield from (Match([], positions) for positions in come.values())
        yield from (Match(positions, []) for positions in gone.values())


def rejoined(
    matches: list[Match], before: Sequence[Item], after: Sequence[Item], names: Sequence[str]
) -> Iterator[Match]:
    """With each gone item and each new one joined, if they alone have their values in `names`."""

    def mark(item: Item) -> Hashable:
        values = [item.get(name) for name in names]
        return comparable(values) if any(value is not None for value in values) else None

    gone = {mark(before[m.before[0]]): m for m in matches if not m.after}
    come = {mark(after[m.after[0]]): m for m in matches if not m.before}
    joined = (gone.keys() & come.keys()) - {None}
    if joined:
        times = Counter(mark(before[m.before[0]]) for m in matches if m.before)
        times.update(mark(after[m.after[0]]) for m in matches if m.after)
        joined = {one for one in joined if times[one] == 2}
    partners = {id(come[one]): gone[one].before for one in joined}
    taken = {id(gone[one]) for one in joined}
    return (Match(partners.get(id(m), m.before), m.after) for m in matches if id(m) not in taken)


def key_digest(shown_key: str) -> str:
    return fingerprint(essence(shown_key))[:16]
