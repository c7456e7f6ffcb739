"""History: every item's values, from its first sighting."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from scrapline.domain.changes.comparison import Change
from scrapline.domain.items import Item, comparable

# `first` is an item that came into `items` without being news, as when watching began.
# One that leaves them without being news, as past `pages.max`, has an unreported `removed`.
EntryKind = Literal["first", "added", "changed", "removed"]
NewKey = tuple[str, Any]  # of an item that is now known by another: its history key, and the key


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    id: str
    at: datetime
    kind: EntryKind
    key: Any
    history_key: str
    item: Item
    old: Item = field(default_factory=dict)  # the former value of each field that changed
    run_id: str | None = None  # that reported it as a change; None if it was no news
    rules: tuple[str, ...] | None = None  # that fired for it; None if only its run knows

    @property
    def as_change(self) -> Change:
        kind = "added" if self.kind == "first" else self.kind
        return Change(kind, self.key, self.item, self.old, self.rules or ())


def entry_id(run_id: str, position: int) -> str:
    """The same each time that a run is projected, so that doing it twice adds nothing."""
    return f"{run_id}.{position}"


def comparable_values(entries: Sequence[Entry]) -> list[Item]:
    """One item's values, oldest first, less those that cannot be compared with today's.

    A value that moved without being reported was moved by an edit or by a better reading.
    """
    values: list[Item] = []
    for entry in entries:
        if values and entry.kind != "added":
            last, reported = values[-1], entry.old if entry.run_id else {}
            before = entry.item | reported
            compared = reported or (() if entry.run_id else last)
            moved = {n for n in compared if comparable(last.get(n)) != comparable(before.get(n))}
            values = [{n: v for n, v in item.items() if n not in moved} for item in values]
        values.append(entry.item)
    return values
