"""Items to look through: a scrap's present and removed ones, one item's past, and a tag's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from scrapline.domain.changes.comparison import Comparison
from scrapline.domain.changes.history import Entry
from scrapline.domain.items import Item
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.results import TagInfo
from scrapline.store import history, memories, reports, scraps
from scrapline.store.connection import Database

MOST_REMOVED, MOST_ENTRIES = 5000, 5000
_MOST_EARLIER = 3000


@dataclass(frozen=True, slots=True, kw_only=True)
class ItemHistory:
    """One item's."""

    entries: list[Entry]  # oldest first, and at most the newest MOST_ENTRIES
    present: list[Item]  # none if it has gone, and several if its key is duplicated

    @property
    def item(self) -> Item:
        return self.present[0] if self.present else self.entries[-1].item


@dataclass(frozen=True, slots=True, kw_only=True)
class Move:
    """What last happened to an item on its site."""

    at: datetime
    is_added: bool
    old: Item  # the former value of each field that changed then
    former: Any = None  # of the field that leads its listing, whenever that last changed


def moves(db: Database, scrap: Scrap, lead: str | None) -> dict[str, Move]:
    """By history key, for the present items that have moved since they were first seen."""
    memory = memories.memories(db, [scrap.id]).get(scrap.id)
    ids = [one.entry for one in (memory.remembered if memory else ()) if one.entry]
    latest = list(history.moves(db, ids))
    # The last entry may be of another field, or of an edit.
    open_keys = [
        one.history_key
        for one in latest
        if one.kind == "changed" and not (one.run_id and (lead is None or lead in one.old))
    ]
    earlier = history.last_reported(db, scrap.id, open_keys, _MOST_EARLIER) if open_keys else ()
    found: dict[str, Move] = {}
    for entry in (one for one in (*latest, *earlier) if one.run_id and one.kind != "removed"):
        first = Move(at=entry.at, is_added=entry.kind == "added", old=entry.old)
        move = found.setdefault(entry.history_key, first)
        if lead and move.former is None:
            found[entry.history_key] = replace(move, former=entry.old.get(lead))
    return found


def removed(db: Database, scrap: Scrap, present: list[Item]) -> Iterator[tuple[Item, datetime]]:
    """Each with when it went, the latest first, from the last MOST_REMOVED removals."""
    comparison, seen = Comparison(scrap.spec.recipe), None
    for entry in history.removals(db, scrap.id, MOST_REMOVED):
        if seen is None:
            seen = set(map(comparison.history_key, present))
        if entry.history_key not in seen:
            seen.add(entry.history_key)
            yield entry.item, entry.at


def past_of(
    db: Database, scrap: Scrap, history_key: str, present: list[Item]
) -> ItemHistory | None:
    newest = history.find(
        db, scrap.id, history_key=history_key, oldest_first=False, limit=MOST_ENTRIES
    )
    key_of = Comparison(scrap.spec.recipe).history_key
    past = ItemHistory(
        entries=list(newest)[::-1],
        present=[item for item in present if key_of(item) == history_key],
    )
    if past.entries or past.present:
        return past
    renamed = history.present_key(db, scrap.id, history_key)
    return past_of(db, scrap, renamed, present) if renamed else None


def tags(db: Database) -> list[TagInfo]:
    return [TagInfo(tag=tag, scraps=n, broken=broken) for tag, n, broken in reports.tag_counts(db)]


def of_tag(db: Database, tag: str, skip: int, limit: int) -> tuple[list[Scrap], int]:
    """By name; and how many have the tag."""
    stored, total = scraps.with_tag(db, tag, skip, limit)
    return [scrap for scrap in stored if isinstance(scrap, Scrap)], total


def latest_of(db: Database, found: Sequence[Scrap]) -> Iterator[tuple[Scrap, Item]]:
    """Each item with its scrap. A scrap that has none comes once, with an empty one."""
    for scrap, memory in memories.in_turn(db, found):
        yield from ((scrap, item) for item in (memory and memory.items) or [{}])
