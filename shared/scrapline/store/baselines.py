"""The last good items of each scrap. They never expire."""

from contextlib import suppress

from pymongo.errors import DuplicateKeyError

from scrapline.domain.items import Item
from scrapline.domain.scheduling.run import Run
from scrapline.store.connection import Database, translated
from scrapline.store.documents import pack, unpack


@translated
def items(db: Database, scrap_id: str) -> list[Item] | None:
    document = db.latest.find_one({"_id": scrap_id})
    return unpack(document["items"]) if document else None


@translated
def advance(db: Database, run: Run) -> None:
    """Move a recorded run's items out of the run and into the baseline."""
    # The fence keeps a worker that wakes late from overwriting a newer run's items:
    # its filter misses, and the upsert then collides with the document that is there.
    with suppress(DuplicateKeyError):
        db.latest.update_one(
            {"_id": run.scrap_id, "fence": {"$lt": run.fence}},
            {"$set": {"fence": run.fence, "items": pack(run.items)}},
            upsert=True,
        )
    db.runs.update_one({"_id": run.id}, {"$unset": {"items": ""}})
