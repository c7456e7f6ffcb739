"""The lease's life: survey, claim, start, and then release or settle."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from pymongo import ReturnDocument

from scrapline.domain.scheduling import transitions
from scrapline.domain.scheduling.run import Run
from scrapline.domain.scheduling.scrap import LEASE_GRACE, TIME_TO_START, Scrap
from scrapline.domain.spec.spec import PRIORITIES
from scrapline.store import meta, scraps
from scrapline.store.connection import Database, Document, batches, translated
from scrapline.store.documents import FORMAT, lane, read_scrap

LEASED: Document = {"lease.slot": {"$exists": True}}
_BATCH = 250


@dataclass(frozen=True, slots=True)
class Survey:
    meta: meta.Meta
    held: list[tuple[int, str]]  # the slot and host slot of every lease
    expired: list[str]  # scrap ids


@translated
def survey(db: Database) -> Survey:
    """The database's time, the limits and the live leases, in one round trip."""
    leases = [
        {"$match": LEASED},
        {
            "$project": {
                "slot": "$lease.slot",
                "host": "$lease.host_slot",
                "end": "$lease.expires_at",
            }
        },
    ]
    lookup = {"$lookup": {"from": db.scraps.name, "pipeline": leases, "as": "leases"}}
    document = next(db.meta.aggregate([*meta.WITH_TIME, lookup]), None)
    found = meta.from_document(db, document)
    held, expired = [], []
    for lease in document["leases"] if document else ():
        slot, end = lease["slot"], lease.get("end")
        held.append((slot if isinstance(slot, int) else -1, str(lease.get("host"))))
        if not isinstance(end, datetime) or end <= found.now:
            expired.append(lease["_id"])
    return Survey(found, held, expired)


@translated
def recorded_until(db: Database, scrap_ids: Sequence[str] | None) -> datetime:
    """Each run of these scraps that starts before this time is recorded. None is every scrap."""
    now, wanted = meta.read(db).now, set(scrap_ids or ())
    starts = {}
    for document in db.scraps.find(LEASED, {"lease": 1}):
        lease = document["lease"]
        is_own = scrap_ids is None or document["_id"] in wanted
        if is_own and isinstance(ends := lease.get("expires_at"), datetime):
            # A start may have its time and not be visible yet, so a claim counts from its own.
            starts[lease.get("run_id")] = lease.get("started_at") or ends - TIME_TO_START
    for recorded in db.runs.find({"_id": {"$in": list(starts)}}, {"_id": 1}):
        del starts[recorded["_id"]]
    return min([now, *starts.values()])


@translated
def due(
    db: Database,
    now: datetime,
    limit: int,
    *,
    skip_hosts: Sequence[str],
    partition: tuple[int, int],
    places: Sequence[str | None] = (None,),
) -> list[Document]:
    """The longest-waiting scraps of each lane, up to `limit` a lane."""
    query: Document = {"due_at": {"$lte": now}}
    if skip_hosts:
        query["host"] = {"$nin": list(skip_hosts)}
    if partition[1] > 1:
        query["spread"] = {"$mod": [partition[1], partition[0]]}
    # The priority is pinned in each lane, or the whole index would be scanned.
    lanes: list[list[Document]] = [
        [{"$match": {"priority": one, **query}}, {"$sort": {"due_at": 1}}, {"$limit": limit}]
        for one in (lane(place, n) for place in places for n in range(len(PRIORITIES)))
    ]
    unions = [{"$unionWith": {"coll": db.scraps.name, "pipeline": one}} for one in lanes[1:]]
    return list(db.scraps.aggregate([*lanes[0], *unions], batchSize=len(lanes) * limit + 1))


@translated
def is_any_unsettled(db: Database, now: datetime, soon: datetime) -> bool:
    """Whether a scrap is running or due, or will soon retry a fire that may be its first to die."""
    lanes = {"priority": {"$in": list(range(len(PRIORITIES)))}}
    retrying = {
        "due_at": {"$lte": soon},
        "fire.retry_at": {"$exists": True},
        "failing": {"$ne": True},
    }
    queries = LEASED, lanes | {"due_at": {"$lte": now}}, lanes | retrying
    return any(db.scraps.find_one(query, {"_id": 1}) for query in queries)


@translated
def documents(db: Database, scrap_ids: Sequence[str]) -> list[Document]:
    return list(db.scraps.find({"_id": {"$in": list(scrap_ids)}}))


@translated
def claim(db: Database, claims: Sequence[tuple[Scrap, Scrap]]) -> list[Scrap]:
    """Write each (before, after) pair, and return the scraps whose claim won."""
    wanted = [after for _, after in claims]
    # MongoDB applies one bulk write on one core, so a very large pass is sent in several.
    if len(claims) > _BATCH:
        with ThreadPoolExecutor(4) as threads:
            all_won = all(
                list(threads.map(partial(scraps.write_many, db), batches(claims, _BATCH)))
            )
    else:
        all_won = not claims or scraps.write_many(db, claims)
    if all_won:
        return wanted
    found = db.scraps.find({"_id": {"$in": [s.id for s in wanted]}, **LEASED}, {"lease.run_id": 1})
    holders = {document["lease"].get("run_id") for document in found}
    return [scrap for scrap in wanted if scrap.lease and scrap.lease.run_id in holders]


@translated
def start(db: Database, scrap_id: str, run_id: str, owner: str, time_left: float) -> Scrap | None:
    """Take ownership of a claim. None means that the event is a duplicate, or came too late."""
    allowed_ms = {"$min": ["$timeout_ms", round(time_left * 1000)]}
    grace_ms = LEASE_GRACE // timedelta(milliseconds=1)
    # A scrap that has yet to be upgraded is not started, or its memory would be taken for damaged.
    claimed: Document = {"_id": scrap_id, "format": FORMAT}
    document = db.scraps.find_one_and_update(
        # "No owner" lets only the first copy of an event that is delivered twice go on to fetch.
        claimed | {"lease.run_id": run_id, "lease.owner": {"$exists": False}},
        [
            {
                "$set": {
                    "lease.owner": {"$literal": owner},
                    "lease.started_at": "$$NOW",
                    "lease.expires_at": {"$add": ["$$NOW", allowed_ms, grace_ms]},
                    "fire.attempt": {"$add": [{"$ifNull": ["$fire.attempt", 0]}, 1]},
                    "rev": {"$add": ["$rev", 1]},
                }
            }
        ],
        return_document=ReturnDocument.AFTER,
    )
    scrap = read_scrap(document) if document else None
    return scrap if isinstance(scrap, Scrap) else None


def owned(db: Database, scrap_id: str, owner: str) -> Scrap | None:
    """The scrap, if a start whose reply was lost took effect."""
    scrap = scraps.by_id(db, scrap_id)
    if isinstance(scrap, Scrap) and scrap.lease and scrap.lease.owner == owner:
        return scrap
    return None


def release(db: Database, scrap: Scrap, run_id: str, not_before: datetime | None = None) -> None:
    """Give back a claim that has not started."""

    def if_unowned(current: Scrap) -> Scrap:
        lease = current.lease
        # A worker may start between the read and this write; evicting it would fetch twice.
        if lease and lease.run_id == run_id and lease.owner is None:
            return transitions.released(current, not_before)
        return current

    scraps.change(db, scrap, if_unowned)


def settle(db: Database, scrap: Scrap, run: Run) -> None:
    """Drop a run's lease, and work out from the current spec when the scrap is next due."""

    def if_held(current: Scrap) -> Scrap:
        # The worker and a reaper may both settle; the later one must leave a newer lease alone.
        held = current.lease and current.lease.run_id == run.id
        return transitions.settled(current, run) if held else current

    scraps.change(db, scrap, if_held)
