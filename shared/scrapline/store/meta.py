"""The one document that all claimers share: caps, quotas, resting hosts and recent ticks."""

import logging
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta

from pymongo import ReturnDocument

from scrapline.domain.errors import UnavailableError
from scrapline.domain.scheduling.admission import Limits
from scrapline.domain.scheduling.scrap import Quota
from scrapline.store.connection import Database, Document, translated
from scrapline.store.schema import META, check_format

WITH_TIME: list[Document] = [{"$match": META}, {"$addFields": {"now": "$$NOW"}}]
# A host is remembered past its rest, so that its next fires start one at a time.
_MOST_RESTS, _REST_KEPT = 200, timedelta(days=8)
_TICKS_KEPT = timedelta(days=7)

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class TickDay:
    """What one day's ticks took, from which their cost is estimated."""

    first_at: datetime
    count: int
    seconds: float  # in their first passes
    lingered: float  # seconds spent waiting for slots after that


@dataclass(frozen=True, slots=True)
class Meta:
    now: datetime  # by the database's clock
    limits: Limits
    rests: dict[str, timedelta]  # by host, how much of its crawl delay is left; negative once over
    last_tick_at: datetime | None
    ticks: dict[str, TickDay]  # by date
    told_of_filling: bool


@translated
def read(db: Database) -> Meta:
    return from_document(db, next(db.meta.aggregate(WITH_TIME), None))


def from_document(db: Database, document: Document | None) -> Meta:
    if document is None:
        raise UnavailableError(f"The database ({db.label}) was emptied while in use. Try again.")
    check_format(db, document)
    ticked = document.get("last_tick_at")
    return Meta(
        document["now"],
        _limits(document),
        _rests(document),
        ticked if isinstance(ticked, datetime) else None,
        _ticks(document),
        "told_of_filling" in document,
    )


def _ticks(document: Document) -> dict[str, TickDay]:
    days, stored = {}, document.get("ticks")
    for date, entry in stored.items() if isinstance(stored, dict) else ():
        match entry:
            case {"first_at": datetime() as first_at, "count": int(count), "seconds": seconds}:
                days[date] = TickDay(first_at, count, seconds, entry.get("lingered", 0))
    return days


def _rests(document: Document) -> dict[str, timedelta]:
    rests, stored = {}, document.get("rests")
    for entry in stored if isinstance(stored, list) else ():
        match entry:
            case {"host": str(host), "until": datetime() as until}:
                if (left := until - document["now"]) > -_REST_KEPT:
                    rests[host] = left
    return rests


def _limits(document: Document) -> Limits:
    """A damaged value is reported and left at its default, so that it cannot stop every tick."""
    caps, quotas = {}, {}
    for name in document.keys() & {"concurrency", "per_host", "database_mb"}:
        if isinstance(document[name], int) and document[name] > 0:
            caps[name] = document[name]
        else:
            _log.error("The stored cap %s is damaged. Set it again with `scrapline limits`.", name)
    stored = document.get("quotas", [])
    for quota in stored if isinstance(stored, list) else [stored]:
        match quota:
            case {"account": str(account), "limit": int(limit), "per": "day" | "month" as per}:
                quotas[account] = Quota(account, limit, per)
            case _:
                _log.error("A stored quota is damaged. Set it again with `scrapline quota`.")
    return Limits(**caps, quotas=quotas)


@translated
def mark_tick(db: Database, found: Meta, seconds: float) -> None:
    today = _today(found.now)
    update: Document = {
        "$currentDate": {"last_tick_at": True},
        "$inc": {f"{today}.count": 1, f"{today}.seconds": seconds},
        "$min": {f"{today}.first_at": found.now},
    }
    if old := [date for date, day in found.ticks.items() if found.now - day.first_at > _TICKS_KEPT]:
        update["$unset"] = {f"ticks.{date}": "" for date in old if f"ticks.{date}" != today}
    db.meta.update_one(META, update)


@translated
def mark_lingering(db: Database, now: datetime, seconds: float) -> None:
    today = _today(now)
    totals = {f"{today}.lingered": seconds, f"{today}.count": 0, f"{today}.seconds": 0}
    db.meta.update_one(META, {"$inc": totals, "$min": {f"{today}.first_at": now}})


def _today(now: datetime) -> str:
    return f"ticks.{now:%Y-%m-%d}"


@translated
def mark_filling(db: Database) -> datetime:
    """Gives when that was first noticed, which is the same for every tick that asks."""
    since = [{"$set": {"filling_since": {"$ifNull": ["$filling_since", "$$NOW"]}}}]
    document = db.meta.find_one_and_update(META, since, return_document=ReturnDocument.AFTER)
    assert document
    first: datetime = document["filling_since"]
    return first


@translated
def mark_told_of_filling(db: Database) -> None:
    db.meta.update_one(META, {"$set": {"told_of_filling": True}})


@translated
def clear_filling(db: Database) -> None:
    db.meta.update_one(META, {"$unset": {"filling_since": "", "told_of_filling": ""}})


@translated
def set_caps(db: Database, **caps: int) -> None:
    db.meta.update_one(META, {"$set": caps})


@translated
def set_quota(db: Database, account: str, quota: Quota | None) -> None:
    # One pipeline, so that quotas set at once for two accounts cannot overwrite each other.
    own = {"$literal": [asdict(quota)] if quota else []}
    quotas = {"$concatArrays": [_without("$quotas", "account", account), own]}
    db.meta.update_one(META, [{"$set": {"quotas": quotas}}])


@translated
def rest(db: Database, host: str, delay: timedelta) -> None:
    """Keep ticks from claiming for a host until its crawl delay has passed."""
    # One pipeline, so that runs that end at once on two hosts cannot overwrite each other.
    until = {"$add": ["$$NOW", delay // timedelta(milliseconds=1)]}
    own = [{"host": {"$literal": host}, "until": until}]
    rests = {"$concatArrays": [_without("$rests", "host", host), own]}
    db.meta.update_one(META, [{"$set": {"rests": {"$slice": [rests, -_MOST_RESTS]}}}])


def _without(entries: str, field: str, value: str) -> Document:
    # $literal, because a pipeline would read an account called "$x" as a field path.
    return {
        "$filter": {
            "input": {"$cond": [{"$isArray": entries}, entries, []]},
            "cond": {"$ne": [f"$$this.{field}", {"$literal": value}]},
        }
    }
