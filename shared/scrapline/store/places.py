"""When each place was last served, and how long its scraps have been waiting."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from pymongo.errors import DuplicateKeyError

from scrapline.domain.scheduling.scrap import Damaged, Scrap
from scrapline.domain.spec.spec import PRIORITIES
from scrapline.store.connection import Database, streamed, translated
from scrapline.store.documents import lane, read_scrap
from scrapline.store.schema import PENDING


@dataclass(frozen=True, slots=True, kw_only=True)
class Place:
    name: str
    served_at: datetime | None = None
    told: bool = False  # of its absence since then


@translated
def mark_served(db: Database, name: str) -> None:
    update = {"$currentDate": {"served_at": True}, "$set": {"told": False}}
    db.places.update_one({"_id": name}, update, upsert=True)


@translated
def read(db: Database, name: str) -> Place:
    return Place(name=name, **db.places.find_one({"_id": name}, {"_id": 0}) or {})


@translated
def mark_told(db: Database, place: Place) -> None:
    # By when it was served, so that a machine that has just come back is not marked as told of.
    with suppress(DuplicateKeyError):
        as_read = {"_id": place.name, "served_at": place.served_at}
        db.places.update_one(as_read, {"$set": {"told": True}}, upsert=True)


def waiting(db: Database, place: str, now: datetime) -> Iterator[Scrap | Damaged]:
    lanes = [lane(place, priority) for priority in range(len(PRIORITIES))]
    found = db.scraps.find({"priority": {"$in": lanes}, "due_at": {"$lte": now}}, hint="due")
    return map(read_scrap, streamed(db, found))


@translated
def earliest_due(db: Database) -> dict[str, datetime]:
    """By place. It hops from lane to lane of the index, however many scraps wait in each."""
    earliest: dict[str, datetime] = {}
    after = ""  # only a place's lanes are text
    while first := db.scraps.find_one(
        {"priority": {"$gt": after}, **PENDING},
        {"_id": 0, "priority": 1, "due_at": 1},
        sort=[("priority", 1), ("due_at", 1)],
        hint="due",
    ):
        after, place = first["priority"], first["priority"].rpartition(":")[0]
        if isinstance(due_at := first["due_at"], datetime):
            earliest[place] = min(due_at, earliest.get(place, due_at))
    return earliest
