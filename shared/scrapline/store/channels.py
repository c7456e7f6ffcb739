"""Which channels have a sender, are resting or are gone. A free channel has no document."""

from dataclasses import dataclass
from datetime import datetime

from pymongo import ReturnDocument
from pymongo.errors import DuplicateKeyError

from scrapline.store.connection import Database, translated


@dataclass(frozen=True, slots=True)
class Hold:
    gone: int | None  # the mark of the address that answered 410


@translated
def busy(db: Database, now: datetime) -> list[str]:
    return [document["_id"] for document in db.channels.find({"until": {"$gt": now}}, {"_id": 1})]


@translated
def hold(db: Database, channel_id: str, sender: str, now: datetime, until: datetime) -> Hold | None:
    """Become the channel's one sender, or stay so. None if it has another, or is resting."""
    # Of two notifiers that both saw it free, the second misses and its upsert collides.
    free = {"_id": channel_id, "$or": [{"sender": sender}, {"until": {"$lte": now}}]}
    try:
        document = db.channels.find_one_and_update(
            free,
            {"$set": {"sender": sender, "until": until}},
            upsert=True,
            return_document=ReturnDocument.AFTER,
        )
    except DuplicateKeyError:
        return None
    return Hold(document.get("gone") if document else None)


@translated
def release(db: Database, channel_id: str, sender: str, until: datetime | None) -> None:
    """Leave it free, or with `until` keep it as it is, resting until then."""
    # The sender's name keeps one that outlived its hold from freeing its successor's.
    own = {"_id": channel_id, "sender": sender}
    if until is None:
        db.channels.delete_one(own)
    else:
        db.channels.update_one(own, {"$set": {"until": until}, "$unset": {"sender": ""}})


@translated
def mark_gone(db: Database, channel_id: str, mark: int) -> None:
    db.channels.update_one({"_id": channel_id}, {"$set": {"gone": mark}})


@translated
def enable(db: Database, channel_id: str) -> None:
    db.channels.update_one({"_id": channel_id}, {"$unset": {"gone": ""}})
