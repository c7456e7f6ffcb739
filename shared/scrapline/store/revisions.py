"""The specs that a scrap had before. Its present one is in the scrap itself."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime

from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.spec.revisions import Revision
from scrapline.store.connection import Database, translated
from scrapline.store.inserts import insert_missing


@translated
def keep(db: Database, scraps: Sequence[Scrap], now: datetime) -> None:
    """Call this before they are edited: a kill between the two writes then loses no revision."""
    documents = [
        {"_id": f"{scrap.id}.{scrap.revision.number}", "scrap_id": scrap.id}
        | asdict(scrap.revision)
        | {"spec": scrap.spec.json, "ended_at": now, "expire_at": now + scrap.spec.keep.changes}
        for scrap in scraps
    ]
    insert_missing(db.revisions, documents)


@translated
def of_scrap(db: Database, scrap: Scrap) -> list[tuple[Revision, str]]:
    """Each with its spec as JSON, oldest first."""
    earlier = {"scrap_id": scrap.id, "number": {"$lt": scrap.revision.number}}
    found = [
        (Revision(number=d["number"], origin=d["origin"], at=d["at"]), d["spec"])
        for d in db.revisions.find(earlier).sort("number")
    ]
    return [*found, (scrap.revision, scrap.spec.json)]
