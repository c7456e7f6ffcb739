"""From stored format 1, where a run was also the history and the outbox."""

import time
from contextlib import suppress
from datetime import datetime

from pymongo.errors import DuplicateKeyError, OperationFailure

from scrapline.domain.alerts.deliveries import channel_id
from scrapline.domain.scheduling.conclusion import contents_of
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.store import meta, outbox
from scrapline.store.connection import Database, Document, time_for
from scrapline.store.documents import MALFORMED, read_run, read_scrap
from scrapline.store.migrations.to_format_2_history import PastRuns

_PENDING: Document = {"deliveries.due_at": {"$exists": True}}
_FAILED: Document = {"deliveries.state": "failed"}
_OLD_INDEXES = ("undelivered", "deliveries_due", "deliveries_lane")


def finish(db: Database, stop_at: float) -> bool:
    """Format 1 kept the runs of a scrap that was removed, and went on sending their alerts."""
    now = meta.read(db).now
    for document in db.runs.find(_PENDING, batch_size=10):
        if time.monotonic() > stop_at:
            return False
        _move_deliveries(db, document, now)
    with time_for(1000):
        silent = {"silent": True, "changes": {"$exists": True}}
        db.runs.update_many(silent, {"$rename": {"changes": "met"}})
    for name in _OLD_INDEXES:
        with suppress(OperationFailure):  # another upgrade has dropped it
            db.runs.drop_index(name)
    return True


def _convert_unsettled_run(db: Database, run: Document) -> None:
    """Its worker recorded it and died, and the reaper has yet to settle it."""
    if "items" in run:
        older = {"_id": run["scrap_id"], "fence": {"$lt": run["fence"]}}
        with suppress(DuplicateKeyError):
            items = {"fence": run["fence"], "items": run["items"]}
            db.latest.update_one(older, {"$set": items}, upsert=True)
        db.runs.update_one({"_id": run["_id"]}, {"$unset": {"items": ""}})
    if "fetched_with" in run.get("baseline", {}):
        unconverted = {"_id": run["_id"], "baseline.fetched_with": {"$exists": True}}
        db.runs.update_one(unconverted, {"$set": {"baseline": _baseline(run["baseline"], run)}})


def convert(db: Database, document: Document, stop_at: float) -> Document | None:
    now, lease = meta.read(db).now, document.get("lease")
    if isinstance(lease, dict) and (unsettled := db.runs.find_one({"_id": lease.get("run_id")})):
        _convert_unsettled_run(db, unsettled)
    own = {"scrap_id": document["_id"]}
    # A first run's `changes` were only the thresholds that it found already met.
    db.runs.update_many(own | {"silent": True}, {"$rename": {"changes": "met"}})
    for run in db.runs.find(own | {"$or": [_PENDING, _FAILED]}, hint="of_scrap", batch_size=10):
        if time.monotonic() > stop_at:
            return None
        _move_deliveries(db, run, now)
    scrap = read_scrap(document)
    if not isinstance(scrap, Scrap):
        return {}  # it takes a new baseline once it has been repaired
    past = PastRuns(db, scrap, now)
    if not past.write_history(document.get("converted_to"), stop_at):
        return None
    good, newest_first = own | {"outcome": "ok"}, [("started_at", -1)]
    last_good: Document = db.runs.find_one(good, {"changes": 0}, sort=newest_first) or {}
    shape = (last_good.get("baseline") or document.get("baseline") or {}).get("shape")
    in_sight = last_good.get("item_count", 0) if _reach(last_good) == "window" else None
    past.write_memory(in_sight, scrap.spec.json if shape == scrap.spec.shape else None)
    changes: Document = {}
    if "fetched_with" in document.get("baseline", {}):
        changes["baseline"] = _baseline(document["baseline"], last_good)
    if scrap.failing:
        changes["untold"] = _untold(db, scrap)
    return changes


def _move_deliveries(db: Database, document: Document, now: datetime) -> None:
    if document.get("silent") and "changes" in document:
        document["met"] = document.pop("changes")
    try:
        run = read_run(document)
    except MALFORMED:
        return
    moved = []
    for new, old in zip(
        outbox.documents(run, contents_of(run)), document["deliveries"], strict=True
    ):
        new |= {"tries": old.get("tries", 0), "error": old.get("error")}
        if new["tries"]:
            new["first_try_at"] = run.started_at
        if "due_at" in old:
            moved.append(new | {"due_at": old["due_at"]})
        elif old.get("state") == "failed":
            done = outbox.finished({"state": "failed"}, now)
            moved.append({k: v for k, v in new.items() if k not in done["$unset"]} | done["$set"])
    outbox.add(db, moved)
    # Only now, so that a kill between the two loses none. It also stops an old notifier.
    lanes = {"deliveries.$[].due_at": "", "deliveries.$[].lane": ""}
    db.runs.update_one({"_id": run.id}, {"$unset": lanes})


def _untold(db: Database, scrap: Scrap) -> list[str]:
    """The channels whose notice of the present outage was given up."""
    notice = {"scrap_id": scrap.id, "deliveries.type": "scrap.failing"}
    run = db.runs.find_one(notice, {"deliveries": 1}, sort=[("started_at", -1)]) or {}
    return [
        channel_id(delivery["channel"])
        for delivery in run.get("deliveries", ())
        if delivery["type"] == "scrap.failing" and delivery.get("state") == "failed"
    ]


def _baseline(old: Document, run: Document) -> Document:
    """`run` is the one that took it, or nothing if that has expired."""
    is_window, pages = _reach(run) == "window", run.get("pages", 1)
    coverage = {"reach": _reach(run), "pages": pages, "ending": old.get("ending", "plain")}
    return {
        name: old[name] for name in ("shape", "digest", "headline", "figure") if name in old
    } | {
        "count": run.get("item_count", 0) if is_window else old["count"],
        "coverage": coverage | {"horizon": pages if is_window else old.get("lost_after", 0)},
        "needs_browser": old["fetched_with"] == "browser",
    }


def _reach(run: Document) -> str:
    """Format 1 said only `partial`, but warned whenever a page had been lost."""
    if not run.get("partial"):
        return "whole"
    lost = any(warning.endswith("The result is partial.") for warning in run.get("warnings", ()))
    return "broken" if lost else "window"
