"""The stored format's version, and the indexes. Both are set up on first use."""

from contextlib import suppress

import pymongo
from pymongo import DESCENDING, IndexModel
from pymongo.errors import DuplicateKeyError

from scrapline.domain.errors import UnavailableError
from scrapline.store.connection import Database, Document, translated

FORMAT = 1
META = {"_id": "scrapline"}
LIVE: Document = {"mode": {"$in": ["active", "paused", "suspended"]}}
REMOVED: Document = {"purge_at": {"$exists": True}}
CHANGED: Document = {"changed": True}
DEAD: Document = {"verdict": "dead"}
UNDELIVERED: Document = {"deliveries.state": "failed"}

_NEWEST = ("started_at", DESCENDING)
_INDEXES = {
    "scraps": [
        # These two are the concurrency caps: a slot can belong to only one lease.
        IndexModel("lease.slot", name="slot", unique=True, sparse=True),
        IndexModel("lease.host_slot", name="host_slot", unique=True, sparse=True),
        IndexModel("name", name="name", unique=True, partialFilterExpression=LIVE),
        IndexModel(
            ["priority", "due_at", "host", "spread"],
            name="due",
            partialFilterExpression={"due_at": {"$exists": True}},
        ),
        IndexModel([("broken", DESCENDING), "name"], name="overview", partialFilterExpression=LIVE),
        IndexModel(["name", "purge_at"], name="removed", partialFilterExpression=REMOVED),
        IndexModel("purge_at", name="purge", sparse=True),
    ],
    "runs": [
        IndexModel(["scrap_id", _NEWEST], name="of_scrap"),
        IndexModel([_NEWEST], name="newest"),
        IndexModel(["scrap_id", _NEWEST], name="changes_of_scrap", partialFilterExpression=CHANGED),
        IndexModel([_NEWEST], name="changes", partialFilterExpression=CHANGED),
        IndexModel([_NEWEST, "scrap_id"], name="dead", partialFilterExpression=DEAD),
        IndexModel([_NEWEST, "scrap_id"], name="undelivered", partialFilterExpression=UNDELIVERED),
        IndexModel("deliveries.due_at", name="deliveries_due", sparse=True),
        IndexModel("deliveries.lane", name="deliveries_lane", sparse=True),
        IndexModel("expire_at", name="expiry", expireAfterSeconds=0),
    ],
    "probes": [IndexModel("expire_at", name="expiry", expireAfterSeconds=0)],
    "charges": [
        # This is the quota: the nth charge of a period can be made only once.
        IndexModel(["account", "period", "n"], name="nth", unique=True),
        IndexModel("expire_at", name="expiry", expireAfterSeconds=0),
    ],
}
_INDEX_BUILD_SECONDS = 300


@translated
def prepare(db: Database) -> None:
    """Nothing may claim before this returns, because the unique indexes carry correctness."""
    if not check_stored_format(db):
        # $setOnInsert, so that two first uses at once cannot reset each other's limits.
        with suppress(DuplicateKeyError):
            db.meta.update_one(META, {"$setOnInsert": {"format": FORMAT}}, upsert=True)
    for collection, indexes in missing_indexes(db).items():
        with pymongo.timeout(_INDEX_BUILD_SECONDS):
            db.raw[collection].create_indexes(indexes)


@translated
def check_stored_format(db: Database) -> bool:
    """False for a database that has never been used."""
    if meta := db.meta.find_one(META):
        check_format(db, meta)
    return meta is not None


def check_format(db: Database, meta: Document) -> None:
    stored = meta.get("format", FORMAT)
    if stored != FORMAT:
        raise UnavailableError(
            f"The database {db.label} is in stored format {stored}, which is newer than this "
            f"Scrapline's format {FORMAT}. Upgrade Scrapline; nothing was changed."
        )


@translated
def missing_indexes(db: Database) -> dict[str, list[IndexModel]]:
    missing = {}
    for collection, indexes in _INDEXES.items():
        present = {index["name"] for index in db.raw[collection].list_indexes()}
        if wanted := [index for index in indexes if index.document["name"] not in present]:
            missing[collection] = wanted
    return missing
