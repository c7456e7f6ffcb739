"""The outbox. Deliveries live in their run's document, so that recording a run queues them."""

from datetime import datetime

from scrapline.domain.scheduling.run import Delivery, Run
from scrapline.store import channels, runs
from scrapline.store.connection import Database, Document, translated
from scrapline.store.schema import UNDELIVERED

_PENDING: Document = {"deliveries.due_at": {"$exists": True}}


def any_due(db: Database, now: datetime) -> bool:
    return bool(due_channels(db, now))


def due_channels(db: Database, now: datetime) -> dict[str, list[str]]:
    """The lanes with something due, of each channel that has no sender and is not resting."""
    found: dict[str, list[str]] = {}
    for lane in due_lanes(db, now):
        found.setdefault(lane.rpartition(":")[2], []).append(lane)
    busy = set(channels.busy(db, now)) if found else set()
    return {channel: lanes for channel, lanes in found.items() if channel not in busy}


@translated
def due_lanes(db: Database, now: datetime) -> list[str]:
    """Each lane with something due, the longest-waiting first."""
    due = {"$match": {"deliveries.due_at": {"$lte": now}}}
    pipeline: list[Document] = [
        due,
        {"$project": {"deliveries.lane": 1, "deliveries.due_at": 1}},
        {"$unwind": "$deliveries"},
        due,
        {"$group": {"_id": "$deliveries.lane", "since": {"$min": "$deliveries.due_at"}}},
        {"$sort": {"since": 1}},
    ]
    return [str(lane["_id"]) for lane in db.runs.aggregate(pipeline)]


@translated
def head(db: Database, lane: str) -> tuple[Run, Delivery] | None:
    """The lane's earliest pending delivery, by fence and then position."""
    found = db.runs.find({"deliveries.lane": lane}, {"items": 0}).sort("fence").batch_size(2)
    run = next(runs.readable(found), None)
    return (run, next(d for d in run.deliveries if d.lane == lane)) if run else None


@translated
def take(db: Database, run: Run, delivery: Delivery, until: datetime) -> bool:
    """Lease a delivery by pushing its due time. The count of tries is the lease's token."""
    # Two notifiers may read the same head; only one finds the count still as it read it.
    tries = delivery.tries or {"$exists": False}
    return _update(
        db, run, delivery, tries, {"$set": {"tries": delivery.tries + 1, "due_at": until}}
    )


@translated
def retry(db: Database, run: Run, delivery: Delivery, error: str, at: datetime) -> None:
    # The token keeps a notifier that outlived its lease from rescheduling a newer try.
    _update(db, run, delivery, delivery.tries + 1, {"$set": {"error": error, "due_at": at}})


@translated
def finish(db: Database, run: Run, delivery: Delivery, error: str | None) -> bool:
    """Mark a delivery sent, or failed for good. False if another notifier has taken it since."""
    done = {"lane": "", "due_at": ""}
    update: Document = {"$set": {"state": "sent"}, "$unset": done | {"error": ""}}
    if error:
        update = {"$set": {"state": "failed", "error": error}, "$unset": done}
    return _update(db, run, delivery, delivery.tries + 1, update)


@translated
def hold_back(db: Database, lane: str, until: datetime) -> None:
    """Keep the deliveries behind a waiting head from waking the notifier at every tick."""
    waiting = {"d.lane": lane, "d.tries": {"$exists": False}, "d.due_at": {"$lt": until}}
    db.runs.update_many(
        {"deliveries.lane": lane},
        {"$set": {"deliveries.$[d].due_at": until}},
        array_filters=[waiting],
    )


@translated
def unsent(db: Database, since: datetime, scrap_id: str | None = None) -> list[Delivery]:
    """Every pending delivery, and those of runs since `since` that failed for good."""
    of_scrap = {"scrap_id": scrap_id} if scrap_id else {}
    failed = {**UNDELIVERED, "started_at": {"$gte": since}}
    found = {
        delivery["id"]: Delivery(**delivery)
        for query, index in ((_PENDING, "deliveries_due"), (failed, "undelivered"))
        for run in db.runs.find(query | of_scrap, {"deliveries": 1}, hint=index)
        for delivery in run["deliveries"]
        if delivery.get("state") != "sent"
    }
    return list(found.values())


def _update(db: Database, run: Run, delivery: Delivery, tries: object, update: Document) -> bool:
    element = {"id": delivery.id, "tries": tries, "lane": {"$exists": True}}
    positional = {
        operator: {f"deliveries.$.{name}": value for name, value in values.items()}
        for operator, values in update.items()
    }
    query = {"_id": run.id, "deliveries": {"$elemMatch": element}}
    return db.runs.update_one(query, positional).matched_count == 1
