"""What follows from a recorded run: its history, its deliveries and the next baseline.

The run's document holds all of that, ready to write. Each write can be repeated, so a worker
that dies half way leaves nothing that the reaper cannot finish.
"""

import zlib
from datetime import UTC, datetime, timedelta

import bson

from scrapline.domain.scheduling.run import Record, Run
from scrapline.store import history, memories, outbox, parts, reminders, snapshots
from scrapline.store.connection import Database, Document, translated
from scrapline.store.documents import pack

# A laptop may sleep between recording a run and projecting it.
_PARTS_OUTLIVE_RUN = timedelta(days=30)


def projection_of(record: Record) -> bytes | None:
    """None for a run from which nothing follows, which is most of them."""
    run, memory = record.run, record.memory
    if memory is None and not run.deliveries:
        return None
    until = record.history_until
    writes: Document = {
        "history": [
            history.entry_document(run.scrap_id, entry, until if entry.kind == "removed" else None)
            for entry in record.entries
        ],
        "superseded": record.superseded,
        "renamed": [[old, new, pack(key)] for old, (new, key) in record.renamed.items()],
        "history_until": until,
        "outbox": list(outbox.documents(run, record.contents, record.due_at)),
        "memory": memories.memory_document(memory) if memory else None,
        "snapshots": memory.pinned_files if memory else [],
        "reminders": [[channel, at.timestamp()] for channel, at in record.reminders],
        "expire_at": record.expire_at,
    }
    return zlib.compress(bson.encode(writes), 1)


def parts_expiry(record: Record) -> datetime:
    return record.expire_at + _PARTS_OUTLIVE_RUN


@translated
def project(db: Database, run: Run, stored: parts.Stored) -> None:
    if (projection := parts.get(db, stored)) is None:
        return  # somebody else has just finished this
    writes = bson.decode(zlib.decompress(projection))
    history.rename(db, run.scrap_id, writes["renamed"], run)
    history.add(db, writes["history"])
    history.expire(db, writes["superseded"], run.started_at, writes["history_until"])
    outbox.add(db, writes["outbox"])
    if writes["memory"]:
        snapshots.pin(db, run.scrap_id, run.fence, writes["snapshots"])
        memories.advance(db, run.scrap_id, run.fence, writes["memory"])
    wanted = writes.get("reminders", ())
    reminders.add(db, [(channel, datetime.fromtimestamp(at, UTC)) for channel, at in wanted])
    # Only now can the run expire.
    done = {"$unset": {"projection": ""}, "$set": {"expire_at": writes["expire_at"]}}
    db.runs.update_one({"_id": run.id}, done)
    parts.delete(db, stored)
