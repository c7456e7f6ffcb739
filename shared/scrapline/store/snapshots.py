"""Which snapshot files exist, and until when. The files themselves are never in MongoDB.

A file's name is new each time that its content is first stored. So deleting an expired file
cannot take away one that a run has just stored again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from pymongo import UpdateOne

from scrapline.domain.hashes import new_id
from scrapline.domain.spec.recipe import Keep
from scrapline.store.connection import Database, Document, time_for, translated

_AT_ONCE = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class File:
    key: str
    size: int | None  # None until it has been written


@dataclass(frozen=True, slots=True)
class Occasion:
    """When a run saw some pages, and so how long they stay."""

    at: datetime
    keep: Keep
    is_evidence: bool  # the run failed


@translated
def reserve(db: Database, scrap_id: str, digests: Sequence[str], seen: Occasion) -> dict[str, File]:
    """A file for each digest. It is listed before it is written, so none is orphaned."""
    # The time is kept too, so that an edit of `keep` can work the expiry out again.
    times = {"failed_at" if seen.is_evidence else "seen_at": seen.at}
    times["keep_until"] = seen.at + seen.keep.for_snapshot(is_evidence=seen.is_evidence)
    contents = {f"{scrap_id}:{digest}": digest for digest in digests}
    upserts = [
        UpdateOne(
            {"content": content},
            {
                "$max": times,
                "$setOnInsert": {
                    "_id": f"snapshots/{scrap_id}/{new_id()}.gz",
                    "scrap_id": scrap_id,
                },
            },
            upsert=True,
        )
        for content in contents
    ]
    db.snapshots.bulk_write(upserts, ordered=False)
    found = db.snapshots.find({"content": {"$in": list(contents)}})
    return {contents[d["content"]]: File(d["_id"], d.get("size")) for d in found}


@translated
def mark_written(db: Database, sizes: dict[str, int]) -> None:
    updates = [UpdateOne({"_id": key}, {"$set": {"size": size}}) for key, size in sizes.items()]
    db.snapshots.bulk_write(updates, ordered=False)


@translated
def mark_lost(db: Database, key: str) -> None:
    """So that the next run to see its content writes it again."""
    db.snapshots.update_one({"_id": key}, {"$unset": {"size": ""}})


def pin(db: Database, scrap_id: str, fence: int, keys: Sequence[str]) -> None:
    """Keep these for as long as they are behind the baseline, and let the ones before go."""
    # By fence, so that a worker that wakes late cannot unpin a newer run's files.
    if keys:
        db.snapshots.update_many({"_id": {"$in": list(keys)}}, {"$max": {"pinned_by": fence}})
    older = {"scrap_id": scrap_id, "pinned_by": {"$lt": fence}}
    db.snapshots.update_many(older, {"$unset": {"pinned_by": ""}})


@translated
def keep_under(db: Database, scrap_id: str, most_bytes: int, spared: Sequence[str]) -> None:
    """Expire the oldest files that take a scrap past its cap, other than its baseline's."""
    total = {"$group": {"_id": None, "size": {"$sum": "$size"}}}
    own: Document = {"scrap_id": scrap_id}
    excess = next(db.snapshots.aggregate([{"$match": own}, total]), {}).get("size", 0) - most_bytes
    if excess <= 0:
        return
    doomed = []
    loose = own | {"pinned_by": None, "_id": {"$nin": list(spared)}}
    for document in db.snapshots.find(loose, hint="of_scrap").sort("keep_until"):
        doomed.append(document["_id"])
        if (excess := excess - document.get("size", 0)) <= 0:
            break
    db.snapshots.update_many({"_id": {"$in": doomed}}, {"$set": {"keep_until": _AT_ONCE}})


def expire_all(db: Database, scrap_id: str) -> None:
    expired = {"$set": {"keep_until": _AT_ONCE}, "$unset": {"pinned_by": ""}}
    with time_for(200):
        db.snapshots.update_many({"scrap_id": scrap_id}, expired)


@translated
def take_expired(db: Database, now: datetime, scrap_id: str | None, limit: int) -> list[str]:
    """Files to delete. No run will use them again; call `forget` once they are gone."""
    expired: Document = {"pinned_by": None, "keep_until": {"$lte": now}}
    if scrap_id:
        expired["scrap_id"] = scrap_id
    found = db.snapshots.find(expired, {"_id": 1}, hint="expired").limit(limit)
    if not (keys := [document["_id"] for document in found]):
        return []
    # A run may reserve one between the read and this write, and then it is no longer expired.
    db.snapshots.update_many({"_id": {"$in": keys}, **expired}, {"$unset": {"content": ""}})
    taken = db.snapshots.find({"_id": {"$in": keys}, "content": {"$exists": False}}, {"_id": 1})
    return [document["_id"] for document in taken]


@translated
def keys_of(db: Database, scrap_id: str) -> list[str]:
    return [document["_id"] for document in db.snapshots.find({"scrap_id": scrap_id}, {"_id": 1})]


@translated
def forget(db: Database, keys: Sequence[str]) -> None:
    db.snapshots.delete_many({"_id": {"$in": list(keys)}})


@translated
def seen_at(db: Database, keys: Sequence[str]) -> dict[str, datetime | None]:
    """For each of these files that is still kept: when a good run last stored it, if known."""
    kept = {"_id": {"$in": list(keys)}, "content": {"$exists": True}, "size": {"$exists": True}}
    return {document["_id"]: document.get("seen_at") for document in db.snapshots.find(kept)}
