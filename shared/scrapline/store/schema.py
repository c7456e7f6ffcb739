"""The stored format's version, and the indexes. Both are set up on first use."""

from collections.abc import Iterable
from contextlib import suppress

import pymongo
from pymongo import DESCENDING, IndexModel
from pymongo.errors import DuplicateKeyError

from scrapline.domain.errors import UnavailableError
from scrapline.store.connection import Database, Document, translated
from scrapline.store.documents import FORMAT

META = {"_id": "scrapline"}
LIVE: Document = {"mode": {"$in": ["active", "paused", "suspended"]}}
REMOVED: Document = {"purge_at": {"$exists": True}}
CHANGED: Document = {"changed": True}
# As `Run.is_a_version`.
IS_A_VERSION: Document = {
    "$and": [{"$eq": ["$outcome", "ok"]}, {"$or": ["$changed", "$silent", "$snapshots"]}]
}
GONE: Document = {"kind": "removed"}
DEAD: Document = {"verdict": "dead"}
PENDING: Document = {"due_at": {"$exists": True}}
BUNDLES: Document = {"number": {"$exists": True}}
UNDELIVERED: Document = {"state": "failed"}

_NEWEST = ("started_at", DESCENDING)
_EXPIRY = IndexModel("expire_at", name="expiry", expireAfterSeconds=0)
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
        IndexModel("tags", name="tags", sparse=True),
        IndexModel("purge_at", name="purge", sparse=True),
        IndexModel("former_keep", name="former_keep", sparse=True),
    ],
    "runs": [
        IndexModel(["scrap_id", _NEWEST], name="of_scrap"),
        IndexModel([_NEWEST], name="newest"),
        IndexModel(["scrap_id", _NEWEST], name="changes_of_scrap", partialFilterExpression=CHANGED),
        IndexModel([_NEWEST], name="changes", partialFilterExpression=CHANGED),
        IndexModel([_NEWEST, "scrap_id"], name="dead", partialFilterExpression=DEAD),
        IndexModel("earlier.ids", name="folded", sparse=True),
        _EXPIRY,
    ],
    "history": [
        IndexModel(["scrap_id", "key", "at"], name="of_item"),
        IndexModel(["scrap_id", "at"], name="of_scrap"),
        IndexModel(["scrap_id", ("at", DESCENDING)], name="gone", partialFilterExpression=GONE),
        _EXPIRY,
    ],
    "outbox": [
        IndexModel(["due_at", "channel_id"], name="due", partialFilterExpression=PENDING),
        IndexModel(["channel_id", "due_at", "lane"], name="lanes", partialFilterExpression=PENDING),
        IndexModel(["lane", "fence", "position"], name="order", partialFilterExpression=PENDING),
        # This is what puts a part in only one bundle: a channel's nth can be made only once.
        IndexModel(
            ["channel_id", "number"], name="bundles", unique=True, partialFilterExpression=BUNDLES
        ),
        IndexModel(["scrap_id", "channel_id"], name="of_scrap"),
        IndexModel("at", name="undelivered", partialFilterExpression=UNDELIVERED),
        _EXPIRY,
    ],
    "snapshots": [
        # This is what stores a page once, however many runs see it at the same time.
        IndexModel("content", name="content", unique=True, sparse=True),
        IndexModel(["pinned_by", "keep_until"], name="expired"),
        IndexModel("scrap_id", name="of_scrap"),
    ],
    "revisions": [IndexModel("scrap_id", name="of_scrap"), _EXPIRY],
    "parts": [_EXPIRY],
    "probes": [_EXPIRY],
    "logins": [_EXPIRY],
    "sessions": [_EXPIRY],
    "guesses": [_EXPIRY],
    "charges": [
        # This is the quota: the nth charge of a period can be made only once.
        IndexModel(["account", "period", "n"], name="nth", unique=True),
        _EXPIRY,
    ],
}
_WITH_GUARDS = ("scraps", "charges")  # whose indexes are the caps and the quotas
_INDEX_BUILD_SECONDS = 300


@translated
def prepare(db: Database) -> None:
    """For whoever must not upgrade the database. Others call `migrations.prepare`."""
    meta = stored_meta(db)
    check_format(db, meta)
    if "upgrade" in meta:
        raise UnavailableError(
            f"The database ({db.label}) is being upgraded, which waits for any run that an older "
            "Scrapline began. Try again in a minute."
        )
    make_indexes(db)


@translated
def stored_meta(db: Database) -> Document:
    if meta := db.meta.find_one(META):
        return meta
    # $setOnInsert, so that two first uses at once cannot reset each other's limits.
    with suppress(DuplicateKeyError):
        db.meta.update_one(META, {"$setOnInsert": {"format": FORMAT}}, upsert=True)
    return db.meta.find_one(META) or {}


def check_format(db: Database, meta: Document) -> None:
    stored = meta.get("format", FORMAT)
    if isinstance(stored, int) and stored < FORMAT:
        raise UnavailableError(
            f"The database ({db.label}) is in stored format {stored}, which is older than this "
            f"Scrapline's format {FORMAT}. Upgrading it from here would stop its stack, so deploy "
            "this release first (`make deploy`), and its tick will upgrade it. Nothing was changed."
        )
    if stored != FORMAT:
        raise UnavailableError(
            f"The database ({db.label}) is in stored format {stored}, which is newer than this "
            f"Scrapline's format {FORMAT}. Upgrade Scrapline; nothing was changed."
        )


@translated
def make_indexes(db: Database) -> None:
    """Nothing may claim before this returns, because the unique indexes carry correctness."""
    collections = _WITH_GUARDS if db.has_indexes else _INDEXES
    for collection, indexes in missing_indexes(db, collections).items():
        with pymongo.timeout(_INDEX_BUILD_SECONDS):
            db.raw[collection].create_indexes(indexes)
    db.has_indexes = True


@translated
def missing_indexes(
    db: Database, collections: Iterable[str] = tuple(_INDEXES)
) -> dict[str, list[IndexModel]]:
    missing = {}
    for collection in collections:
        present = {index["name"] for index in db.raw[collection].list_indexes()}
        if wanted := [i for i in _INDEXES[collection] if i.document["name"] not in present]:
            missing[collection] = wanted
    return missing
