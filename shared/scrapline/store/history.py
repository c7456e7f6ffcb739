"""Every item's entries. The one that holds an item's last known value has no expiry."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from pymongo import UpdateMany

from scrapline.domain import limits
from scrapline.domain.changes.history import Entry, comparable_values
from scrapline.domain.items import Item
from scrapline.domain.scheduling.run import Run
from scrapline.store.connection import Database, Document, batches, streamed, time_for, translated
from scrapline.store.documents import pack, readable, unpack
from scrapline.store.inserts import insert_missing
from scrapline.store.schema import GONE
from scrapline.store.streams import merged


def entry_document(scrap_id: str, entry: Entry, expire_at: datetime | None) -> Document:
    values = pack([entry.key, entry.item, entry.old])
    if len(values) > limits.STORED_BYTES:  # the entry before it has the old values too
        values = pack([entry.key, entry.item, {}])
    document = {"_id": entry.id, "scrap_id": scrap_id, "key": entry.history_key, "at": entry.at}
    document |= {"kind": entry.kind, "values": values}
    if entry.run_id:
        document["reported"] = True
    if entry.rules is not None:
        document["rules"] = list(entry.rules)
    if expire_at:
        document["expire_at"] = expire_at
    if entry.kind == "removed":
        document["ended_at"] = entry.at
    return document


def _values(document: Document) -> tuple[Any, Item, Item]:
    key, item, old = unpack(document["values"])
    return unpack(document["new_key"]) if "new_key" in document else key, item, old


def read_entry(document: Document) -> Entry:
    key, item, old = _values(document)
    return Entry(
        id=document["_id"],
        at=document["at"],
        kind=document["kind"],
        key=key,
        history_key=document["key"],
        item=item,
        old=old,
        run_id=document["_id"].partition(".")[0] if document.get("reported") else None,
        rules=tuple(document["rules"]) if "rules" in document else None,
    )


def add(db: Database, documents: Sequence[Document]) -> None:
    insert_missing(db.history, documents)


def expire(db: Database, entry_ids: Sequence[str], ended_at: datetime, at: datetime) -> None:
    times = {"$set": {"ended_at": ended_at, "expire_at": at}}
    for batch in batches(entry_ids):
        with time_for(len(batch)):
            db.history.update_many({"_id": {"$in": list(batch)}}, times)


def rename(db: Database, scrap_id: str, keys: Sequence[Sequence[Any]], run: Run) -> None:
    """An item's earlier entries go with it to its new key.

    Each of `keys` is the old history key, the new one, and the new key itself, packed.
    """
    # The fence makes this safe to repeat, even where one item takes the old key of another.
    earlier = {"at": {"$lt": run.started_at}, "renamed_by": {"$not": {"$gte": run.fence}}}
    first_key = {"first_key": {"$ifNull": ["$first_key", "$key"]}}
    for batch in batches(keys):
        updates = [
            UpdateMany(
                {"scrap_id": scrap_id, "key": old, **earlier},
                [{"$set": {**first_key, "key": new, "new_key": packed, "renamed_by": run.fence}}],
                hint="of_item",
            )
            for old, new, packed in batch
        ]
        with time_for(len(batch)):
            db.history.bulk_write(updates, ordered=False)


def present_key(db: Database, scrap_id: str, history_key: str) -> str | None:
    """Of the item that once had this one. A link from an old change still names that."""
    found = db.history.find_one({"scrap_id": scrap_id, "first_key": history_key}, hint="of_scrap")
    return found["key"] if found else None


def values_of(db: Database, scrap_id: str, history_keys: Sequence[str]) -> dict[str, list[Item]]:
    """Each item's stored values, oldest first."""
    found: dict[str, list[Entry]] = {}
    for batch in batches(history_keys):
        query = {"scrap_id": scrap_id, "key": {"$in": list(batch)}}
        cursor = db.history.find(query, hint="of_item", batch_size=500).sort(
            [("key", 1), ("at", 1)]
        )
        for entry in readable(read_entry, streamed(db, cursor), "history entry"):
            found.setdefault(entry.history_key, []).append(entry)
    return {key: comparable_values(entries) for key, entries in found.items()}


def observations(
    db: Database, scrap_ids: Sequence[str], history_key: str | None, since: datetime | None
) -> Iterator[tuple[str, datetime, Any, Any, Item]]:
    """Oldest first: each entry's scrap id, time, kind, key and item. There may be millions."""
    query: Document = {"key": history_key} if history_key else {}
    query |= {"at": {"$gte": since}} if since else {}
    index = "of_item" if history_key else "of_scrap"
    needed = dict.fromkeys(("scrap_id", "at", "kind", "values", "new_key"), 1)
    found = merged(
        db,
        db.history,
        scrap_ids,
        query,
        index=index,
        order=("at", 1),
        projection=needed,
        batch_size=1000,
    )
    return readable(
        lambda d: (d["scrap_id"], d["at"], d["kind"], *_values(d)[:2]), found, "history entry"
    )


def find(
    db: Database,
    scrap_id: str,
    *,
    history_key: str | None = None,
    since: datetime | None = None,
    oldest_first: bool = True,
    limit: int = 0,
) -> Iterator[Entry]:
    query: Document = {"scrap_id": scrap_id}
    if history_key:
        query["key"] = history_key
    if since:
        query["at"] = {"$gte": since}
    found = db.history.find(query, hint="of_item" if history_key else "of_scrap", batch_size=500)
    found = found.sort("at", 1 if oldest_first else -1).limit(limit)
    return readable(read_entry, streamed(db, found), "history entry")


@translated
def true_at(db: Database, scrap_id: str, moment: datetime) -> list[Entry]:
    """The entries that held its items then, of those that are kept. Oldest first."""
    until_then = {"scrap_id": scrap_id, "at": {"$lte": moment}}
    unended = until_then | {"ended_at": {"$not": {"$lte": moment}}, "kind": {"$ne": "removed"}}
    found, undated = [], {}
    for one in streamed(db, db.history.find(unended, hint="of_scrap").sort("at", 1)):
        if "expire_at" in one and "ended_at" not in one:
            undated[one["key"]] = one  # before format 3, only the item's next entry says when
        else:
            found.append(one)
    for batch in batches(list(undated)):
        latest = {"$group": {"_id": "$key", "at": {"$max": "$at"}}}
        pipeline: list[Document] = [{"$match": until_then | {"key": {"$in": list(batch)}}}, latest]
        groups = db.history.aggregate(pipeline, hint="of_item")
        found += [undated[g["_id"]] for g in groups if undated[g["_id"]]["at"] == g["at"]]
    found.sort(key=lambda one: (one["at"], len(one["_id"]), one["_id"]))
    return list(readable(read_entry, found, "history entry"))


@translated
def last_time(db: Database, scrap_id: str, until: datetime) -> datetime | None:
    """Of its last entry up to then."""
    query = {"scrap_id": scrap_id, "at": {"$lte": until}}
    found = db.history.find_one(query, {"at": 1}, hint="of_scrap", sort=[("at", -1)])
    return found["at"] if found else None


def moves(db: Database, entry_ids: Sequence[str]) -> Iterator[Entry]:
    """Of those entries, the ones that are no first sighting."""
    for batch in batches(entry_ids):
        found = db.history.find({"_id": {"$in": list(batch)}, "kind": {"$ne": "first"}})
        yield from readable(read_entry, streamed(db, found), "history entry")


def last_reported(
    db: Database, scrap_id: str, history_keys: Sequence[str], limit: int
) -> Iterator[Entry]:
    """Of those items, newest first."""
    query = {"scrap_id": scrap_id, "key": {"$in": list(history_keys)}, "reported": True}
    found = db.history.find(query, hint="of_item").sort("at", -1).limit(limit)
    return readable(read_entry, streamed(db, found), "history entry")


def removals(db: Database, scrap_id: str, limit: int) -> Iterator[Entry]:
    """Those that were reported, newest first."""
    query = {"scrap_id": scrap_id, "reported": True, **GONE}
    found = db.history.find(query, hint="gone").sort("at", -1)
    return readable(read_entry, streamed(db, found.limit(limit)), "history entry")
