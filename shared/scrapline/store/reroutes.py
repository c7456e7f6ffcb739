"""Moving deliveries that wait to the channel that an edit put in their own one's place.

Each write can be repeated, and is guarded by the channel that it moves from.
"""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from scrapline.domain.alerts.deliveries import Delivery, Part
from scrapline.store import outbox
from scrapline.store.connection import Database, Document, batches, streamed, time_for, translated
from scrapline.store.schema import BUNDLES, PENDING

_UNSENT: Document = {"state": {"$exists": False}}
_OF_ITS_TRIES = ("error", "first_try_at", "unended", "room", "sent", "state", "expire_at")


@dataclass(frozen=True, slots=True, kw_only=True)
class Stray:
    """A delivery for a channel that its scrap no longer has."""

    part: Part
    channel: str
    scrap: str
    notice: str | None  # what it says, if it has no run
    is_in_a_bundle: bool
    is_withdrawn: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Dissolved:
    id: str
    number: int
    channel: str
    parts: list[Part]


@translated
def strays(
    db: Database, channel_ids: Mapping[str, Sequence[str]], *, with_withdrawn: bool
) -> list[Stray]:
    """`channel_ids` has the channels of each scrap, by its id. Oldest first."""
    found: list[Document] = []
    for batch in batches(list(channel_ids.items()), 200):
        others = [{"scrap_id": scrap, "channel_id": {"$nin": list(own)}} for scrap, own in batch]
        found += db.outbox.find({"$or": [one | _UNSENT for one in others]}, {"content": 0})
        if with_withdrawn:
            withdrawn = {"scrap_id": {"$in": [scrap for scrap, _ in batch]}, "withdrawn": True}
            found += db.outbox.find(withdrawn)
    return [
        Stray(
            part=outbox.part_of(one),
            channel=one["channel"],
            scrap=one["scrap"],
            notice=one.get("notice"),
            is_in_a_bundle="lane" not in one and "state" not in one,
            is_withdrawn="withdrawn" in one,
        )
        for one in sorted(found, key=lambda one: (one["fence"], one["position"]))
    ]


@translated
def move(db: Database, stray: Stray, delivery: Delivery, content: str, due_at: datetime) -> None:
    """`delivery` is the stray with its new channel."""
    update = _queued(delivery, stray.part, content, due_at)
    update["$unset"] |= dict.fromkeys(("left", "withdrawn"), "")
    if db.outbox.update_one(_unmoved(stray), update).matched_count:
        waiting = {"channel": delivery.channel, "state": "pending", "error": None}
        db.runs.bulk_write([outbox.on_its_run(stray.part, waiting)])


@translated
def withdraw(db: Database, stray: Stray, now: datetime) -> None:
    """Until the outbox forgets it, it still goes to a channel that is added."""
    outcome = {"state": "failed", "error": "Its channel was removed before it could be sent."}
    if db.outbox.update_one(
        _unmoved(stray), outbox.finished(outcome | {"withdrawn": True}, now)
    ).matched_count:
        db.runs.bulk_write([outbox.on_its_run(stray.part, outcome)])


def bundles_with(db: Database, channel_id: str, part_ids: Sequence[str]) -> Iterator[str]:
    holding = {"channel_id": channel_id, "parts.id": {"$in": list(part_ids)}, **BUNDLES, **PENDING}
    return (one["_id"] for one in streamed(db, db.outbox.find(holding, {"_id": 1}, hint="lanes")))


@translated
def digests_left_by(db: Database, channel_ids: Mapping[str, Sequence[str]]) -> list[str]:
    """Those that wait, and say how a scrap stands that no longer has their channel."""
    waiting = {"type": "scrap.digest", "parts.scrap_id": {"$in": list(channel_ids)}}
    found = db.outbox.find(waiting | BUNDLES | PENDING, {"channel_id": 1, "parts": 1}, hint="due")
    return [
        one["_id"]
        for one in found
        if any(
            one["channel_id"] not in channel_ids[part["scrap_id"]]
            for part in one["parts"]
            if part["type"] == "scrap.digest" and part["scrap_id"] in channel_ids
        )
    ]


@translated
def dissolve(db: Database, bundle_id: str) -> Dissolved | None:
    """It is never sent after this. Give each of its parts back, and then call `end`."""
    found = db.outbox.find_one_and_update(
        {"_id": bundle_id, **PENDING}, {"$set": {"dissolved": True}}, {"content": 0}
    )
    if found is None:
        return None
    parts = [Part(**part) for part in found["parts"]]
    for batch in batches([part.id for part in parts]):
        own = {"_id": {"$in": list(batch)}, "channel": found["channel"]}
        with time_for(len(batch)):
            db.outbox.update_many(own, {"$max": {"left": found["number"]}})
    return Dissolved(id=bundle_id, number=found["number"], channel=found["channel"], parts=parts)


@translated
def give_back(
    db: Database, bundle: Dissolved, part: Part, content: str | None, now: datetime
) -> None:
    """`content` is None if its run has expired."""
    # By the bundle's number, since the part may by now be in a later one.
    in_it = {"bundle": {"$in": [bundle.number, None]}, "lane": {"$exists": False}, **_UNSENT}
    if content is None:
        update = outbox.finished({"state": "failed", "error": "Its run has expired."}, now)
    else:
        update = _queued(Delivery(part.id, part.type, bundle.channel), part, content, now)
    db.outbox.update_one({"_id": part.id, "channel": bundle.channel, **in_it}, update)


@translated
def end(db: Database, bundle: Dissolved, now: datetime) -> None:
    db.outbox.update_one({"_id": bundle.id}, outbox.finished({"state": "dissolved"}, now))


def _queued(delivery: Delivery, part: Part, content: str, due_at: datetime) -> Document:
    sending = {"content": zlib.compress(content.encode(), 3), "due_at": due_at, "tries": 0}
    return {
        "$set": outbox.route(delivery, part.scrap_id) | sending,
        "$unset": dict.fromkeys((*_OF_ITS_TRIES, "bundle"), ""),
    }


def _unmoved(stray: Stray) -> Document:
    waiting = {"withdrawn": True} if stray.is_withdrawn else _UNSENT
    return {"_id": stray.part.id, "channel": stray.channel, **waiting}
