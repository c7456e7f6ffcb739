"""The one document that all claimers share: caps, quotas and the time of the last tick."""

import logging
from dataclasses import asdict, dataclass
from datetime import datetime

from scrapline.domain.admission import Limits
from scrapline.domain.errors import UnavailableError
from scrapline.domain.scrap import Quota
from scrapline.store.connection import Database, Document, translated
from scrapline.store.schema import META, check_format

WITH_TIME: list[Document] = [{"$match": META}, {"$addFields": {"now": "$$NOW"}}]

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Meta:
    now: datetime  # by the database's clock
    limits: Limits
    last_tick_at: datetime | None


@translated
def read(db: Database) -> Meta:
    return from_document(db, next(db.meta.aggregate(WITH_TIME), None))


def from_document(db: Database, document: Document | None) -> Meta:
    if document is None:
        raise UnavailableError(f"The database {db.label} was emptied while in use. Try again.")
    check_format(db, document)
    ticked = document.get("last_tick_at")
    return Meta(
        document["now"], _limits(document), ticked if isinstance(ticked, datetime) else None
    )


def _limits(document: Document) -> Limits:
    """A damaged value is reported and left at its default, so that it cannot stop every tick."""
    caps, quotas = {}, {}
    for name in document.keys() & {"concurrency", "per_host"}:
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
def mark_tick(db: Database) -> None:
    db.meta.update_one(META, {"$currentDate": {"last_tick_at": True}})


@translated
def set_caps(db: Database, **caps: int) -> None:
    db.meta.update_one(META, {"$set": caps})


@translated
def set_quota(db: Database, account: str, quota: Quota | None) -> None:
    # One pipeline, so that quotas set at once for two accounts cannot overwrite each other.
    # $literal, because a pipeline would read an account called "$x" as a field path.
    others = {
        "$filter": {
            "input": {"$ifNull": ["$quotas", []]},
            "cond": {"$ne": ["$$this.account", {"$literal": account}]},
        }
    }
    own = {"$literal": [asdict(quota)] if quota else []}
    db.meta.update_one(META, [{"$set": {"quotas": {"$concatArrays": [others, own]}}}])
