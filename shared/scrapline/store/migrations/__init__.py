"""Bringing a database up to this release's stored format.

An upgrade can be killed at any point, and run twice at once. `upgrade` in the meta document says
how far it is:

converting: scraps are being converted, and nothing else may run.
finishing:  only scraps that an older release's worker is still running are left.
"""

import logging
import time

from scrapline.store import meta, schema
from scrapline.store.connection import Database, Document, translated
from scrapline.store.documents import FORMAT
from scrapline.store.migrations import format_1
from scrapline.store.schema import META

_OLD: Document = {"format": {"$exists": False}}
_SCRAPS_AT_ONCE = 200
_PROGRESS_SECONDS = 5
_ONE_SCRAP_SECONDS = 10

_log = logging.getLogger(__name__)


@translated
def prepare(db: Database, seconds: float = float("inf")) -> bool:
    """Like `schema.prepare`, but it upgrades. False if that needs more than these seconds."""
    stored = schema.stored_meta(db)
    if stored.get("format") == 1:
        _log.info("Upgrading %s to stored format %s…", db.label, FORMAT)
        # From here on, the older release's ticks and commands refuse the database.
        begun = {"$set": {"format": FORMAT, "upgrade": "converting"}}
        db.meta.update_one({**META, "format": 1}, begun)
        stored = schema.stored_meta(db)
    schema.check_format(db, stored)
    schema.make_indexes(db)
    return "upgrade" not in stored or _upgrade(db, time.monotonic() + seconds)


@translated
def upgraded(db: Database, document: Document) -> Document | None:
    """A scrap's document in this format, or None while an older release's worker has it."""
    if "format" in document:
        return document
    format_1.convert(db, document["_id"], time.monotonic() + _ONE_SCRAP_SECONDS)
    return db.scraps.find_one({"_id": document["_id"], "format": FORMAT})


def _upgrade(db: Database, stop_at: float) -> bool:
    still_running: list[str] = []
    done, report_at = 0, time.monotonic() + _PROGRESS_SECONDS
    while batch := _unconverted(db, still_running):
        for scrap_id in batch:
            converted = format_1.convert(db, scrap_id, stop_at)
            if time.monotonic() > stop_at:
                return False
            if converted:
                done += 1
            else:
                still_running.append(scrap_id)
            if time.monotonic() > report_at:
                _log.info("Upgraded %s scraps so far.", f"{done:,}")
                report_at = time.monotonic() + _PROGRESS_SECONDS
    if not format_1.move_deliveries_of_removed(db, still_running, meta.read(db).now, stop_at):
        return False
    if still_running:
        # Only from "converting", so that a slower upgrade cannot reopen one that has ended.
        db.meta.update_one({**META, "upgrade": "converting"}, {"$set": {"upgrade": "finishing"}})
    else:
        format_1.drop_indexes(db)
        db.meta.update_one(META, {"$unset": {"upgrade": ""}})
    return True


def _unconverted(db: Database, but: list[str]) -> list[str]:
    found = db.scraps.find({**_OLD, "_id": {"$nin": but}}, {"_id": 1}).limit(_SCRAPS_AT_ONCE)
    return [document["_id"] for document in found]
