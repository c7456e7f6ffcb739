"""The one document that all claimers share: caps, quotas and the time of the last tick."""

from dataclasses import asdict, dataclass
from datetime import datetime

from scrapline.domain.admission import Limits
from scrapline.domain.errors import UnavailableError
from scrapline.domain.scrap import Quota
from scrapline.store.connection import Database, Document, translated
from scrapline.store.schema import META, check_format

WITH_TIME: list[Document] = [{"$match": META}, {"$addFields": {"now": "$$NOW"}}]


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
    quotas = {quota["account"]: Quota(**quota) for quota in document.get("quotas", ())}
    caps = {name: document[name] for name in ("concurrency", "per_host") if name in document}
    return Meta(document["now"], Limits(**caps, quotas=quotas), document.get("last_tick_at"))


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
