"""Counts across all scraps. These may be read from a secondary."""

from datetime import datetime, timedelta
from typing import Any

from scrapline.store.connection import Database, Document, for_reports, translated
from scrapline.store.schema import DEAD, LIVE


@translated
def scrap_counts(db: Database, now: datetime) -> Document:
    def count(*conditions: Any) -> Document:
        return {"$sum": {"$cond": [{"$and": list(conditions)}, 1, 0]}}

    is_due = {"$and": ["$due_at", {"$lte": ["$due_at", now]}]}
    group = {
        "_id": None,
        "due": count(is_due),
        "oldest_due_at": {"$min": {"$cond": [is_due, "$due_at", None]}},
        "running": count("$lease"),
        "stuck_leases": count("$lease", {"$lte": ["$lease.expires_at", now]}),
        "retrying": count("$fire.retry_at", {"$not": "$lease"}),
        "failing": count("$failing"),
        "broken": count("$broken"),
        "paused": count({"$eq": ["$mode", "paused"]}),
        "suspended": count({"$eq": ["$mode", "suspended"]}, {"$not": "$damaged"}),
        "damaged": count({"$ifNull": ["$damaged", False]}),
    }
    empty = dict.fromkeys(group, 0) | {"oldest_due_at": None}
    # Most scraps are healthy and waiting, and leaving those out first is many times faster.
    notable = [
        {"due_at": {"$not": {"$gt": now}}},
        {"broken": True},
        {"mode": {"$ne": "active"}},
    ]
    scraps = for_reports(db.scraps)
    match = {"$match": {"$or": notable, "purge_at": {"$exists": False}}}
    counts: Document = next(scraps.aggregate([match, {"$group": group}]), empty)
    del counts["_id"]
    return {"scraps": scraps.count_documents(LIVE), **counts}


@translated
def tag_counts(db: Database) -> list[tuple[str, int, int]]:
    """Each tag, with how many scraps have it and how many of those are broken."""
    broken = {"$sum": {"$cond": ["$broken", 1, 0]}}
    pipeline: list[Document] = [
        {"$match": {"tags": {"$exists": True}, **LIVE}},
        {"$unwind": "$tags"},
        {"$group": {"_id": "$tags", "scraps": {"$sum": 1}, "broken": broken}},
        {"$sort": {"_id": 1}},
    ]
    groups = for_reports(db.scraps).aggregate(pipeline)
    return [(group["_id"], group["scraps"], group["broken"]) for group in groups]


@translated
def run_counts(db: Database, now: datetime) -> tuple[int, int]:
    """Runs in the last hour, and fires that died in the last day."""
    runs = for_reports(db.runs)
    hour, day = ({"started_at": {"$gte": now - timedelta(hours=h)}} for h in (1, 24))
    return runs.count_documents(hour, hint="newest"), runs.count_documents(DEAD | day, hint="dead")


@translated
def cadences(db: Database, step: timedelta) -> list[tuple[str, int, int]]:
    """How many active scraps share each cadence and each jitter offset, counted in steps."""
    offset = {"$floor": {"$divide": ["$offset_s", step.total_seconds()]}}
    pipeline: list[Document] = [
        {"$match": {"mode": "active", "offset_s": {"$type": "number"}}},
        {"$group": {"_id": {"cadence": "$cadence", "offset": offset}, "scraps": {"$sum": 1}}},
    ]
    groups = for_reports(db.scraps).aggregate(pipeline)
    return [(g["_id"].get("cadence", "{}"), int(g["_id"]["offset"]), g["scraps"]) for g in groups]


@translated
def run_averages(db: Database, since: datetime) -> dict[str, Document]:
    """By scrap id: how many runs and fires, how many changed, and their mean time and size."""
    runs = {"$add": [1, {"$size": {"$ifNull": ["$earlier.ids", []]}}]}
    group = {
        "_id": "$scrap_id",
        "runs": {"$sum": runs},
        "fires": {"$sum": {"$cond": [{"$eq": ["$fire.attempt", 1]}, runs, 0]}},
        "changed": {"$sum": {"$cond": ["$changed", 1, 0]}},
        "duration_ms": {"$avg": "$duration_ms"},
        "pages": {"$max": {"$max": ["$pages", 1]}},
        "bytes": {
            "$avg": {"$cond": [{"$or": ["$changed", "$earlier"]}, None, {"$bsonSize": "$$ROOT"}]}
        },
        "changed_bytes": {"$avg": {"$cond": ["$changed", {"$bsonSize": "$$ROOT"}, None]}},
    }
    pipeline: list[Document] = [{"$match": {"started_at": {"$gte": since}}}, {"$group": group}]
    return {found["_id"]: found for found in for_reports(db.runs).aggregate(pipeline)}


@translated
def snapshot_sizes(db: Database) -> dict[str, float]:
    """By scrap id: the mean size of its files."""
    group = {"$group": {"_id": "$scrap_id", "size": {"$avg": "$size"}}}
    groups = for_reports(db.snapshots).aggregate([group])
    return {found["_id"]: found["size"] for found in groups if found["size"]}


@translated
def standing_bytes(db: Database) -> int:
    """The size of what never expires: scraps and baselines."""
    total = {"$group": {"_id": None, "bytes": {"$sum": {"$bsonSize": "$$ROOT"}}}}
    return sum(
        found["bytes"]
        for collection, query in ((db.scraps, LIVE), (db.latest, {}))
        for found in for_reports(collection).aggregate([{"$match": query}, total])
    )


@translated
def used_bytes(db: Database) -> int:
    """Data and indexes, which is what Atlas counts against a tier's limit."""
    stats = db.raw.command("dbStats")
    return int(stats["dataSize"] + stats["indexSize"])
