"""Recovery: expired leases, and stored documents that cannot be read."""

import logging
from dataclasses import dataclass
from datetime import datetime

from scrapline.domain.scheduling.conclusion import crashed
from scrapline.domain.scheduling.scrap import Damaged, Scrap
from scrapline.engine.finish import finish
from scrapline.store import leases, scraps
from scrapline.store.connection import Database, Document
from scrapline.store.documents import MALFORMED, describe, read_scrap

_log = logging.getLogger(__name__)


@dataclass(slots=True)
class Reaped:
    unstarted: int = 0  # claims given back: the invoke failed, or no worker came
    crashed: int = 0
    dead: int = 0
    damaged: int = 0


class Reaper:
    def __init__(self, db: Database, tally: Reaped) -> None:
        self._db, self._tally = db, tally

    def survey(self) -> leases.Survey:
        """The leases that are left once the expired ones are reaped."""
        survey = leases.survey(self._db)
        if not survey.expired:
            return survey
        for document in leases.documents(self._db, survey.expired):
            try:
                self._reap(document, survey.meta.now)
            except MALFORMED as error:
                self.set_aside(document, describe(error))
        return leases.survey(self._db)

    def release(self, scrap: Scrap, run_id: str, not_before: datetime | None, why: str) -> None:
        leases.release(self._db, scrap, run_id, not_before)
        self._tally.unstarted += 1
        _log.warning(
            "%s: claim released, %s", scrap.name, why, extra=lease_facts("run.released", scrap)
        )

    def read(self, document: Document) -> Scrap | None:
        scrap = read_scrap(document)
        if isinstance(scrap, Damaged):
            self.set_aside(document, scrap.reason)
            return None
        return scrap

    def set_aside(self, document: Document, reason: str) -> None:
        scraps.set_aside(self._db, document, reason)
        self._tally.damaged += 1
        damaged = Damaged(document["_id"], str(document.get("name")), reason)
        _log.error("%s", damaged.message, extra={"event": "scrap.damaged", "scrap": damaged.name})

    def _reap(self, document: Document, now: datetime) -> None:
        scrap = self.read(document)
        if not scrap or not scrap.lease or scrap.lease.expires_at > now:
            return
        if scrap.lease.owner is None:
            self.release(scrap, scrap.lease.run_id, None, "no worker started it")
            return
        # If the worker recorded before it died, this settles its record instead.
        crash = crashed(scrap, now)
        if finish(self._db, scrap, crash) is crash.run:
            self._tally.crashed += 1
            self._tally.dead += crash.run.verdict == "dead"


def lease_facts(event: str, scrap: Scrap) -> dict[str, str | None]:
    fire, run = scrap.fire.id if scrap.fire else None, scrap.lease.run_id if scrap.lease else None
    return {"event": event, "scrap": scrap.name, "fire": fire, "run": run}
