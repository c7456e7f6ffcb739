"""Reminders to see how things stand for a channel's digest, where no alert may be waiting.

They are in the outbox, so that a tick finds them with the one query that it makes there.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from pymongo import UpdateOne

from scrapline.domain.alerts.deliveries import channel_id
from scrapline.domain.hashes import new_id
from scrapline.store.connection import Database, translated


@dataclass(frozen=True, slots=True)
class Reminder:
    id: str
    channel: str  # as JSON
    mark: str  # new each time that it is set


def lane(channel: str) -> str:
    return f"parts:standing:{channel}"


@translated
def add(db: Database, wanted: Iterable[tuple[str, datetime]]) -> None:
    """Each is a channel, as JSON, and the time of its digest. A channel has one for each time."""
    writes = []
    for channel, due_at in set(wanted):
        its_id = channel_id(channel)
        new = {"channel": channel, "channel_id": its_id, "lane": lane(its_id)}
        own = {"_id": f"reminder_{its_id}_{due_at.timestamp():.0f}"}
        update = {"$setOnInsert": new, "$set": {"reminded": new_id(), "due_at": due_at}}
        writes.append(UpdateOne(own, update, upsert=True))
    if writes:
        db.outbox.bulk_write(writes)


@translated
def due(db: Database, channel: str, now: datetime) -> list[Reminder]:
    found = db.outbox.find({"lane": lane(channel), "due_at": {"$lte": now}}, hint="order")
    return [Reminder(one["_id"], one["channel"], one["reminded"]) for one in found]


@translated
def clear(db: Database, heeded: Iterable[Reminder]) -> bool:
    """False if any has been set again meanwhile, and so stays, or was cleared by another."""
    answers = [db.outbox.delete_one({"_id": one.id, "reminded": one.mark}) for one in heeded]
    return all(answer.deleted_count for answer in answers)
