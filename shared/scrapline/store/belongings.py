"""All that is stored for one scrap, as it leaves one database and enters another."""

from collections.abc import Iterator, Sequence

from pymongo import ReplaceOne

from scrapline.domain.errors import BadInputError
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.store import snapshots
from scrapline.store.connection import Database, Document, streamed, time_for, translated
from scrapline.store.dump_file import Record

_COLLECTIONS = ("latest", "revisions", "history", "runs", "parts", "snapshots")
_LEFT_BEHIND = "It was still pending when its run was dumped, and stayed in that database."
_AS_SLOW_AS_WRITES = 1000


def of(db: Database, scrap: Scrap) -> Iterator[Record]:
    def found(collection: str, query: Document) -> Iterator[Document]:
        return streamed(db, db.raw[collection].find(query, batch_size=500))

    yield from (("latest", memory) for memory in found("latest", {"_id": scrap.id}))
    for collection in ("revisions", "history"):
        yield from ((collection, one) for one in found(collection, {"scrap_id": scrap.id}))
    # A run that is not yet projected is not in the baseline, so the next one finds its changes.
    for run in found("runs", {"scrap_id": scrap.id, "projection": {"$exists": False}}):
        for ids in (run[name] for name in ("changes", "met") if isinstance(run.get(name), list)):
            yield from (("parts", part) for part in found("parts", {"_id": {"$in": ids}}))
        for delivery in run.get("deliveries", ()):
            if delivery.get("state", "pending") == "pending":
                delivery |= {"state": "failed", "error": _LEFT_BEHIND}
        yield "runs", run
    # Listed at once, since a cursor would lapse while their files are being read.
    files = list(found("snapshots", {"scrap_id": scrap.id, "content": {"$exists": True}}))
    yield from (("snapshots", file) for file in files)


@translated
def put(db: Database, collection: str, documents: Sequence[Document]) -> None:
    """It can be repeated."""
    if collection not in _COLLECTIONS:
        raise BadInputError(f"The dump has records of an unknown kind, {collection!r}.")
    writes = [ReplaceOne({"_id": one["_id"]}, one, upsert=True) for one in documents]
    with time_for(len(writes)):
        db.raw[collection].bulk_write(writes, ordered=False)


@translated
def clear(db: Database, scrap_id: str) -> None:
    """Before a scrap is put back under its own id, so that two pasts are not mixed."""
    # The scrap first: without it, a kill leaves nothing that could be brought back in part.
    db.scraps.delete_one({"_id": scrap_id})
    db.latest.delete_one({"_id": scrap_id})
    with time_for(_AS_SLOW_AS_WRITES):
        for collection in ("revisions", "history", "runs"):
            db.raw[collection].delete_many({"scrap_id": scrap_id})
        snapshots.expire_all(db, scrap_id)
        db.snapshots.update_many({"scrap_id": scrap_id}, {"$unset": {"content": ""}})
