"""Working out again when a scrap's stored documents expire. It can be repeated."""

from datetime import UTC, datetime, timedelta
from typing import Any

from scrapline.domain.spec.recipe import Keep
from scrapline.store.connection import Database, Document, time_for, translated
from scrapline.store.schema import IS_A_VERSION

_AS_SLOW_AS_WRITES = 200
_EARLIEST = datetime(1970, 1, 1, tzinfo=UTC)


@translated
def apply_keep(db: Database, scrap_id: str, former: Keep, keep: Keep) -> None:
    own: Document = {"scrap_id": scrap_id}
    expiring = own | {"expire_at": {"$exists": True}}
    of_changes, of_others = (keep.for_run(has_changes=has) for has in (True, False))
    of_run = {"$cond": [IS_A_VERSION, _ms(of_changes), _ms(of_others)]}
    # A longer `keep` does not bring back what the former one let go.
    lost = {"$max": ["$whole_since", _after("$$NOW", -former.for_run(has_changes=True)), _EARLIEST]}
    db.scraps.update_one({"_id": scrap_id}, [{"$set": {"whole_since": lost}}])
    with time_for(_AS_SLOW_AS_WRITES):
        ends = {"$add": ["$started_at", "$duration_ms", of_run]}
        db.runs.update_many(expiring, [{"$set": {"expire_at": ends}}])
        large = {"$or": [{name: {"$type": "array"}} for name in ("changes", "met")]}
        for run in db.runs.find(expiring | large, {"changes": 1, "met": 1, "expire_at": 1}):
            for ids in (
                run[name] for name in ("changes", "met") if isinstance(run.get(name), list)
            ):
                db.parts.update_many(
                    {"_id": {"$in": ids}}, {"$set": {"expire_at": run["expire_at"]}}
                )
    for collection in (db.history, db.revisions):
        # One that does not say when it ended was given its expiry by the former `keep`.
        worked_out = {"$max": ["$at", _after("$expire_at", -former.for_run(has_changes=True))]}
        guess = {"$cond": ["$ended_at", "$$REMOVE", {"$ifNull": ["$ended_about", worked_out]}]}
        update = [
            {"$set": {"ended_about": guess}},
            {"$set": {"expire_at": _after({"$ifNull": ["$ended_at", "$ended_about"]}, of_changes)}},
        ]
        with time_for(_AS_SLOW_AS_WRITES):
            collection.update_many(expiring, update)
    with time_for(_AS_SLOW_AS_WRITES):
        db.snapshots.update_many(own | {"content": {"$exists": True}}, _of_snapshots(former, keep))


@translated
def whole_since(db: Database, scrap_id: str, keep: Keep, now: datetime) -> datetime:
    """No history entry that was true at this time or later has expired."""
    stored = db.scraps.find_one({"_id": scrap_id}, {"whole_since": 1}) or {}
    by_keep = now - min(keep.for_run(has_changes=True), now - _EARLIEST)
    since: datetime = max(stored.get("whole_since", by_keep), by_keep)
    return since


def _of_snapshots(former: Keep, keep: Keep) -> list[Document]:
    worked_out = _after("$keep_until", -former.for_snapshot(is_evidence=True))
    seen_at = {"$ifNull": ["$seen_at", {"$cond": ["$failed_at", "$$REMOVE", worked_out]}]}
    ends = [
        _after("$seen_at", keep.for_snapshot(is_evidence=False)),
        _after("$failed_at", keep.for_snapshot(is_evidence=True)),
    ]
    return [{"$set": {"seen_at": seen_at}}, {"$set": {"keep_until": {"$max": ends}}}]


def _after(time: str | Document, length: timedelta) -> dict[str, Any]:
    return {"$add": [time, _ms(length)]}


def _ms(length: timedelta) -> int:
    return length // timedelta(milliseconds=1)
