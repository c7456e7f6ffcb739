"""Recording runs, and reading them back."""

import logging
from collections.abc import Iterable, Iterator
from datetime import datetime

from pymongo.errors import DuplicateKeyError

from scrapline.domain.scheduling.run import Run
from scrapline.store.connection import Database, Document, streamed, translated
from scrapline.store.documents import MALFORMED, describe, read_run, run_document
from scrapline.store.schema import CHANGED, DEAD

_log = logging.getLogger(__name__)


@translated
def record(db: Database, run: Run) -> Run:
    """The commit point. Returns the stored run, which is somebody else's if they came first."""
    try:
        # The run id is the key, so a worker and a reaper cannot both say how a run ended.
        db.runs.insert_one(run_document(run))
    except DuplicateKeyError:
        return by_id(db, run.id, with_items=True) or run
    return run


@translated
def by_id(db: Database, run_id: str, *, with_items: bool = False) -> Run | None:
    document = db.runs.find_one({"_id": run_id}, None if with_items else {"items": 0})
    return read_run(document) if document else None


def find(
    db: Database,
    scrap_id: str | None = None,
    *,
    dead: bool = False,
    changed: bool = False,
    since: datetime | None = None,
    oldest_first: bool = False,
    skip: int = 0,
    limit: int = 0,
) -> Iterator[Run]:
    query: Document = {**(DEAD if dead else {}), **(CHANGED if changed else {})}
    if scrap_id:
        query["scrap_id"] = scrap_id
    if since:
        query["started_at"] = {"$gte": since}
    # The planner would also consider the full index, and walk every run to find a rare kind.
    index = "of_scrap" if scrap_id else "newest"
    if changed:
        index = "changes_of_scrap" if scrap_id else "changes"
    found = db.runs.find(query, {"items": 0}, hint="dead" if dead else index, batch_size=100)
    found = found.sort("started_at", 1 if oldest_first else -1).skip(skip).limit(limit)
    return readable(streamed(db, found))


def readable(documents: Iterable[Document]) -> Iterator[Run]:
    for document in documents:
        try:
            yield read_run(document)
        except MALFORMED as error:
            _log.warning("The stored run %s is damaged (%s).", document["_id"], describe(error))
