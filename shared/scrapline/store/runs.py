"""Recording runs, and reading them back."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import islice

from pymongo.errors import DuplicateKeyError

from scrapline.domain.scheduling.run import Record, Run
from scrapline.store import outbox, parts, projections, quiet_runs
from scrapline.store.connection import Database, Document, streamed, translated
from scrapline.store.documents import read_run, readable, run_document
from scrapline.store.schema import CHANGED, DEAD, IS_A_VERSION
from scrapline.store.streams import RANGES, merged

_LARGE = ("changes", "met", "projection")


@translated
def record(db: Database, proposed: Record) -> tuple[Run, parts.Stored | None]:
    """The commit point. Returns the stored run, which is somebody else's if they came first,
    and its projection if that has yet to be applied.
    """
    document = run_document(proposed.run)
    if projection := projections.projection_of(proposed):
        document["projection"] = projection
    else:
        document["expire_at"] = proposed.expire_at
    for name in document.keys() & _LARGE:
        document[name] = parts.put(db, document[name], projections.parts_expiry(proposed))
    try:
        # The run id is the key, so a worker and a reaper cannot both say how a run ended.
        db.runs.insert_one(document)
    except DuplicateKeyError:
        # A reaper only settles it, and has too little memory for a very large run's changes.
        unneeded = {"changes": 0, "met": 0} if proposed.run.outcome == "crashed" else None
        if stored := db.runs.find_one({"_id": proposed.run.id}, unneeded):
            return _read(db, stored), stored.get("projection")
    return proposed.run, document.get("projection")


@translated
def by_id(db: Database, run_id: str) -> Run | None:
    document = db.runs.find_one({"_id": run_id}, {"projection": 0})
    document = document or quiet_runs.folded(db, run_id)
    return _read(db, document) if document else None


@translated
def still_kept(db: Database, run_ids: Sequence[str], now: datetime) -> set[str]:
    # By its time too, since MongoDB deletes what has expired only when it gets round to it.
    kept = {"_id": {"$in": list(run_ids)}, "expire_at": {"$not": {"$lte": now}}}
    return {document["_id"] for document in db.runs.find(kept, {"_id": 1})}


def find(
    db: Database,
    scrap_id: str | None = None,
    *,
    dead: bool = False,
    changed: bool = False,
    versions: bool = False,
    since: datetime | None = None,
    until: datetime | None = None,
    oldest_first: bool = False,
    skip: int = 0,
    limit: int = 0,
) -> Iterator[Run]:
    query: Document = {**(DEAD if dead else {}), **(CHANGED if changed else {})}
    if scrap_id:
        query["scrap_id"] = scrap_id
    if versions:
        query["$expr"] = IS_A_VERSION
    if times := {name: time for name, time in (("$gte", since), ("$lte", until)) if time}:
        query["started_at"] = times
    # The planner would also consider the full index, and walk every run to find a rare kind.
    index = "of_scrap" if scrap_id else "newest"
    if changed:
        index = "changes_of_scrap" if scrap_id else "changes"
    found = db.runs.find(query, {"projection": 0}, hint="dead" if dead else index, batch_size=100)
    found = found.sort("started_at", 1 if oldest_first else -1)
    if dead or changed or versions or oldest_first:  # none of which has a use for a quiet run
        documents = streamed(db, found.skip(skip).limit(limit))
    else:
        end = skip + limit if limit else None
        documents = islice(quiet_runs.unfolded(streamed(db, found.limit(end or 0))), skip, end)
    return readable(partial(_read, db), documents, "run")


def of_scraps(
    db: Database,
    scrap_ids: Sequence[str],
    *,
    dead: bool = False,
    changed: bool = False,
    since: datetime | None = None,
    oldest_first: bool = False,
) -> Iterator[Run]:
    query: Document = {**(DEAD if dead else {}), **(CHANGED if changed else {})}
    query |= {"started_at": {"$gte": since}} if since else {}
    found = merged(
        db,
        db.runs,
        scrap_ids,
        query,
        index="dead" if dead else "changes_of_scrap" if changed else "of_scrap",
        order=("started_at", 1 if oldest_first else -1),
        projection={"projection": 0},
    )
    documents = found if oldest_first else quiet_runs.unfolded(found)
    return readable(partial(_read, db), documents, "run")


def with_changes(
    db: Database, scrap_ids: Sequence[str] | None, skip: int, limit: int
) -> Iterator[tuple[int, Run]]:
    """Newest first, each with its position and without its deliveries. None is every scrap."""
    query = CHANGED if scrap_ids is None else CHANGED | {"scrap_id": {"$in": list(scrap_ids)}}
    # Among many scraps, a page fills sooner by passing over the others' runs.
    index = "changes" if scrap_ids is None or len(scrap_ids) > RANGES else "changes_of_scrap"
    found = db.runs.find(query, {"projection": 0, "deliveries": 0}, hint=index, batch_size=100)
    found = found.sort("started_at", -1).skip(skip).limit(limit)
    numbered = (one | {"position": n} for n, one in enumerate(streamed(db, found), skip))
    return readable(lambda one: (one["position"], _read(db, one)), numbered, "run")


@translated
def _read(db: Database, document: Document) -> Run:
    whole = {name: parts.get(db, document[name]) for name in document.keys() & {"changes", "met"}}
    run = read_run(document | whole)
    if pending := [delivery.id for delivery in run.deliveries if delivery.state == "pending"]:
        in_outbox = outbox.by_ids(db, pending)
        return replace(run, deliveries=tuple(in_outbox.get(d.id, d) for d in run.deliveries))
    return run
