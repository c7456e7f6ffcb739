"""The stored items, as an edited recipe would have read them when they were stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from scrapline.domain.changes.baseline import Before, Memory, Remembered
from scrapline.domain.changes.comparison import Comparison
from scrapline.domain.changes.edit import Edit, align, are_the_same
from scrapline.domain.changes.health import has_value
from scrapline.domain.items import Item, comparable

_UNKNOWN = object()


@dataclass(frozen=True, slots=True, kw_only=True)
class CrossReadings:
    """Each recipe tried on the other's pages. None where it does not work, or there are none."""

    old_pages_by_new: list[Item] | None = None
    new_pages_by_old: list[Item] | None = None
    # An unchanged run keeps no pages, so what the old recipe did not read may have moved since.
    old_pages_are_stale: bool = False


class Translation:
    def __init__(
        self, edit: Edit, memory: Memory, items: list[Item], readings: CrossReadings
    ) -> None:
        self._edit, self._known, self._items = edit, memory.known, items
        self._stored = [one.item for one in memory.known]
        self._current, self._is_stale = memory.items, readings.old_pages_are_stale
        self._kept = edit.kept_fields(self._stored, items)
        self._replayed = self._if_recognised(readings.old_pages_by_new or [])
        self._by_old = readings.new_pages_by_old or []
        self._redesigned = not self._by_old
        self._names = list(dict.fromkeys(name for item in items for name in item))

    def items(self) -> list[Before] | None:
        """None if they are not recognisably the ones that the run found."""
        seen_by_old = self._partners(self._stored, self._by_old, Comparison(self._edit.old))
        then = self._across_the_edit(self._stored, self._replayed)
        now = self._present(then, seen_by_old)
        if not (self._replayed or self._recognised_without_snapshots()):
            return None
        before = []
        for one, replayed, by_old, present in zip(self._known, then, seen_by_old, now, strict=True):
            # The old recipe still finds it and the new one never did, so it is no longer wanted.
            if not (by_old and present is None and replayed is None):
                before.append(self._before(one, replayed, by_old, present))
        return before + [Before(item, None) for item in self._newly_watched(then, now)]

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

    def _before(
        self, one: Remembered, replayed: Item | None, by_old: Item | None, present: Item | None
    ) -> Before:
        values = {
            name: self._former(name, one, replayed, by_old, present)
            for name in self._names or self._kept
        }
        unread = tuple(name for name, value in values.items() if value is _UNKNOWN)
        item = values | {name: (present or {}).get(name) for name in unread}
        keys = (Comparison(self._edit.old), one.item), (Comparison(self._edit.new), item)
        renamed = len({comparison.history_key(of) for comparison, of in keys}) > 1
        return Before(item, one, unread, renamed)

    def _former(
        self,
        name: str,
        one: Remembered,
        replayed: Item | None,
        by_old: Item | None,
        present: Item | None,
    ) -> Any:
        is_kept = name in self._kept and name not in one.unread
        stored = one.item.get(name) if is_kept else _UNKNOWN
        if is_kept and self._edit.reads_alike(name):
            return stored
        had_value = is_kept and has_value(one.item, name)
        then = replayed.get(name, _UNKNOWN) if replayed else _UNKNOWN
        now = present.get(name) if present else _UNKNOWN
        if had_value and (self._redesigned or (by_old and not has_value(by_old, name))):
            # Its selector has died, so the new one is meant to read the same thing.
            return then if _equal(then, now) else stored
        if _equal(then, stored) or (had_value and then in (None, [])):
            return stored
        if then is not _UNKNOWN and (not self._is_stale or name in self._edit.new.item_key):
            return then
        if is_kept and by_old and not _equal(by_old.get(name), stored):
            return stored if then is _UNKNOWN else then  # the old recipe sees it move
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

    def _newly_watched(self, then: list[Item | None], now: list[Item | None]) -> list[Item]:
        """The items that were there all along, but that only the new recipe takes."""
        accounted_for = {id(item) for item in (*then, *now)}
        if not self._replayed:
            accounted_for |= set(map(id, self._across_the_edit(self._by_old, self._items)))
            unseen = (item for item in self._items if id(item) not in accounted_for)
            return [] if self._redesigned else list(unseen)
        extra = [item for item in self._replayed if id(item) not in accounted_for]
        present = self._partners(extra, self._items, Comparison(self._edit.new))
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
