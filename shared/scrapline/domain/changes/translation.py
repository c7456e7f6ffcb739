"""The stored items, as an edited recipe would have read them when they were stored."""

from collections.abc import Sequence
from typing import Any

from scrapline.domain.changes.comparison import Comparison
from scrapline.domain.changes.edit import Edit, align, are_the_same
from scrapline.domain.changes.formers import Former
from scrapline.domain.changes.health import has_value
from scrapline.domain.changes.memory import Memory, Remembered
from scrapline.domain.changes.moved_links import with_links_moved
from scrapline.domain.changes.old_pages import OldPages, Reread, reread
from scrapline.domain.items import Item, comparable

_UNKNOWN = object()


def repaired(edit: Edit, memory: Memory, items: list[Item]) -> list[Former] | None:
    """A repair reads the same things in another way, so the stored values stand.

    None if the run's items are not those, as after a proposal with other content.
    """
    moved = with_links_moved(edit.new, [one.item for one in memory.remembered], items)
    if not are_the_same(edit, moved, items):
        return None
    kept = edit.kept_fields(moved, items)
    added = [name for name in edit.new.field_types or () if name not in kept]
    return [
        Former({name: item[name] for name in kept if name in item}, one, (*one.unknown, *added))
        for item, one in zip(moved, memory.remembered, strict=True)
    ]


class Translation:
    def __init__(
        self, edit: Edit, memory: Memory, items: list[Item], pages: OldPages, by_old: Sequence[Item]
    ) -> None:
        self._edit, self._memory, self._items, self._pages = edit, memory, items, pages
        self._stored = [one.item for one in memory.remembered]
        self._current, self._is_stale = memory.in_sight, pages.are_stale()
        self._kept = edit.kept_fields(self._stored, items)
        self._replayed = self._if_recognised(pages.rows(memory.snapshots))
        self._renamed = edit.renamed_fields
        self._by_old, self._redesigned = by_old, not by_old
        self._names = list(dict.fromkeys(name for item in items for name in item))

    def formers(self) -> list[Former] | None:
        """None if they are not recognisably the items that the run found."""
        if not (self._replayed or self._recognised_without_snapshots()):
            return None
        remembered = self._memory.remembered
        found = [Reread()] * len(remembered)
        if self._replayed:
            found = reread(remembered, self._pages, self._identifying)
        then = [one.item for one in found]
        seen_by_old = self._partners(self._stored, self._by_old, Comparison(self._edit.old))
        now = self._present(then, seen_by_old)
        formers = []
        for one, replayed, by_old, present in zip(remembered, then, seen_by_old, now, strict=True):
            # The old recipe still finds it and the new one never did, so it is no longer wanted.
            if not (by_old and present is None and replayed is None):
                formers.append(self._translated(one, replayed, by_old, present))
        return formers + [Former(item, None) for item in self._newly_watched(formers, then, now)]

    def _if_recognised(self, replayed: list[Item]) -> list[Item]:
        """New selectors may happen to match something else on the old page."""
        as_itself = Edit(old=self._edit.new, new=self._edit.new)
        same = are_the_same(self._edit, self._current, replayed)
        return replayed if same or are_the_same(as_itself, replayed, self._items) else []

    def _recognised_without_snapshots(self) -> bool:
        if are_the_same(self._edit, self._current, self._items):
            return True
        as_itself = Edit(old=self._edit.old, new=self._edit.old)
        lines_up = len(self._by_old) == len(self._items)
        return lines_up and are_the_same(as_itself, self._current, self._by_old)

    def _translated(
        self, one: Remembered, replayed: Item | None, by_old: Item | None, present: Item | None
    ) -> Former:
        values = {
            name: self._former(name, one, replayed, by_old, present)
            for name in self._names or self._kept
        }
        unknown = tuple(name for name, value in values.items() if value is _UNKNOWN)
        known = {name: value for name, value in values.items() if value is not _UNKNOWN}
        return Former((present or {}) | known, one, unknown)

    def _former(
        self,
        name: str,
        one: Remembered,
        replayed: Item | None,
        by_old: Item | None,
        present: Item | None,
    ) -> Any:
        if (was := self._renamed.get(name, "")) in one.item and was not in one.unknown:
            return one.item[was]
        is_kept = name in self._kept and name not in one.unknown
        stored = one.item.get(name) if is_kept else _UNKNOWN
        if is_kept and self._edit.reads_alike(name):
            return stored
        had_value = is_kept and has_value(one.item, name)
        then = replayed.get(name, _UNKNOWN) if replayed and name not in one.outdated else _UNKNOWN
        now = present.get(name) if present else _UNKNOWN
        if had_value and (self._redesigned or (by_old and not has_value(by_old, name))):
            # Its selector has died, so the new one is meant to read the same thing.
            return then if _equal(then, now) else stored
        if _equal(then, stored) or (had_value and then in (None, [])):
            return stored
        is_fresh = (
            not self._is_stale and one.origin and one.origin.pages[0] in self._memory.snapshots
        )
        if then is not _UNKNOWN and (is_fresh or name in self._edit.new.item_key):
            return then
        if is_kept and by_old and not _equal(by_old.get(name), stored):
            return stored if then is _UNKNOWN else then  # the old recipe sees it move
        # An item that is out of sight gives no sign that its field now means something else.
        if is_kept and not (by_old or present):
            return stored if then is _UNKNOWN else then
        return stored if self._redesigned else _UNKNOWN

    def _present(self, then: list[Item | None], by_old: list[Item | None]) -> list[Item | None]:
        """Each stored item among the run's, by whichever reading can follow it there."""
        new = Comparison(self._edit.new)
        replayed = [item for item in then if item]
        via_replay = dict(
            zip(map(id, replayed), self._partners(replayed, self._items, new), strict=True)
        )
        today = self._across_the_edit(self._by_old, self._items)
        via_old = dict(zip(map(id, self._by_old), today, strict=True))
        direct = _at(self._items, align(self._items, self._stored, self._identifying))
        return [
            via_replay.get(id(one)) or via_old.get(id(other)) or found
            for one, other, found in zip(then, by_old, direct, strict=True)
        ]

    def _newly_watched(
        self, formers: list[Former], then: list[Item | None], now: list[Item | None]
    ) -> list[Item]:
        """The items that were there all along, but that only the new recipe takes."""
        accounted_for = {id(item) for item in (*then, *now)}
        if not self._replayed:
            accounted_for |= set(map(id, self._across_the_edit(self._by_old, self._items)))
            unseen = (item for item in self._items if id(item) not in accounted_for)
            return [] if self._redesigned else list(unseen)
        extra = [item for item in self._replayed if id(item) not in accounted_for]
        comparison = Comparison(self._edit.new)
        # An item that awaits `confirm` is on these pages too, though it comes from earlier ones.
        known = self._partners(extra, [one.item for one in formers], comparison)
        extra = [item for item, former in zip(extra, known, strict=True) if former is None]
        present = self._partners(extra, self._items, comparison)
        if self._is_stale or self._redesigned:
            return [item for item in present if item and id(item) not in accounted_for]
        return [(today or {}) | item for item, today in zip(extra, present, strict=True)]

    @property
    def _identifying(self) -> list[str] | None:
        return self._edit.identifying(self._kept)

    def _across_the_edit(self, old: Sequence[Item], new: Sequence[Item]) -> list[Item | None]:
        """Two readings of the same pages. If their values do not pair them, their order does."""
        found = _at(new, align(new, old, self._identifying))
        in_order = len(old) == len(new) or (self._identifying is None and len(new) < len(old))
        if in_order and None in found[: len(new)]:
            return [*new, *[None] * (len(old) - len(new))]
        return found

    @staticmethod
    def _partners(
        items: Sequence[Item], among: Sequence[Item], comparison: Comparison
    ) -> list[Item | None]:
        partners: list[Item | None] = [None] * len(items)
        for match in comparison.matches(items, among):
            for position in match.before if match.after else ():
                partners[position] = among[match.after[0]]
        return partners


def _at(items: Sequence[Item], positions: list[int | None]) -> list[Item | None]:
    return [None if position is None else items[position] for position in positions]


def _equal(one: Any, other: Any) -> bool:
    return _UNKNOWN not in (one, other) and comparable(one) == comparable(other)
