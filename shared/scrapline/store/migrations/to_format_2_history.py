"""A scrap's history and memory, worked out from the runs and the baseline of stored format 1."""

import re
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from scrapline.domain.changes.comparison import Change, Comparison, key_digest
from scrapline.domain.changes.history import Entry, entry_id
from scrapline.domain.items import Item, show
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.store import history
from scrapline.store.connection import Database, Document, batches
from scrapline.store.documents import MALFORMED, pack, readable, unpack, unpack_changes
from scrapline.store.schema import CHANGED

_CHANGES_AT_ONCE = 2000
_INSTANT = timedelta(milliseconds=1)
_OF_BASELINE = ".baseline."  # in the id of an entry that no run's changes account for


class PastRuns:
    def __init__(self, db: Database, scrap: Scrap, now: datetime) -> None:
        self._db, self._scrap, self._now = db, scrap, now
        self._comparison = Comparison(replace(scrap.spec.recipe, exact=True))
        good = {"scrap_id": scrap.id, "outcome": "ok", "started_at": {"$lte": now}}
        oldest = db.runs.find_one(good, {"started_at": 1}, sort=[("started_at", 1)])
        silent = db.runs.find(good | {"silent": True}, {"started_at": 1})
        self._baselines_taken = [run["started_at"] for run in (oldest, *silent) if run]

    def write_history(self, after: datetime | None, stop_at: float) -> bool:
        """The entries of its runs since `after`, a batch at a time. False if time ran out."""
        times = {"$lte": self._now} | ({"$gt": after} if after else {})
        query = {"scrap_id": self._scrap.id, "started_at": times, **CHANGED}
        found = self._db.runs.find(query, hint="changes_of_scrap", batch_size=50).sort("started_at")
        batch: list[tuple[Document, int, Change]] = []
        for run, changes in readable(lambda d: (d, unpack_changes(d.pop("changes"))), found, "run"):
            batch += [(run, position, change) for position, change in enumerate(changes)]
            if len(batch) >= _CHANGES_AT_ONCE:
                self._write(batch)
                batch = []
                if time.monotonic() > stop_at:
                    return False
        self._write(batch)
        return True

    def write_memory(self, in_sight: int | None, spec_json: str | None) -> None:
        """Only the first `in_sight` items are current: the rest had left a feed's window."""
        old_format = {"_id": self._scrap.id, "items": {"$exists": True}}
        if (document := self._db.latest.find_one(old_format)) is None:
            return
        try:
            items = unpack(document["items"])
        except MALFORMED:
            return  # its next run says so, and takes a new baseline
        if in_sight is not None and not self._scrap.spec.recipe.item_key:
            items = items[:in_sight]
        rows: list[list[object]] = []
        for batch in batches(items):
            for item, entry in zip(batch, self._last_entries(batch, len(rows)), strict=True):
                current = in_sight is None or len(rows) < in_sight
                rows.append([item, entry, current, in_sight is None])
        memory = {"known": pack(rows), "spec": spec_json, "snapshots": pack([]), "rules": None}
        # The fence shows that these are still the items that were read.
        unmoved = old_format | {"fence": document["fence"]}
        self._db.latest.update_one(unmoved, {"$set": memory, "$unset": {"items": ""}})

    def _write(self, batch: list[tuple[Document, int, Change]]) -> None:
        if not batch:
            return
        keys = [self._history_key(change) for _, _, change in batch]
        earlier = {"scrap_id": self._scrap.id, "at": {"$lt": batch[0][0]["started_at"]}}
        pipeline: list[Document] = [
            {"$match": earlier | {"key": {"$in": list(set(keys))}}},
            {"$group": {"_id": "$key", "at": {"$max": "$at"}}},
        ]
        last_seen = {group["_id"]: group["at"] for group in self._db.history.aggregate(pipeline)}
        documents = []
        for (run, position, change), key in zip(batch, keys, strict=True):
            entry = Entry(
                id=entry_id(run["_id"], position),
                at=run["started_at"],
                kind=change.kind,
                key=change.key,
                history_key=key,
                item=change.item,
                old=change.old,
                run_id=run["_id"],
            )
            entries = [entry]
            since = min(self._known_since(entry.at), entry.at - _INSTANT)
            # Its old value then came from a silent baseline, which recorded nothing.
            if change.kind != "added" and (key not in last_seen or last_seen[key] < since):
                first = self._first(f"{entry.id}.first", since, change.item | change.old)
                entries.insert(0, replace(first, key=change.key, history_key=key))
            last_seen[key] = entry.at
            documents += [
                history.entry_document(self._scrap.id, one, run.get("expire_at")) for one in entries
            ]
        history.add(self._db, documents)
        progress = {"$max": {"converted_to": batch[-1][0]["started_at"]}}
        self._db.scraps.update_one({"_id": self._scrap.id, "format": {"$exists": False}}, progress)

    def _last_entries(self, items: Sequence[Item], offset: int) -> list[str]:
        """For each item, the entry that holds its value, which is written if there is none."""
        keys = [self._comparison.history_key(item) for item in items]
        of_runs = {"_id": {"$not": {"$regex": re.escape(_OF_BASELINE)}}, "at": {"$lte": self._now}}
        pipeline: list[Document] = [
            {"$match": {"scrap_id": self._scrap.id, "key": {"$in": keys}, **of_runs}},
            {"$sort": {"key": 1, "at": 1}},
            {"$group": {"_id": "$key", "entry": {"$last": "$$ROOT"}}},
        ]
        found = self._db.history.aggregate(pipeline)
        newest = {group["_id"]: history.read_entry(group["entry"]) for group in found}
        ids, missing = [], []
        for position, (item, key) in enumerate(zip(items, keys, strict=True), offset):
            last = newest.get(key)
            if (
                last
                and last.kind != "removed"
                and not self._comparison.differences(last.item, item)
            ):
                ids.append(last.id)
                continue
            since = self._known_since(self._now)
            at = max(since, last.at + _INSTANT) if last else since
            entry = self._first(f"{self._scrap.id}{_OF_BASELINE}{position}", at, item)
            missing.append(history.entry_document(self._scrap.id, entry, None))
            ids.append(entry.id)
        history.add(self._db, missing)
        self._db.history.update_many({"_id": {"$in": ids}}, {"$unset": {"expire_at": ""}})
        return ids

    def _first(self, its_id: str, at: datetime, item: Item) -> Entry:
        key, history_key = self._comparison.key(item), self._comparison.history_key(item)
        return Entry(id=its_id, at=at, kind="first", key=key, history_key=history_key, item=item)

    def _history_key(self, change: Change) -> str:
        if change.key is None:
            return self._comparison.history_key(change.item)
        return key_digest(show(change.key))  # by the key that it had then

    def _known_since(self, moment: datetime) -> datetime:
        """When the baseline of that moment was taken, as far as the stored runs show."""
        earlier = (taken for taken in self._baselines_taken if taken <= moment)
        return max(earlier, default=self._scrap.last_ok_at or moment)
