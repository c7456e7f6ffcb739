"""Items to look through: a scrap's present and removed ones, one item's past, and a tag's."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from scrapline.domain.changes.comparison import Comparison
from scrapline.domain.changes.history import Entry
from scrapline.domain.items import Item
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.results import TagInfo
from scrapline.store import history, memories, reports, scraps
from scrapline.store.connection import Database

MOST_REMOVED, MOST_ENTRIES = 5000, 5000


@dataclass(frozen=True, slots=True, kw_only=True)
class ItemHistory:
    """One item's."""

    entries: list[Entry]  # oldest first, and at most the newest MOST_ENTRIES
    present: list[Item]  # none if it has gone, and several if its key is duplicated

    @property
    def item(self) -> Item:
        return self.present[0] if self.present else self.entries[-1].item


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


def latest_of_tag(
    db: Database, tag: str, skip: int, limit: int
) -> tuple[list[tuple[Scrap, Item]], int]:
    """Each scrap with its one item, or with none if it is a listing; and how many have the tag."""
    stored, total = scraps.with_tag(db, tag, skip, limit)
    found = [scrap for scrap in stored if isinstance(scrap, Scrap)]
    single = [scrap.id for scrap in found if "items" not in scrap.spec.keys]
    latest = {key: memory.items for key, memory in memories.memories(db, single).items()}
    return [(scrap, next(iter(latest.get(scrap.id, ())), {})) for scrap in found], total
