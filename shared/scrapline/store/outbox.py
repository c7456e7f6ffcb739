"""The deliveries that are still to be sent. A lane is one scrap and channel, and keeps order."""

import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from operator import itemgetter

from pymongo import UpdateMany, UpdateOne

from scrapline.domain.alerts.bundles import Gathering, gathering_of
from scrapline.domain.alerts.deliveries import OVERDUE_AFTER, Delivery, Part, Pending, channel_id
from scrapline.domain.alerts.messages import Message
from scrapline.domain.scheduling.run import Run
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.store import channels
from scrapline.store.connection import Database, Document, batches, time_for, translated
from scrapline.store.documents import read_delivery
from scrapline.store.schema import PENDING, UNDELIVERED

# Longer than failures are shown. It also keeps a worker that wakes late from queueing it again.
_KEPT_WHEN_DONE = timedelta(days=8)
_LANES_AT_ONCE = 1000
_MOST_AS_ONE = 2000
_NOT_A_PART: Document = {"lane": {"$not": {"$regex": "^parts:"}}}


def documents(
    run: Run, contents: Mapping[str, str], due_at: Mapping[str, datetime] | None = None
) -> Iterator[Document]:
    """Of the deliveries that `contents` has."""
    packed = {content: zlib.compress(content.encode(), 3) for content in set(contents.values())}
    for position, delivery in enumerate(run.deliveries):
        if delivery.id in contents:
            yield {
                "_id": delivery.id,
                "type": delivery.type,
                "scrap_id": run.scrap_id,
                "scrap": run.scrap,
                "at": run.started_at,
                "run_id": run.id,
                "fire_id": run.fire.id,
                "fence": run.fence,
                "position": position,
                **route(delivery, run.scrap_id),
                "content": packed[contents[delivery.id]],
                "due_at": (due_at or {}).get(delivery.id, run.started_at),
                "tries": 0,
            }


def route(delivery: Delivery, scrap_id: str) -> Document:
    channel = channel_id(delivery.channel)
    how = gathering_of(delivery.type, json.loads(delivery.channel))
    lane = lane_of_parts(channel, how) if how else _own_lane(scrap_id, channel)
    return {"channel": delivery.channel, "channel_id": channel, "lane": lane}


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


@translated
def add(db: Database, pending: Sequence[Document]) -> None:
    # Only if missing, since a second projection must not queue a sent one again. In order, or a
    # notifier could find a lane's second delivery before its first.
    for batch in batches(pending):
        inserts = [UpdateOne({"_id": d["_id"]}, {"$setOnInsert": d}, upsert=True) for d in batch]
        with time_for(sum(1 + len(d.get("content", b"")) // 50_000 for d in batch)):
            db.outbox.bulk_write(inserts)


@translated
def add_without_a_run(db: Database, delivery: Delivery, scrap: Scrap, message: Message) -> None:
    """For a notice that goes by way of a scrap's channel, after that scrap's last run's."""
    content = message.content_for(json.loads(delivery.channel))
    document = {"_id": delivery.id, "type": delivery.type, **route(delivery, scrap.id)}
    about = {"scrap_id": scrap.id, "scrap": scrap.name, "run_id": "", "notice": message.error}
    order = {"at": message.at, "fence": scrap.fence + 1, "position": -1}
    sending = {"content": zlib.compress(content.encode()), "due_at": message.at, "tries": 0}
    add(db, [{**document, **about, **order, **sending}])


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
def finished_since(db: Database, channel: str, since: datetime, most: int) -> list[str]:
    """The channel, as JSON, of each of its deliveries that has been sent or given up since."""
    query = {"expire_at": {"$gte": since + _KEPT_WHEN_DONE}, "channel_id": channel}
    return [
        one["channel"] for one in db.outbox.find(query, {"channel": 1}, hint="expiry", limit=most)
    ]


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
    return _pending(found) if found else None


@translated
def backlog(db: Database, channel: str, lane: str | None = None) -> list[Pending]:
    """What is ready for a channel in one lane or in any, due or not, oldest first."""
    ready = {
        "channel_id": channel,
        **PENDING,
        "lane": lane or {"$not": {"$regex": "^(parts|aside):"}},
    }
    found = db.outbox.find(ready, {"at": 1, "position": 1}, hint="lanes")
    oldest = sorted(found, key=itemgetter("at", "position"))[:_MOST_AS_ONE]
    ids = [document["_id"] for document in oldest]
    whole = {one["_id"]: _pending(one) for one in db.outbox.find({"_id": {"$in": ids}, **ready})}
    return [whole[one] for one in ids if one in whole]


def _pending(found: Document) -> Pending:
    try:
        content = zlib.decompress(found["content"]).decode()
    except (zlib.error, TypeError, KeyError):
        content = None
    as_stored = ("scrap", "fire_id", "at", "due_at", "first_try_at", "unended", "room", "sent")
    return Pending(
        delivery=_delivery(found),
        parts=tuple(Part(**part) for part in found.get("parts", ())) or (part_of(found),),
        content=content,
        is_dissolved="dissolved" in found,
        **{name: found[name] for name in as_stored if name in found},
    )


@translated
def take(db: Database, group: Sequence[Pending], now: datetime, until: datetime) -> bool:
    """Lease the deliveries by pushing their due time. The count of tries is the lease's token."""
    # Two notifiers may read the same head; only one finds the count still as it read it.
    update = {
        "$inc": {"tries": 1, "unended": 1},
        "$set": {"due_at": until},
        "$min": {"first_try_at": now},
    }
    takes = [UpdateOne(_as_read(one.delivery), update) for one in group]
    with time_for(len(takes) // 10):
        return db.outbox.bulk_write(takes).matched_count == len(takes)


@translated
def retry(db: Database, group: Sequence[Pending], error: str, at: datetime) -> None:
    # The token keeps a notifier that outlived its lease from rescheduling a newer try.
    update = {"$set": {"error": error, "due_at": at}, "$unset": {"unended": ""}}
    with time_for(len(group) // 10):
        db.outbox.bulk_write([UpdateOne(_taken(one.delivery), update) for one in group])


@translated
def go_on(db: Database, delivery: Delivery, now: datetime, *, room: int, sent: int) -> None:
    """With the next piece of a body that is too large for its receiver."""
    update = {"$set": {"room": room, "sent": sent, "due_at": now}, "$unset": {"unended": ""}}
    db.outbox.update_one(_taken(delivery), update)


@translated
def step_aside(db: Database, group: Sequence[Pending], now: datetime) -> None:
    """Each goes on being tried by itself, and holds up no other."""
    alone = [{"$set": {"lane": {"$concat": ["aside:", "$_id"]}, "due_at": now}}]
    db.outbox.update_many({"_id": {"$in": [one.delivery.id for one in group]}, **PENDING}, alone)


@translated
def finish(db: Database, group: Sequence[Pending], error: str | None, now: datetime) -> None:
    """Mark the deliveries sent, or failed for good."""
    on_runs, of_parts, own = [], [], []
    for pending in group:
        tries = pending.delivery.tries + 1
        outcome = {"state": "failed" if error else "sent", "tries": tries, "error": error}
        on_runs += [on_its_run(part, outcome) for part in pending.parts if part.run_id]
        if pending.is_bundle:
            parts = {"_id": {"$in": [p.id for p in pending.parts if p.type != "scrap.digest"]}}
            of_parts.append(UpdateMany(parts, finished(outcome, now)))
        own.append(UpdateOne(_taken(pending.delivery), finished(outcome, now)))
    # A run keeps the outcome after the outbox has forgotten it, so that is written first.
    for batch in batches(on_runs):
        with time_for(len(batch)):
            db.runs.bulk_write(batch, ordered=False)
    with time_for(len(on_runs)):
        db.outbox.bulk_write([*of_parts, *own])


def on_its_run(part: Part, values: Document) -> UpdateOne:
    listed = {f"deliveries.$.{name}": value for name, value in values.items()}
    return UpdateOne({"_id": part.run_id, "deliveries.id": part.id}, {"$set": listed})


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
def wake(db: Database, channel: str, now: datetime, *, due_after: datetime) -> None:
    """The channel works again, so what was to wait for it until later need not."""
    waiting = {"channel_id": channel, "due_at": {"$gt": due_after}, **_NOT_A_PART}
    with time_for(100):
        db.outbox.update_many(waiting, {"$set": {"due_at": now}}, hint="lanes")


@translated
def overdue(db: Database, now: datetime) -> int:
    failing = {"first_try_at": {"$lte": now - OVERDUE_AFTER}, **PENDING}
    return db.outbox.count_documents(failing, hint="due")


@translated
def by_ids(db: Database, ids: Sequence[str]) -> dict[str, Delivery]:
    found = db.outbox.find({"_id": {"$in": list(ids)}}, {"content": 0})
    return {document["_id"]: _delivery(document) for document in found}


@translated
def unsent(db: Database, since: datetime, scrap_id: str | None = None) -> list[Delivery]:
    """Every pending delivery, and those of runs since `since` that failed for good."""
    of_scrap = {"scrap_id": scrap_id} if scrap_id else {}
    failed = {**UNDELIVERED, "at": {"$gte": since}, "number": {"$exists": False}}  # and not bundles
    pending = {**PENDING, "reminded": {"$exists": False}}
    return [
        _delivery(document)
        for query, index in ((pending, "due"), (failed, "undelivered"))
        for document in db.outbox.find(query | of_scrap, {"content": 0, "parts": 0}, hint=index)
    ]


def _as_read(delivery: Delivery) -> Document:
    # By its channel too, since an edit may have given it another and counted its tries anew.
    own = {"_id": delivery.id, "tries": delivery.tries, "channel": delivery.channel}
    return {**own, "dissolved": {"$exists": False}, **PENDING}


def _taken(delivery: Delivery) -> Document:
    return _as_read(delivery) | {"tries": delivery.tries + 1}


def _delivery(document: Document) -> Delivery:
    return read_delivery(document | {"id": document["_id"]})
