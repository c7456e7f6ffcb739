"""Bringing a database, or a scrap from a dump, up to this release's stored format.

An upgrade can be killed at any point, and run twice at once. A scrap is converted only while no
worker holds it, and is marked with its new `format` last; every write before that can be repeated.
Nothing else runs while the meta document has `upgrade`.
"""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from scrapline.domain.scheduling.conclusion import crashed
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.store import leases, meta, runs, schema
from scrapline.store.connection import Database, Document, translated
from scrapline.store.documents import FORMAT, MALFORMED, read_scrap
from scrapline.store.migrations import to_format_2, to_format_3
from scrapline.store.schema import META

_SCRAPS_AT_ONCE = 200
_PROGRESS_SECONDS = 5

_log = logging.getLogger(__name__)

Dumped = tuple[Document, Document | None]  # a scrap, and its memory


@dataclass(frozen=True, slots=True)
class Step:
    target: int
    # Converts what belongs to a scrap. Gives what to set in the scrap, or None if time ran out.
    convert: Callable[[Database, Document, float], Document | None]
    # The same for a scrap from a dump, whose other documents are in the database already.
    convert_dumped: Callable[[Database, Dumped], Dumped] | None = None
    # Once every scrap is converted. False if time ran out.
    finish: Callable[[Database, float], bool] | None = None


# Steps are only ever added, and each writes the format that it names.
STEPS = (
    Step(2, to_format_2.convert, finish=to_format_2.finish),
    Step(3, to_format_3.convert, to_format_3.convert_dumped),
)


@translated
def prepare(db: Database, seconds: float = float("inf")) -> bool:
    """Like `schema.prepare`, but it upgrades.

    False if that needs more than these seconds, or an older release is still running a scrap.
    """
    stored = schema.stored_meta(db)
    if (old := stored.get("format")) in range(1, FORMAT):
        _log.info("Upgrading %s to stored format %s…", db.label, FORMAT)
        # From here on, the older release's ticks and commands refuse the database.
        oldest = 1 if "upgrade" in stored else old
        begun = {"$set": {"format": FORMAT, "upgrade": oldest}}
        db.meta.update_one({**META, "format": old}, begun)
        stored = schema.stored_meta(db)
    schema.check_format(db, stored)
    schema.make_indexes(db)
    return "upgrade" not in stored or _upgrade(db, stored["upgrade"], time.monotonic() + seconds)


@translated
def of_dump(db: Database, dumped: Dumped) -> Dumped:
    for step in STEPS:
        if step.convert_dumped and dumped[0]["format"] < step.target:
            scrap, memory = step.convert_dumped(db, dumped)
            dumped = scrap | {"format": step.target}, memory
    return dumped


def _upgrade(db: Database, oldest: int, stop_at: float) -> bool:
    left: list[str] = []
    done, report_at = 0, time.monotonic() + _PROGRESS_SECONDS
    while batch := _unconverted(db, left):
        for scrap_id in batch:
            if not _convert(db, scrap_id, stop_at):
                left.append(scrap_id)
            if time.monotonic() > stop_at:
                return False
            done += 1
            if time.monotonic() > report_at:
                _log.info("Upgraded %s scraps so far.", f"{done:,}")
                report_at = time.monotonic() + _PROGRESS_SECONDS
    endings = (step.finish for step in STEPS if step.finish and step.target > oldest)
    if left or not all(finish(db, stop_at) for finish in endings):
        return False
    db.meta.update_one(META, {"$unset": {"upgrade": ""}})
    return True


def _unconverted(db: Database, but: list[str]) -> list[str]:
    found = db.scraps.find({"format": {"$ne": FORMAT}, "_id": {"$nin": but}}, {"_id": 1})
    return [document["_id"] for document in found.limit(_SCRAPS_AT_ONCE)]


def _convert(db: Database, scrap_id: str, stop_at: float) -> bool:
    """False if a worker is still running it, or time ran out."""
    while time.monotonic() < stop_at:
        document = db.scraps.find_one({"_id": scrap_id})
        if document is None or document.get("format") == FORMAT:
            return True
        if isinstance(scrap := read_scrap(document), Scrap) and scrap.lease:
            if scrap.lease.owner is None:
                leases.release(db, scrap, scrap.lease.run_id)  # or an old worker could yet start it
                continue
            if scrap.lease.expires_at > (now := meta.read(db).now):
                return False
            # With the crash recorded, an old worker that wakes later is too late.
            with suppress(*MALFORMED):
                runs.record(db, crashed(scrap, now))
        stored = document.get("format", 1)
        step = next((one for one in STEPS if one.target - 1 == stored), STEPS[-1])
        if (changes := step.convert(db, document, stop_at)) is None:
            return False
        # Its rev shows that no old worker started or settled it since it was read. Moving the
        # rev stops an old tick that read it earlier from claiming it.
        rev = document.get("rev")
        changes |= {"format": step.target, "rev": rev + 1 if isinstance(rev, int) else rev}
        update = {"$set": changes, "$unset": {"converted_to": ""}}
        db.scraps.update_one({"_id": scrap_id, "rev": {"$eq": rev}}, update)
    return False
