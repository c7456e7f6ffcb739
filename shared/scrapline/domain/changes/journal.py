"""Writing a run's history entries."""

from collections import Counter
from dataclasses import replace
from datetime import datetime

from scrapline.domain.changes.comparison import Comparison
from scrapline.domain.changes.formers import Reference
from scrapline.domain.changes.history import Entry, EntryKind, NewKey, entry_id
from scrapline.domain.changes.ledger import Line
from scrapline.domain.changes.memory import Memory, Remembered
from scrapline.domain.changes.states import State
from scrapline.domain.items import Item
from scrapline.domain.spec.spec import Spec


class Journal:
    """The entries up to any time give the items of that time."""

    def __init__(
        self, spec: Spec, memory: Memory, run_id: str, at: datetime, *, is_silent: bool
    ) -> None:
        self._memory, self._run_id, self._at, self._is_silent = memory, run_id, at, is_silent
        self._new = Comparison(spec.recipe, at)
        earlier = memory.recipe_before(spec)
        self._old = Comparison(earlier) if earlier else self._new
        distinct = {one.entry: one.item for one in memory.remembered if earlier and one.entry}
        self._sharing = Counter(map(self._old.history_key, distinct.values()))
        self.entries: list[Entry] = []
        self.renamed: dict[str, NewKey] = {}

    def noted(self, line: Line) -> Remembered:
        """The item, with the entry that now holds its value."""
        stored, one, change = line.stored, line.next, line.change
        was_shown, is_shown = stored and stored.entry, one.state is State.SHOWN
        is_same = stored and self._old is self._new and stored.item == one.item
        is_split = bool(stored and not is_same and not self._follow_key(stored.item, one.item))
        entry = one.entry
        if change:
            entry = self._add(change.kind, change.item, change.old, self._run_id)
        elif stored and was_shown and not is_shown:
            self._add("removed", one.item)
        elif is_shown and (is_split or not was_shown):
            entry = self._add("first", one.item)
        elif (
            stored
            and is_shown
            and not is_same
            and (old := self._new.differences(stored.item, one.item))
        ):
            # It has not changed on the site, but it is read in another way.
            entry = (
                self._add("first", one.item)
                if self._is_silent
                else self._add("changed", one.item, old)
            )
        entry = entry if is_shown else ""
        return one if entry == one.entry else replace(one, entry=entry)

    def close_the_rest(self, reference: Reference) -> None:
        """The items that today's reader does not take leave history, and nobody is told."""
        accounted_for = {one.remembered.entry for one in reference.formers if one.remembered}
        rest = {r.entry: r for r in self._memory.remembered if r.entry not in accounted_for}
        for one in rest.values():
            if one.entry:
                self._add("removed", one.item, comparison=self._old)

    def _follow_key(self, was: Item, now: Item) -> bool:
        """False if its history cannot go with it, since other items had the same key."""
        old, new = self._old.history_key(was), self._new.history_key(now)
        if old != new and self._sharing[old] > 1:
            return False
        if old != new:
            self.renamed[old] = new, self._new.key(now)
        return True

    def _add(
        self,
        kind: EntryKind,
        item: Item,
        old: Item | None = None,
        reported_by: str | None = None,
        comparison: Comparison | None = None,
    ) -> str:
        entry = Entry(
            id=entry_id(self._run_id, len(self.entries)),
            at=self._at,
            kind=kind,
            key=(comparison or self._new).key(item),
            history_key=(comparison or self._new).history_key(item),
            item=item,
            old=old or {},
            run_id=reported_by,
        )
        self.entries.append(entry)
        return entry.id
