"""Moving every stored time back, which is the same as waiting."""

from datetime import timedelta

from tests.support.patience import patience

_TIMES = {
    "scraps": (
        "due_at",
        "next_fire_at",
        "fire.retry_at",
        "lease.expires_at",
        "lease.started_at",
        "purge_at",
        "baseline.look_at",
    ),
    "places": ("served_at",),
    "channels": ("until",),
    "outbox": ("due_at", "first_try_at", "at", "made_at"),
    "logins": ("not_before", "busy_until"),
    "snapshots": ("keep_until",),
}


def move_times_back(db, length):
    ms = length // timedelta(milliseconds=1)
    for collection, fields in _TIMES.items():
        for field in fields:
            earlier = {"$set": {field: {"$subtract": [f"${field}", ms]}}}
            with patience():
                db.raw[collection].update_many({field: {"$type": "date"}}, [earlier])
    for index, rest in enumerate(db.meta.find_one().get("rests", ())):
        db.meta.update_one({}, {"$set": {f"rests.{index}.until": rest["until"] - length}})


def let_documents_expire(db, when):
    """What MongoDB's TTL monitor will have done by then."""
    for name in db.raw.list_collection_names():
        indexes = db.raw[name].index_information().values()
        if any("expireAfterSeconds" in index for index in indexes):
            with patience():
                db.raw[name].delete_many({"expire_at": {"$lte": when}})
