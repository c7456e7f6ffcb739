"""Working out again when a scrap's stored documents expire. It can be repeated."""

from datetime import timedelta
from typing import Any

from scrapline.domain.spec.recipe import Keep
from scrapline.store.connection import Database, Document, time_for, translated

_AS_SLOW_AS_WRITES = 200


@translated
def apply_keep(db: Database, scrap_id: str, former: Keep, keep: Keep) -> None:
    own: Document = {"scrap_id": scrap_id}
    expiring = own | {"expire_at": {"$exists": True}}
    of_changes, of_others = (keep.for_run(has_changes=has) for has in (True, False))
    of_run = {"$cond": ["$changed", _ms(of_changes), _ms(of_others)]}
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
        update = [
            {"$set": {"ended_at": {"$ifNull": ["$ended_at", worked_out]}}},
            {"$set": {"expire_at": _after("$ended_at", of_changes)}},
        ]
        with time_for(_AS_SLOW_AS_WRITES):
            collection.update_many(expiring, update)
    with time_for(_AS_SLOW_AS_WRITES):
        db.snapshots.update_many(own | {"content": {"$exists": True}}, _of_snapshots(former, keep))


def _of_snapshots(former: Keep, keep: Keep) -> list[Document]:
    worked_out = _after("$keep_until", -former.for_snapshot(is_evidence=True))
    seen_at = {"$ifNull": ["$seen_at", {"$cond": ["$failed_at", "$$REMOVE", worked_out]}]}
    ends = [
        _after("$seen_at", keep.for_snapshot(is_evidence=False)),
        _after("$failed_at", keep.for_snapshot(is_evidence=True)),
    ]
    return [{"$set": {"seen_at": seen_at}}, {"$set": {"keep_until": {"$max": ends}}}]


def _after(time: str, length: timedelta) -> dict[str, Any]:
    return {"$add": [time, _ms(length)]}


def _ms(length: timedelta) -> int:
    return length // timedelta(milliseconds=1)
