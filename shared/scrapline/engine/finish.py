"""Record a run, project it, then settle its scrap: the ending that workers and the reaper share."""

import logging

from scrapline.domain.plurals import count
from scrapline.domain.scheduling.run import Record, Run
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.store import leases, projections, runs
from scrapline.store.connection import Database

_log = logging.getLogger(__name__)


def finish(db: Database, scrap: Scrap, proposed: Record) -> Run:
    """Returns the stored run. Each step can be repeated, so a crash between two loses nothing."""
    run, projection = runs.record(db, proposed)
    if projection:
        projections.project(db, run, projection)
    leases.settle(db, scrap, run)
    if run is proposed.run:
        level = logging.INFO if run.outcome == "ok" else logging.WARNING
        facts = {"event": "run.finished", "scrap": run.scrap, "fire": run.fire.id, "run": run.id}
        facts |= {"outcome": run.outcome, "verdict": run.verdict}
        summary = run.error or f"{count(run.item_count, 'item')}, {len(run.changes)} changed"
        _log.log(level, "%s: %s (%s)", run.scrap, run.outcome, summary, extra=facts)
    return run
