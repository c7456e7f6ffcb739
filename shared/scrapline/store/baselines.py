"""The memory behind each scrap's baseline. It never expires."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from pymongo.errors import DuplicateKeyError

from scrapline.domain import limits
from scrapline.domain.changes.baseline import Memory, Remembered, Trail
from scrapline.domain.items import Item
from scrapline.store.connection import Database, Document, time_for, translated
from scrapline.store.documents import pack, pack_snapshots, readable, unpack, unpack_snapshots


@translated
def memory(db: Database, scrap_id: str) -> Memory | None:
    document = db.latest.find_one({"_id": scrap_id})
    return None if document is None else _read(document)


@translated
def memories(db: Database, scrap_ids: Sequence[str]) -> dict[str, Memory]:
    """By scrap, and without any that is damaged."""
    found = db.latest.find({"_id": {"$in": list(scrap_ids)}})
    return dict(readable(lambda one: (one["_id"], _read(one)), found, "baseline"))


def _read(document: Document) -> Memory:
    if "known" not in document:  # its scrap is waiting for an older release's worker to finish
        return Memory(known=tuple(Remembered(item, "") for item in unpack(document["items"])))
    return Memory(
        known=tuple(_remembered(*row) for row in unpack(document["known"])),
        spec_json=document["spec"],
        snapshots=unpack_snapshots(document["snapshots"]),
        **(unpack(document["rules"]) if document.get("rules") else {}),
    )


def memory_document(memory: Memory) -> Document:
    """Raises ScrapeError if MongoDB could not hold it."""
    known = pack([_row(one) for one in memory.known])
    if len(known) > limits.STORED_BYTES:
        raise limits.too_large(
            f"Even compressed, the result is over {limits.STORED_BYTES // limits.MB} MB",
            "Extract fewer or shorter fields",
        )
    of_rules = {"alerted": memory.alerted, "doubted": memory.doubted}
    return {
        "known": known,
        "spec": memory.spec_json,
        "snapshots": pack_snapshots(memory.snapshots),
        "rules": pack(of_rules) if any(of_rules.values()) else None,
    }


def advance(db: Database, scrap_id: str, fence: int, document: Document) -> None:
    # The fence keeps a worker that wakes late from overwriting a newer run's items:
    # its filter misses, and the upsert then collides with the document that is there.
    older = {"_id": scrap_id, "fence": {"$lt": fence}}
    with suppress(DuplicateKeyError), time_for(len(document["known"]) // 50_000):
        db.latest.update_one(older, {"$set": document | {"fence": fence}}, upsert=True)


def _row(one: Remembered) -> list[Any]:
    trail = asdict(one.trail) if one.trail else None
    return [one.item, one.entry, one.current, one.listed, one.unread, trail, one.left_out]


def _remembered(
    item: Item,
    entry: str,
    current: bool,
    listed: bool,
    unread: Sequence[str] = (),
    trail: Any = None,
    left_out: bool = False,
) -> Remembered:
    followed = Trail(**trail | {"fetched_at": tuple(trail["fetched_at"])}) if trail else None
    return Remembered(item, entry, current, listed, tuple(unread), followed, left_out)
