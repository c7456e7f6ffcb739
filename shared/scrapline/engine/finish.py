"""Record a run, then settle its scrap: the ending that workers and the reaper share."""

import logging

from scrapline.domain.scheduling.run import Run
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.store import baselines, leases, runs
from scrapline.store.connection import Database

_log = logging.getLogger(__name__)


def finish(db: Database, scrap: Scrap, proposed: Run) -> Run:
    """Returns the stored run. Each step can be repeated, so a crash between two loses nothing."""
    run = runs.record(db, proposed)
    if run.items is not None:
        baselines.advance(db, run)
    leases.settle(db, scrap, run)
    if run is proposed:
        level = logging.INFO if run.outcome == "ok" else logging.WARNING
        facts = {"event": "run.finished", "scrap": run.scrap, "fire": run.fire.id, "run": run.id}
        facts |= {"outcome": run.outcome, "verdict": run.verdict}
        summary = run.error or f"{run.item_count} items, {len(run.history)} changed"
        _log.log(level, "%s: %s (%s)", run.scrap, run.outcome, summary, extra=facts)
    return run
