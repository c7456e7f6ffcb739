"""The deliveries that are still to be sent. A lane is one scrap and channel, and keeps order."""

import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta

from pymongo import UpdateOne

from scrapline.domain.alerts.deliveries import Delivery, Part, Pending, channel_id
from scrapline.domain.alerts.gathering import Gathering, gathering_of
from scrapline.domain.scheduling.run import Run
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.store import channels
from scrapline.store.connection import Database, Document, batches, time_for, translated
from scrapline.store.documents import read_delivery
from scrapline.store.schema import PENDING, UNDELIVERED

# Longer than failures are shown. It also keeps a worker that wakes late from queueing it again.
_KEPT_WHEN_DONE = timedelta(days=8)
_LANES_AT_ONCE = 1000


def documents(
    run: Run, contents: Mapping[str, str], due_at: Mapping[str, datetime] | None = None
) -> Iterator[Document]:
    packed = {content: zlib.compress(content.encode(), 3) for content in set(contents.values())}
    for position, delivery in enumerate(run.deliveries):
        channel = channel_id(delivery.channel)
        how = gathering_of(delivery.type, json.loads(delivery.channel))
        yield {
            "_id": delivery.id,
            "type": delivery.type,
            "channel": delivery.channel,
            "scrap_id": run.scrap_id,
            "scrap": run.scrap,
            "at": run.started_at,
            "run_id": run.id,
            "fire_id": run.fire.id,
            "fence": run.fence,
            "position": position,
            "channel_id": channel,
            "lane": lane_of_parts(channel, how) if how else _own_lane(run.scrap_id, channel),
            "content": packed[contents[delivery.id]],
            "due_at": (due_at or {}).get(delivery.id, run.started_at),
            "tries": 0,
        }


def _own_lane(scrap_id: str, channel: str) -> str:
    return f"{scrap_id}:{channel}"


def lane_of_parts(channel: str, how: Gathering) -> str:
    """They are not sent from there, but gathered into bundles."""
    return f"parts:{how}:{channel}"


def lane_of_bundles(channel: str, how: Gathering) -> str:
    return f"{how}:{channel}"


def part_of(document: Document) -> Part:
    return Part(
        id=document["_id"], **{key: document[key] for key in ("type", "scrap_id", "run_id", "at")}
    )


def add(db: Database, pending: Sequence[Document]) -> None:
    # Only if missing, since a second projection must not queue a sent one again. In order, or a
    # notifier could find a lane's second delivery before its first.
    for batch in batches(pending):
        inserts = [UpdateOne({"_id": d["_id"]}, {"$setOnInsert": d}, upsert=True) for d in batch]
        with time_for(sum(1 + len(d.get("content", b"")) // 50_000 for d in batch)):
            db.outbox.bulk_write(inserts)


@translated
def add_without_a_run(
    db: Database, delivery: Delivery, scrap: Scrap, content: str, now: datetime
) -> None:
    """For a notice about a scrap that is not running. It goes after its last run's."""
    channel = channel_id(delivery.channel)
    document = {"_id": delivery.id, "type": delivery.type, "channel": delivery.channel}
    order = {"lane": _own_lane(scrap.id, channel), "fence": scrap.fence + 1, "position": -1}
    about = {"scrap_id": scrap.id, "scrap": scrap.name, "run_id": "", "channel_id": channel}
    sending = {"content": zlib.compress(content.encode()), "at": now, "due_at": now, "tries": 0}
    add(db, [{**document, **order, **about, **sending}])


@translated
def set_apart(db: Database, damaged: Document) -> None:
    """Take a part that cannot be read out of those that wait for a bundle."""
    lane = _own_lane(damaged["scrap_id"], damaged["channel_id"])
    # Only while it is pending: another sender may have given it up already.
    db.outbox.update_one(
        {"_id": damaged["_id"], **PENDING}, {"$set": {"lane": lane}, "$unset": {"content": ""}}
    )


@translated
def due_channels(db: Database, now: datetime) -> list[str]:
    """Those with something due that have no sender, and are not resting."""
    due: list[str] = db.outbox.distinct("channel_id", {"due_at": {"$lte": now}}, hint="due")
    busy = set(channels.busy(db, now)) if due else set()
    return [channel for channel in due if channel not in busy]


@translated
def due_lanes(db: Database, channel: str, now: datetime) -> list[str]:
    """The longest-waiting first."""
    due = {"channel_id": channel, "due_at": {"$lte": now}}
    found = db.outbox.find(due, {"lane": 1, "_id": 0}, hint="lanes").sort("due_at")
    return list(dict.fromkeys(document["lane"] for document in found.limit(_LANES_AT_ONCE)))


@translated
def head(db: Database, lane: str) -> Pending | None:
    order = [("fence", 1), ("position", 1)]
    found = db.outbox.find_one({"lane": lane, **PENDING}, sort=order, hint="order")
    if found is None:
        return None
    try:
        content = zlib.decompress(found["content"]).decode()
    except (zlib.error, TypeError, KeyError):
        content = None
    return Pending(
        delivery=_delivery(found),
        parts=tuple(Part(**part) for part in found["parts"])
        if "parts" in found
        else (part_of(found),),
        scrap=found.get("scrap"),
        fire_id=found.get("fire_id"),
        at=found["at"],
        content=content,
        due_at=found["due_at"],
        first_try_at=found.get("first_try_at"),
    )


@translated
def take(db: Database, delivery: Delivery, now: datetime, until: datetime) -> bool:
    """Lease a delivery by pushing its due time. The count of tries is the lease's token."""
    # Two notifiers may read the same head; only one finds the count still as it read it.
    update = {"$inc": {"tries": 1}, "$set": {"due_at": until}, "$min": {"first_try_at": now}}
    as_read = {"_id": delivery.id, "tries": delivery.tries, **PENDING}
    return db.outbox.update_one(as_read, update).matched_count == 1


@translated
def retry(db: Database, delivery: Delivery, error: str, at: datetime) -> None:
    # The token keeps a notifier that outlived its lease from rescheduling a newer try.
    db.outbox.update_one(_taken(delivery), {"$set": {"error": error, "due_at": at}})


@translated
def finish(db: Database, pending: Pending, error: str | None, now: datetime) -> None:
    """Mark a delivery sent, or failed for good."""
    delivery = pending.delivery
    outcome = {"state": "failed" if error else "sent", "tries": delivery.tries + 1, "error": error}
    # A run keeps the outcome after the outbox has forgotten it, so that is written first.
    on_its_run = {"$set": {f"deliveries.$.{name}": value for name, value in outcome.items()}}
    for parts in batches(pending.parts):
        listed = [UpdateOne({"_id": p.run_id, "deliveries.id": p.id}, on_its_run) for p in parts]
        with time_for(len(parts)):
            db.runs.bulk_write(listed, ordered=False)
            if gathered := [part.id for part in parts if part.id != delivery.id]:
                db.outbox.update_many({"_id": {"$in": gathered}}, finished(outcome, now))
    db.outbox.update_one(_taken(delivery), finished(outcome, now))


def finished(outcome: Document, now: datetime) -> Document:
    return {
        "$set": outcome | {"expire_at": now + _KEPT_WHEN_DONE},
        "$unset": dict.fromkeys(("due_at", "lane", "content"), ""),
    }


@translated
def hold_back(db: Database, lane: str, until: datetime) -> None:
    """Keep the deliveries behind a waiting head from waking the notifier at every tick."""
    waiting = {"lane": lane, "tries": 0, "due_at": {"$lt": until}}
    db.outbox.update_many(waiting, {"$set": {"due_at": until}}, hint="order")


@translated
def by_ids(db: Database, ids: Sequence[str]) -> dict[str, Delivery]:
    found = db.outbox.find({"_id": {"$in": list(ids)}}, {"content": 0})
    return {document["_id"]: _delivery(document) for document in found}


@translated
def unsent(db: Database, since: datetime, scrap_id: str | None = None) -> list[Delivery]:
    """Every pending delivery, and those of runs since `since` that failed for good."""
    of_scrap = {"scrap_id": scrap_id} if scrap_id else {}
    failed = {**UNDELIVERED, "at": {"$gte": since}, "number": {"$exists": False}}  # and not bundles
    return [
        _delivery(document)
        for query, index in ((PENDING, "due"), (failed, "undelivered"))
        for document in db.outbox.find(query | of_scrap, {"content": 0, "parts": 0}, hint=index)
    ]


def _taken(delivery: Delivery) -> Document:
    return {"_id": delivery.id, "tries": delivery.tries + 1, **PENDING}


def _delivery(document: Document) -> Delivery:
    return read_delivery(document | {"id": document["_id"]})
