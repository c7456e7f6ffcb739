"""A bundle is one delivery that stands for several of the outbox's, which are its parts.

Inserting it is the commit point. Its parts are taken out of the queue afterwards, and that can be
repeated. Whoever would make a channel's next bundle does so first for the last one.
"""

import json
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import bson
from pymongo.errors import DuplicateKeyError

from scrapline.domain.alerts.bundles import Gathering, Told
from scrapline.domain.alerts.deliveries import Part
from scrapline.domain.hashes import new_id
from scrapline.store import last_told, outbox
from scrapline.store import parts as large
from scrapline.store.connection import Database, Document, batches, streamed, time_for, translated
from scrapline.store.schema import BUNDLES, PENDING

MOST_PARTS = 20_000
_TOLD_KEPT = timedelta(days=8)  # in pieces, if it is too large for its bundle


@dataclass(frozen=True, slots=True, kw_only=True)
class Waiting:
    part: Part
    channel: str  # as JSON
    body: dict[str, Any]
    size: int


@translated
def next_number(db: Database, channel_id: str) -> int:
    """Ask this before reading the parts: the number is what refuses a bundle of stale ones."""
    own = {"channel_id": channel_id, **BUNDLES}
    last = db.outbox.find_one(own, {"content": 0}, sort=[("number", -1)], hint="bundles")
    if last and "absorbed" not in last:
        _absorb(db, last)
    return int(last["number"]) + 1 if last else 1


def waiting(
    db: Database, channel_id: str, how: Gathering, due_by: datetime | None
) -> Iterator[Waiting]:
    """Oldest first. A damaged one is left to fail by itself."""
    query: Document = {"lane": outbox.lane_of_parts(channel_id, how), **PENDING}
    if due_by:
        query["due_at"] = {"$exists": True, "$lte": due_by}
    found = db.outbox.find(query, hint="order", batch_size=200).sort(
        [("fence", 1), ("position", 1)]
    )
    for document in streamed(db, found.limit(MOST_PARTS)):
        try:
            content = zlib.decompress(document["content"])
            body = json.loads(content)
        except (zlib.error, TypeError, KeyError, ValueError):
            outbox.set_apart(db, document)
            continue
        part = outbox.part_of(document)
        yield Waiting(part=part, channel=document["channel"], body=body, size=len(content))


@translated
def told(db: Database, channel_id: str, since: datetime) -> list[Told]:
    recent = {"channel_id": channel_id, **BUNDLES, "how": "outage", "made_at": {"$gte": since}}
    return [
        Told(
            at=d["made_at"],
            types=[p["type"] for p in d["parts"]],
            scrap_ids=list({p["scrap_id"] for p in d["parts"]}),
        )
        for d in db.outbox.find(recent, {"made_at": 1, "parts": 1}, hint="bundles")
    ]


@translated
def postpone(db: Database, channel_id: str, how: Gathering, until: datetime) -> None:
    """So that the parts do not wake the notifier at every tick."""
    own = {"lane": outbox.lane_of_parts(channel_id, how), **PENDING}
    with time_for(500):
        db.outbox.update_many(own, {"$set": {"due_at": until}}, hint="order")


@translated
def add(
    db: Database,
    channel_id: str,
    number: int,
    how: Gathering,
    channel: str,  # as JSON
    parts: Sequence[Part],
    content: str | None,  # None if they come to nothing
    now: datetime,
    told: Sequence[Document] = (),  # what it says stands, from `last_told.next_of`
) -> bool:
    """False if another sender made that bundle first."""
    first = parts[0]
    document: Document = {
        "_id": f"msg_{new_id()}",
        "type": "scrap.digest" if how == "digest" else first.type,
        "channel": channel,
        "channel_id": channel_id,
        "number": number,
        "how": how,
        "parts": [{name: getattr(part, name) for name in Part.__slots__} for part in parts],
        "at": first.at,
        "made_at": now,
        "lane": outbox.lane_of_bundles(channel_id, how),
        "fence": number,
        "position": 0,
        "content": zlib.compress((content or "").encode(), 3),
        "due_at": min(first.at, now),
        "tries": 0,
    }
    if told:
        document["told"] = large.put(db, bson.encode({"told": told}), now + _TOLD_KEPT)
    try:
        # A sender that froze after reading its parts collides here with the one that took over.
        with time_for(len(parts) // 100):
            db.outbox.insert_one(document)
    except DuplicateKeyError:
        return False
    _absorb(db, document)
    return True


def _absorb(db: Database, bundle: Document) -> None:
    number = bundle["number"]
    taken = {"$set": {"bundle": number}, "$unset": dict.fromkeys(("due_at", "lane", "content"), "")}
    # A sender that wakes late must not take a part that has been given back, or rerouted.
    own = {"channel_id": bundle["channel_id"], "left": {"$not": {"$gte": number}}}
    for batch in batches(
        [part["id"] for part in bundle["parts"] if part["type"] != "scrap.digest"]
    ):
        with time_for(len(batch)):
            db.outbox.update_many({"_id": {"$in": list(batch)}, **own}, taken)
    if "told" in bundle and (told := large.get(db, bundle["told"])):
        last_told.advance(db, bundle["channel_id"], bson.decode(told)["told"])
    done = {"$set": {"absorbed": True}, "$unset": {"told": ""}}
    db.outbox.update_one({"_id": bundle["_id"]}, done)
