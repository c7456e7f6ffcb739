"""Reading scraps, and the compare-and-set by which every change to one is written."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime

from pymongo import InsertOne, UpdateOne
from pymongo.errors import BulkWriteError

from scrapline.domain.errors import UnavailableError
from scrapline.domain.scheduling.scrap import Damaged, Scrap
from scrapline.domain.searches import folded, pattern_for
from scrapline.domain.spec.applied import Location
from scrapline.domain.spec.spec import Spec
from scrapline.store import snapshots
from scrapline.store.connection import Database, Document, streamed, time_for, translated
from scrapline.store.documents import (
    read_location,
    read_scrap,
    readable,
    scrap_document,
    scrap_update,
)
from scrapline.store.inserts import only_duplicates
from scrapline.store.schema import LIVE, REMOVED

_PURGED_AT_ONCE = 10
_AS_SLOW_AS_WRITES = 200
_SPECS_SAMPLED = 200


@translated
def by_id(db: Database, scrap_id: str) -> Scrap | Damaged | None:
    document = db.scraps.find_one({"_id": scrap_id})
    return read_scrap(document) if document else None


@translated
def by_names(db: Database, names: Sequence[str]) -> dict[str, Scrap | Damaged]:
    found = db.scraps.find({"name": {"$in": list(names)}, **LIVE})
    return {document["name"]: read_scrap(document) for document in found}


@translated
def removed_by_names(db: Database, names: Sequence[str]) -> dict[str, Scrap]:
    """Those that can still be brought back."""
    found = db.scraps.find({"name": {"$in": list(names)}, **REMOVED}).sort("purge_at")
    return {scrap.name: scrap for scrap in map(read_scrap, found) if isinstance(scrap, Scrap)}


def names(db: Database, limit: int = 0) -> list[str]:
    found = db.scraps.find(LIVE, {"name": 1}).limit(limit)
    return [str(document.get("name")) for document in streamed(db, found)]


@translated
def names_with_timeout_over(db: Database, seconds: float) -> list[str]:
    on_lambda = {"priority": {"$type": "number"}}  # a place's lanes are text
    found = db.scraps.find(
        {**LIVE, **on_lambda, "timeout_ms": {"$gt": seconds * 1000}}, {"name": 1}
    )
    return sorted(document["name"] for document in found)


def every(db: Database) -> Iterator[Scrap | Damaged]:
    return map(read_scrap, streamed(db, db.scraps.find(LIVE).sort("name")))


def starting_with(db: Database, prefix: str, tag: str | None = None) -> Iterator[Scrap | Damaged]:
    found = db.scraps.find(_starting_with(prefix, tag))
    return map(read_scrap, streamed(db, found.sort("name")))


@translated
def ids_by_name(db: Database, prefix: str, tag: str | None) -> dict[str, str]:
    """Much quicker than reading the scraps, where there are thousands."""
    found = db.scraps.find(_starting_with(prefix, tag), {"name": 1})
    return {document["name"]: document["_id"] for document in found}


@translated
def with_tag(db: Database, tag: str, skip: int, limit: int) -> tuple[list[Scrap | Damaged], int]:
    """By name; and how many have it in all."""
    query = {"tags": tag, **LIVE}
    found = db.scraps.find(query).sort("name").skip(skip).limit(limit)
    return [read_scrap(document) for document in found], db.scraps.count_documents(query)


@translated
def specs_with(db: Database, key: str) -> list[Spec]:
    """Some of the specs that have that key."""
    found = db.scraps.find({"spec": {"$regex": f'"{key}":'}, **LIVE}).limit(_SPECS_SAMPLED)
    return [scrap.spec for scrap in map(read_scrap, found) if isinstance(scrap, Scrap)]


def with_in_spec(db: Database, texts: Sequence[str]) -> list[Scrap]:
    """By name: those whose spec, as JSON, holds each of the texts."""
    query = {"$and": [{"spec": {"$regex": re.escape(text)}} for text in texts], **LIVE}
    found = map(read_scrap, streamed(db, db.scraps.find(query)))
    return sorted((one for one in found if isinstance(one, Scrap)), key=lambda one: one.name)


@translated
def page(db: Database, search: str, skip: int, limit: int) -> tuple[list[Scrap | Damaged], int]:
    """Broken scraps first, then by name; and how many match in all."""
    query = LIVE | _found_by(search)
    found = db.scraps.find(query).sort([("broken", -1), ("name", 1)]).skip(skip).limit(limit)
    return [read_scrap(document) for document in found], db.scraps.count_documents(query)


@translated
def page_by_name(
    db: Database, search: str, among: Sequence[str] | None, skip: int, limit: int
) -> list[Scrap | Damaged]:
    """In an order that no run changes, so that paging misses none. `among` are ids."""
    query = LIVE | _found_by(search) | ({} if among is None else {"_id": {"$in": list(among)}})
    return list(map(read_scrap, db.scraps.find(query).sort("name").skip(skip).limit(limit)))


@translated
def removed_page(db: Database, now: datetime, skip: int, limit: int) -> list[Scrap]:
    """Those that can still be brought back, by name."""
    found = db.scraps.find({"purge_at": {"$gt": now}, "name": {"$exists": True}}, hint="removed")
    read = map(read_scrap, found.sort("name").skip(skip).limit(limit))
    return [scrap for scrap in read if isinstance(scrap, Scrap)]


@translated
def change(db: Database, scrap: Scrap, transition: Callable[[Scrap], Scrap]) -> Scrap | None:
    """Write `transition(scrap)`, starting again from the stored scrap whenever it has moved on.

    A transition that returns its argument writes nothing. None means that the scrap is gone.
    """
    while (new := transition(scrap)) is not scrap:
        if db.scraps.update_one(_unmoved(scrap), scrap_update(scrap, new)).matched_count:
            return new
        current = by_id(db, scrap.id)
        if not isinstance(current, Scrap):
            return None
        scrap = current
    return scrap


@translated
def write_many(db: Database, writes: Sequence[tuple[Scrap | None, Scrap]]) -> bool:
    """Insert or update many at once. False if any lost a race; the others still stand."""
    operations: list[InsertOne[Document] | UpdateOne] = [
        UpdateOne(_unmoved(old), scrap_update(old, new)) if old else InsertOne(scrap_document(new))
        for old, new in writes
    ]
    try:
        with time_for(len(operations)):
            result = db.scraps.bulk_write(operations, ordered=False)
    except BulkWriteError as error:
        # A duplicate key means that another writer took the slot, or the name, first.
        if error.details["writeConcernErrors"]:
            raise UnavailableError(f"MongoDB at {db.label} has no majority. Try again.") from error
        if not only_duplicates(error):
            raise
        return False
    return result.matched_count + result.inserted_count == len(operations)


@translated
def put_in_place(db: Database, old: Scrap | Damaged, new: Scrap) -> bool:
    """In one write, under the same id. False if the old one has moved on since it was read."""
    as_read = _unmoved(old) if isinstance(old, Scrap) else {"_id": old.id}
    return db.scraps.replace_one(as_read, scrap_document(new)).matched_count == 1


@translated
def purge_removed(db: Database, now: datetime) -> None:
    """Forget some of the removed scraps whose retention is over."""
    over = {"purge_at": {"$lte": now}, "lease": {"$exists": False}}
    for document in list(db.scraps.find(over, {"_id": 1}).limit(_PURGED_AT_ONCE)):
        # Taking its name and moving its rev keeps an `apply` from bringing back half of it.
        unnamed = {"$unset": {"name": ""}, "$inc": {"rev": 1}}
        if db.scraps.update_one(document | over, unnamed).matched_count:
            purge(db, document["_id"])


@translated
def purge(db: Database, scrap_id: str) -> None:
    """Remove a scrap and all that is stored of it. A tick then deletes its snapshots."""
    snapshots.expire_all(db, scrap_id)
    delete_belongings(db, scrap_id)
    delete(db, scrap_id)


@translated
def delete_belongings(db: Database, scrap_id: str) -> None:
    """But for its snapshots. It only deletes, which a full database still allows."""
    own = {"scrap_id": scrap_id}
    with time_for(_AS_SLOW_AS_WRITES):
        large = {"$or": [{name: {"$type": "array"}} for name in ("changes", "met", "projection")]}
        for run in db.runs.find(own | large, {"changes": 1, "met": 1, "projection": 1}):
            ids = [part for value in run.values() if isinstance(value, list) for part in value]
            db.parts.delete_many({"_id": {"$in": ids}})
    for collection in (db.outbox, db.runs, db.history, db.revisions, db.shares):
        with time_for(_AS_SLOW_AS_WRITES):
            collection.delete_many(own)
    db.latest.delete_one({"_id": scrap_id})


@translated
def delete(db: Database, scrap_id: str) -> None:
    db.scraps.delete_one({"_id": scrap_id})


@translated
def with_former_keep(db: Database, limit: int) -> list[Scrap]:
    found = db.scraps.find({"former_keep": {"$exists": True}}, hint="former_keep").limit(limit)
    return [scrap for scrap in map(read_scrap, found) if isinstance(scrap, Scrap)]


@translated
def by_ids(db: Database, scrap_ids: Sequence[str]) -> list[Scrap]:
    found = db.scraps.find({"_id": {"$in": list(scrap_ids)}})
    return [scrap for scrap in map(read_scrap, found) if isinstance(scrap, Scrap)]


@translated
def files(db: Database) -> dict[str, Location]:
    """By name: the file of each scrap that has one."""
    found = db.scraps.find({"applied.file": {"$type": "object"}, **LIVE}, {"name": 1, "applied": 1})
    return dict(
        readable(lambda one: (one["name"], read_location(one["applied"]["file"])), found, "scrap")
    )


def removed_starting_with(db: Database, prefix: str, tag: str | None) -> Iterator[Scrap | Damaged]:
    query = {key: value for key, value in _starting_with(prefix, tag).items() if key != "mode"}
    return map(read_scrap, streamed(db, db.scraps.find(query | REMOVED).sort("name")))


@translated
def set_aside(db: Database, seen: Document, reason: str) -> None:
    # Matching the rev that was seen keeps this from undoing a repair made meanwhile.
    db.scraps.update_one(
        {"_id": seen["_id"], "rev": {"$eq": seen.get("rev")}},
        {
            "$set": {"damaged": reason, "broken": True, "mode": "suspended"},
            "$unset": {"due_at": "", "lease": ""},
        },
    )


@translated
def repair(db: Database, damaged: Damaged, fresh: Scrap) -> None:
    """Put a fresh scrap in a damaged one's place, keeping its id and so its history."""
    newest = db.runs.find_one({"scrap_id": damaged.id}, {"fence": 1}, sort=[("started_at", -1)])
    baseline = db.latest.find_one({"_id": damaged.id}, {"fence": 1})
    fence = max([0, *(document["fence"] for document in (newest, baseline) if document)])
    document: Document = scrap_document(fresh) | {"_id": damaged.id, "fence": fence}
    # Past any that it had, since its own number cannot be read.
    revised = db.revisions.find_one({"scrap_id": damaged.id}, sort=[("number", -1)])
    document["revision"]["number"] = revised["number"] + 2 if revised else 1
    db.scraps.replace_one({"_id": damaged.id}, document)


def _found_by(search: str) -> Document:
    """By all that the overview shows of a scrap: its name, host, latest value and state."""
    if not search:
        return {}
    pattern = {"$regex": pattern_for(search.replace("\0", "")), "$options": "i"}
    texts = [{name: pattern} for name in ("name", "host", "baseline.headline")]
    word = folded(search)
    return {"$or": [*texts, {"broken": True} if word in ("failing", "broken") else {"mode": word}]}


def _starting_with(prefix: str, tag: str | None) -> Document:
    query: Document = {"name": {"$gte": prefix, "$lt": f"{prefix}\U0010ffff"}, **LIVE}
    return query if tag is None else query | {"tags": tag}


def _unmoved(scrap: Scrap) -> Document:
    # Without rev, a settle would undo a pause or an edit made during the run, and two ticks
    # could both claim one scrap.
    return {"_id": scrap.id, "rev": scrap.rev}
