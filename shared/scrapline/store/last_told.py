"""What each channel's last digest said stands for a scrap.

It is kept beside the scrap's memory, so that it is dumped and purged with that.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields

from pymongo import UpdateOne

from scrapline.domain.alerts.standing import Fact, Standing
from scrapline.store.connection import Database, Document, batches, time_for, translated
from scrapline.store.documents import MALFORMED, pack, unpack

_FACT = [one.name for one in fields(Fact)]


@dataclass(frozen=True, slots=True, kw_only=True)
class LastTold:
    facts: list[Fact] = field(default_factory=list)
    is_unsent: bool = False  # that digest was taken apart, so the next one has to say it again
    version: int = 0
    former_channels: Sequence[str] = ()


@translated
def of_scraps(db: Database, channel: str, channels: dict[str, list[str]]) -> dict[str, LastTold]:
    """`channels` has those of each scrap. One that is new to it takes over from one that went."""
    told = {}
    for batch in batches(list(channels)):
        having = {"_id": {"$in": list(batch)}, "told": {"$exists": True}}
        for document in db.latest.find(having, {"told": 1}):
            with suppress(*MALFORMED):  # then all that stands is told as new
                told[document["_id"]] = _read(document["told"], channel, channels[document["_id"]])
    return told


def _read(by_channel: Document, channel: str, current: list[str]) -> LastTold:
    former = [other for other in by_channel if other not in current]
    own = by_channel.get(channel) or (by_channel[former[0]] if former else {})
    facts = []
    with suppress(*MALFORMED):
        standing, ended = unpack(own["facts"])
        facts = [Fact(**one) for one in standing + ended * ("unsent" in own)]
    return LastTold(
        facts=facts,
        is_unsent="unsent" in own,
        version=own.get("version", 0),
        former_channels=former,
    )


def next_of(scrap_id: str, before: LastTold, found: Standing) -> Document:
    """For a bundle to hold until `advance` has stored it."""
    earlier = {(fact.id, fact.rule): fact for fact in before.facts}
    standing = [one.fact for one in found.standing]
    ended = [earlier.get((one.fact.id, one.fact.rule), one.fact) for one in found.ended]
    facts = [[{n: getattr(fact, n) for n in _FACT} for fact in own] for own in (standing, ended)]
    told = {"facts": pack(facts), "version": before.version + 1}
    return {"scrap_id": scrap_id, "told": told, "former": list(before.former_channels)}


def advance(db: Database, channel: str, writes: Sequence[Document]) -> None:
    # By its version, so that a sender that wakes late cannot put back an earlier digest's.
    for batch in batches(writes):
        updates = [
            UpdateOne(
                {
                    "_id": one["scrap_id"],
                    f"told.{channel}.version": {"$not": {"$gte": one["told"]["version"]}},
                },
                {"$set": {f"told.{channel}": one["told"]}}
                | ({"$unset": {f"told.{c}": "" for c in one["former"]}} if one["former"] else {}),
            )
            for one in batch
        ]
        with time_for(len(batch)):
            db.latest.bulk_write(updates, ordered=False)


@translated
def mark_unsent(db: Database, channel: str, scrap_ids: Sequence[str]) -> None:
    for batch in batches(scrap_ids):
        having = {"_id": {"$in": list(batch)}, f"told.{channel}": {"$exists": True}}
        with time_for(len(batch)):
            db.latest.update_many(having, {"$set": {f"told.{channel}.unsent": True}})
