"""Marks that a self-test's asynchronous invokes leave, to show that they arrived."""

from datetime import timedelta

from scrapline.store import meta
from scrapline.store.connection import Database, translated

_KEPT = timedelta(hours=1)


@translated
def mark_arrival(db: Database, probe: str, function: str) -> None:
    # $addToSet, because two functions arrive at once, and an event may be delivered twice.
    update = {"$addToSet": {"arrived": function}, "$set": {"expire_at": meta.read(db).now + _KEPT}}
    db.probes.update_one({"_id": probe}, update, upsert=True)


@translated
def arrivals(db: Database, probe: str) -> set[str]:
    document = db.probes.find_one({"_id": probe})
    return set(document["arrived"]) if document else set()
