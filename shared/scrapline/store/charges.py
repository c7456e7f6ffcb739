"""Quota: one charge for each fire, and no more than the limit in a period."""

from datetime import datetime, timedelta

from pymongo.errors import DuplicateKeyError

from scrapline.domain.scheduling.scrap import Quota
from scrapline.store.connection import Database, translated

_KEEP = {"day": timedelta(days=8), "month": timedelta(days=40)}


@translated
def charge(db: Database, quota: Quota, fire_id: str, now: datetime) -> bool:
    """Whether the fire is paid for, now or by an earlier attempt."""
    while True:
        # The count is read first: the other way round, a charge for this same fire could land
        # between the two reads, fill the quota, and get a paid fire denied.
        n = used(db, quota, now) + 1
        if db.charges.find_one({"_id": fire_id}):
            return True
        if n > quota.limit:
            return False
        row = {"account": quota.account, "period": quota.period(now), "n": n}
        try:
            # The fire id stops a second charge; the unique n stops two fires sharing the last one.
            db.charges.insert_one({"_id": fire_id, **row, "expire_at": now + _KEEP[quota.per]})
        except DuplicateKeyError:
            continue
        return True


@translated
def used(db: Database, quota: Quota, now: datetime) -> int:
    period = {"account": quota.account, "period": quota.period(now)}
    highest = db.charges.find_one(period, sort=[("n", -1)])
    return int(highest["n"]) if highest else 0
