"""All that is stored for one scrap, as it leaves one database and enters another."""

from collections.abc import Iterator, Sequence

from scrapline.domain.errors import BadInputError
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.store.connection import Database, Document, batches, streamed, time_for, translated
from scrapline.store.dump_file import Record
from scrapline.store.inserts import insert_missing
from scrapline.store.schema import PENDING

_COLLECTIONS = ("latest", "revisions", "history", "runs", "parts", "outbox", "snapshots")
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
        yield "runs", run
    # The deliveries of runs are queued again from the runs. A notice without one has only this.
    yield from (
        ("outbox", one) for one in found("outbox", {"scrap_id": scrap.id, "run_id": "", **PENDING})
    )
    # Listed at once, since a cursor would lapse while their files are being read.
    files = list(found("snapshots", {"scrap_id": scrap.id, "content": {"$exists": True}}))
    yield from (("snapshots", file) for file in files)


class Arrival:
    """One scrap's belongings as they are put in. Until `finish`, nothing that is here changes."""

    def __init__(self, db: Database, scrap_id: str, *, replaces: bool = False) -> None:
        self._db, self._scrap_id, self._replaces = db, scrap_id, replaces
        self.fence = 0  # the highest among them, which a run may have raised during the dump
        self._ids: dict[str, set[str]] = {collection: set() for collection in _COLLECTIONS}
        self.memory: Document | None = None
        self._lasting: list[str] = []  # the history entries that hold an item's last value
        self._pinned: list[str] = []
        self.runs_with_pending: list[str] = []

    def add(self, collection: str, documents: Sequence[Document]) -> None:
        """It can be repeated."""
        if collection not in _COLLECTIONS:
            raise BadInputError(f"The dump has records of an unknown kind, {collection!r}.")
        self.fence = max(self.fence, *(one.get("fence", 0) for one in documents))
        self._ids[collection].update(one["_id"] for one in documents)
        for one in documents:
            if collection == "history" and "expire_at" not in one:
                self._lasting.append(one["_id"])
            if one.pop("pinned_by", None) is not None:
                self._pinned.append(one["_id"])
            if any(d.get("state", "pending") == "pending" for d in one.get("deliveries", ())):
                self.runs_with_pending.append(one["_id"])
        if collection == "latest":
            (self.memory,) = documents
        _add(self._db, collection, documents, may_be_here=self._replaces)

    def finish(self) -> None:
        """Take away what is here and not in the dump, so that two pasts are not mixed."""
        _finish(self._db, self._scrap_id, self._ids, self.memory, self._lasting)
        _pin(self._db, self._scrap_id, self._pinned, self.fence)


@translated
def _add(
    db: Database, collection: str, documents: Sequence[Document], *, may_be_here: bool
) -> None:
    if (
        may_be_here and len(documents) > 1
    ):  # asking is far quicker than sending each and being refused
        here = db.raw[collection].find({"_id": {"$in": [d["_id"] for d in documents]}}, {"_id": 1})
        ids = {one["_id"] for one in here}
        documents = [one for one in documents if one["_id"] not in ids]
    for one in documents if collection == "snapshots" else ():
        # Its content may have been stored here again, under another name.
        if db.snapshots.find_one({"content": one["content"], "_id": {"$ne": one["_id"]}}):
            one["content"] += f":{one['_id']}"
    insert_missing(db.raw[collection], documents)


@translated
def _finish(
    db: Database,
    scrap_id: str,
    ids: dict[str, set[str]],
    memory: Document | None,
    lasting: list[str],
) -> None:
    if memory:
        with time_for(_AS_SLOW_AS_WRITES):
            db.latest.replace_one({"_id": scrap_id}, memory, upsert=True)
    else:
        db.latest.delete_one({"_id": scrap_id})
    for batch in batches(lasting):
        with time_for(len(batch)):
            lasts = {"$unset": {"expire_at": "", "ended_at": ""}}
            db.history.update_many({"_id": {"$in": list(batch)}}, lasts)
    for collection in ("revisions", "history", "runs"):
        with time_for(_AS_SLOW_AS_WRITES):
            here = [
                one["_id"] for one in db.raw[collection].find({"scrap_id": scrap_id}, {"_id": 1})
            ]
        for batch in batches([one for one in here if one not in ids[collection]]):
            with time_for(len(batch)):
                db.raw[collection].delete_many({"_id": {"$in": list(batch)}})


@translated
def _pin(db: Database, scrap_id: str, keys: list[str], fence: int) -> None:
    db.snapshots.update_many({"_id": {"$in": keys}}, {"$set": {"pinned_by": fence}})
    others = {"scrap_id": scrap_id, "_id": {"$nin": keys}}
    db.snapshots.update_many(others, {"$unset": {"pinned_by": ""}})
