"""From stored format 2, whose items had flags for a state, and knew neither page nor amounts.

A row of format 2 is `[item, entry, current, listed, unread, trail, left_out]`, of which the last
three may be missing. docs/how-it-works.md describes the rows of format 3.
"""

import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import timedelta
from typing import Any

import bson

from scrapline.domain.changes.amounts import with_amounts_of
from scrapline.domain.spec.spec import Spec
from scrapline.store import history, parts
from scrapline.store.connection import Database, Document, batches, time_for
from scrapline.store.documents import MALFORMED, pack, unpack
from scrapline.store.migrations.to_format_3_credentials import hide_credentials
from scrapline.store.schema import CHANGED

_ROWS_AT_ONCE = 200
_NOTES = ("variant", "needs_browser")
_PAGES_WERE_KEPT = timedelta(days=30)


def convert(db: Database, scrap: Document, stop_at: float) -> Document | None:
    try:
        spec = Spec.from_json(scrap["spec"])
        changes = _convert_the_rest(db, scrap, spec)
    except MALFORMED:
        changes = {}  # it is set aside when it is next read, and its memory is still converted
    unconverted = {"_id": scrap["_id"], "known": {"$exists": True}}
    # A damaged memory stays as it is. Its next run says so, and takes a new baseline.
    with suppress(*MALFORMED):
        if old := db.latest.find_one(unconverted):
            # Reading a long history may take several ticks, so each batch's amounts are saved.
            done = old.setdefault("amounts", {})
            for number, amounts in _amounts(db, scrap["_id"], old, done):
                done[number] = amounts
                if time.monotonic() > stop_at:
                    db.latest.update_one(unconverted, {"$set": {"amounts": done}})
                    return None
            new = _memory(old, scrap.get("baseline", {})) | {"fence": old["fence"]}
            with time_for(len(old["known"]) // 50_000):
                db.latest.replace_one(unconverted | {"fence": old["fence"]}, new)
        if run := db.runs.find_one({"_id": scrap.get("lease", {}).get("run_id")}):
            _convert_unsettled_run(db, run, scrap)
    return changes


def convert_dumped(
    db: Database, dumped: tuple[Document, Document | None]
) -> tuple[Document, Document | None]:
    scrap, memory = dumped
    if memory:
        with suppress(*MALFORMED):
            memory = _whole_memory(db, scrap["_id"], memory, scrap.get("baseline", {})) | {
                "_id": memory["_id"],
                "fence": memory["fence"],
            }
    return scrap | _convert_the_rest(db, scrap, Spec.from_json(scrap["spec"])), memory


def _convert_the_rest(db: Database, scrap: Document, spec: Spec) -> Document:
    """Gives what to set in the scrap."""
    if spec.keep.pages is None:  # changed pages now last as long as their changes
        seen_at = {"$subtract": ["$keep_until", _PAGES_WERE_KEPT // timedelta(milliseconds=1)]}
        until = {"$add": ["$seen_at", spec.keep.changes // timedelta(milliseconds=1)]}
        unmarked = {"scrap_id": scrap["_id"], "seen_at": None, "failed_at": None}
        update = [{"$set": {"seen_at": seen_at}}, {"$set": {"keep_until": until}}]
        with time_for(200):
            db.snapshots.update_many(unmarked | {"content": {"$exists": True}}, update)
    changes = hide_credentials(db, scrap, spec)
    changed, newest = {"scrap_id": scrap["_id"], **CHANGED}, [("started_at", -1)]
    if run := db.runs.find_one(changed, {"started_at": 1}, sort=newest):
        changes |= {"last_changed_at": run["started_at"]}
    return changes | ({"baseline": _baseline(scrap["baseline"])} if "baseline" in scrap else {})


def _convert_unsettled_run(db: Database, run: Document, scrap: Document) -> None:
    """Its worker recorded it and died, and the reaper has yet to finish it."""
    stored = run.get("projection")
    if stored and (projection := parts.get(db, stored)):
        writes = bson.decode(zlib.decompress(projection))
        if "renamed" not in writes:
            if old := writes["memory"]:
                baseline = run.get("baseline") or scrap.get("baseline", {})
                keys = {entry["_id"]: entry["key"] for entry in writes["history"]}
                writes["memory"] = _whole_memory(db, scrap["_id"], old, baseline, keys)
            content = zlib.compress(bson.encode(writes | {"renamed": []}), 1)
            new = parts.put(db, content, writes["expire_at"] + _PAGES_WERE_KEPT)
            db.runs.update_one(
                {"_id": run["_id"], "projection": stored}, {"$set": {"projection": new}}
            )
    if "baseline" in run:
        db.runs.update_one({"_id": run["_id"]}, {"$set": {"baseline": _baseline(run["baseline"])}})


def _baseline(old: Document) -> Document:
    coverage = dict(old.get("coverage", {}))
    site = {name: old[name] for name in _NOTES if old.get(name)}
    if (ending := coverage.pop("ending", "plain")) != "plain":
        site["ending"] = ending
    # Its next run may read more pages, or check its scripts, so it is not known to be light.
    dropped = (*_NOTES, "validator", "reader", "light")
    kept = {name: v for name, v in old.items() if name not in dropped}
    return {"site": site} | kept | {"coverage": coverage}


def _whole_memory(
    db: Database, scrap_id: str, old: Document, baseline: Document, keys: Mapping[str, str] = {}
) -> Document:
    return _memory(old | {"amounts": dict(_amounts(db, scrap_id, old, {}, keys))}, baseline)


def _amounts(
    db: Database, scrap_id: str, old: Document, done: Document, keys: Mapping[str, str] = {}
) -> Iterator[tuple[str, bytes]]:
    """For each batch of rows that is not done: each item's amounts, by its entry."""
    for number, rows in enumerate(batches(unpack(old["known"]), _ROWS_AT_ONCE)):
        if str(number) in done:
            continue
        entries = db.history.find({"_id": {"$in": [row[1] for row in rows]}}, {"key": 1})
        key_of = {entry["_id"]: entry["key"] for entry in entries} | dict(keys)
        values = history.values_of(db, scrap_id, [key_of[r[1]] for r in rows if r[1] in key_of])
        earlier = {entry: (item, values.get(key_of.get(entry, ""), [])) for item, entry, *_ in rows}
        moved = {entry: past for entry, (item, past) in earlier.items() if past not in ([], [item])}
        yield str(number), pack({entry: with_amounts_of({}, past) for entry, past in moved.items()})


def _memory(old: Document, baseline: Document) -> Document:
    known, pages = unpack(old["known"]), unpack(old["snapshots"])
    rules = unpack(old["rules"]) if old.get("rules") else {}
    amounts = {e: its for batch in old["amounts"].values() for e, its in unpack(batch).items()}
    rows = [
        _row(*row) | ({"amounts": amounts[row[1]]} if row[1] in amounts else {}) for row in known
    ]
    # An item that waited, or was on a lost page, may not be as the pages show it.
    is_lost = baseline.get("coverage", {}).get("reach") == "broken"
    if pages and not (is_lost or rules.get("doubted") or any("trail" in row for row in rows)):
        in_sight = [row for row in rows if "out_of_sight" not in row["state"]]
        for position, row in enumerate(in_sight):
            row["origin"] = [list(range(len(pages))), position, len(in_sight)]
    return {
        "remembered": pack(rows),
        "spec": old["spec"],
        "pages": old["snapshots"],
        "latest_pages": len(pages),
        "alerted": pack(rules.get("alerted", {})),
    }


def _row(item: Document, entry: str, current: bool, listed: bool, *later: Any) -> Document:
    unread, trail, left_out = (*later, None, None, None)[:3]
    state = "shown" if current else "out_of_sight"
    if left_out:
        state = "left_out" if current else "left_out_of_sight"
    elif trail and trail.get("held"):
        state = "new_awaiting_details" if trail.get("news") else "awaiting_details"
    row: Document = {
        "item": item,
        "state": state,
        "was_listed": listed,
        "entry": entry,
        "unknown": unread or [],
    }
    if trail:
        row["trail"] = {name: trail[name] for name in ("own", "fetched_at", "failures")}
        row["trail"]["has_details"] = not trail.get("held")
    return row
