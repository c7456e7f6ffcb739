"""From stored format 1, where a run was also the history and the outbox.

A scrap is converted only while no worker of that release can still write for it, and is marked
with `format` last. Every write before that has a fixed id or value, so it can be repeated.
"""

import time
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from pymongo.errors import DuplicateKeyError, OperationFailure

from scrapline.domain.alerts.deliveries import channel_id
from scrapline.domain.changes.baseline import Baseline
from scrapline.domain.changes.coverage import Coverage, Reach
from scrapline.domain.scheduling.conclusion import contents_of, crashed
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.store import leases, meta, outbox, runs
from scrapline.store.connection import Database, Document, time_for
from scrapline.store.documents import FORMAT, MALFORMED, baseline_document, read_run, read_scrap
from scrapline.store.migrations.format_1_history import PastRuns

_PENDING: Document = {"deliveries.due_at": {"$exists": True}}
_FAILED: Document = {"deliveries.state": "failed"}
_OLD_INDEXES = ("undelivered", "deliveries_due", "deliveries_lane")


def convert(db: Database, scrap_id: str, stop_at: float) -> bool:
    """False if a worker is still running it, or time ran out."""
    while time.monotonic() < stop_at:
        now = meta.read(db).now
        document = db.scraps.find_one({"_id": scrap_id})
        if document is None or "format" in document:
            return True
        scrap = read_scrap(document)
        if isinstance(scrap, Scrap) and scrap.lease and scrap.lease.owner is None:
            leases.release(db, scrap, scrap.lease.run_id)  # or an old worker could yet start it
            continue
        if isinstance(scrap, Scrap) and scrap.lease:
            if scrap.lease.expires_at > now:
                return False
            _close_expired_run(db, scrap, now)
        if (changes := _convert_its_data(db, document, now, stop_at)) is None:
            return False
        # Its rev shows that no old worker started or settled it since it was read. Moving the
        # rev stops an old tick that read it earlier from claiming it.
        rev = document.get("rev")
        changes |= {"format": FORMAT, "rev": rev + 1 if isinstance(rev, int) else rev}
        update = {"$set": changes, "$unset": {"converted_to": ""}}
        db.scraps.update_one({"_id": scrap_id, "rev": {"$eq": rev}}, update)
    return False


def move_deliveries_of_removed(
    db: Database, still_running: list[str], now: datetime, stop_at: float
) -> bool:
    """Format 1 kept the runs of a scrap that was removed, and went on sending their alerts."""
    for document in db.runs.find(_PENDING | {"scrap_id": {"$nin": still_running}}, batch_size=10):
        if time.monotonic() > stop_at:
            return False
        _move_deliveries(db, document, now)
    silent = {"silent": True, "changes": {"$exists": True}, "scrap_id": {"$nin": still_running}}
    if not still_running:  # once, since this reads every run
        with time_for(1000):
            db.runs.update_many(silent, {"$rename": {"changes": "met"}})
    return True


def drop_indexes(db: Database) -> None:
    for name in _OLD_INDEXES:
        with suppress(OperationFailure):  # another upgrade has dropped it
            db.runs.drop_index(name)


def _close_expired_run(db: Database, scrap: Scrap, now: datetime) -> None:
    """Leave a record in this format, for the reaper to settle."""
    assert scrap.lease
    # Recording the crash first means that an old worker which wakes later is too late.
    with suppress(*MALFORMED):
        runs.record(db, crashed(scrap, now))
    run = db.runs.find_one({"_id": scrap.lease.run_id}) or {}
    if "items" in run:
        older = {"_id": scrap.id, "fence": {"$lt": run["fence"]}}
        with suppress(DuplicateKeyError):
            items = {"fence": run["fence"], "items": run["items"]}
            db.latest.update_one(older, {"$set": items}, upsert=True)
        db.runs.update_one({"_id": run["_id"]}, {"$unset": {"items": ""}})
    if "fetched_with" in run.get("baseline", {}):
        converted = baseline_document(_baseline(run["baseline"], run))
        db.runs.update_one({"_id": run["_id"]}, {"$set": {"baseline": converted}})


def _convert_its_data(
    db: Database, document: Document, now: datetime, stop_at: float
) -> Document | None:
    """Returns what to set in the scrap itself, or None if time ran out."""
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
        changes["baseline"] = baseline_document(_baseline(document["baseline"], last_good))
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


def _baseline(old: Document, run: Document) -> Baseline:
    """`run` is the one that took it, or nothing if that has expired."""
    coverage = Coverage(
        reach=_reach(run),
        pages=run.get("pages", 1),
        ending=old.get("ending", "plain"),
        horizon=old.get("lost_after", 0),
    )
    count = old["count"]
    if coverage.reach == "window":
        coverage, count = replace(coverage, horizon=coverage.pages), run.get("item_count", 0)
    return Baseline(
        shape=old["shape"],
        digest=old["digest"],
        count=count,
        coverage=coverage,
        needs_browser=old["fetched_with"] == "browser",
        headline=old.get("headline"),
        figure=old.get("figure"),
    )


def _reach(run: Document) -> Reach:
    """Format 1 said only `partial`, but warned whenever a page had been lost."""
    if not run.get("partial"):
        return "whole"
    lost = any(warning.endswith("The result is partial.") for warning in run.get("warnings", ()))
    return "broken" if lost else "window"
