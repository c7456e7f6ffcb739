"""What follows when a run's selectors fail: a repair within the run, or a proposal."""

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

from scrapline.domain.changes.memory import Memory
from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.changes.states import State
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ErrorCode, ScrapeError, UnavailableError
from scrapline.domain.scheduling import transitions
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.snapshots import SCREENSHOT, Snapshot
from scrapline.domain.spec.repairs import Repair, mark_of
from scrapline.domain.spec.spec import Spec
from scrapline.engine.run.judge import Judgement, judge
from scrapline.engine.run.past import Past
from scrapline.extract.replay import rescrape
from scrapline.store import revisions, scraps
from scrapline.store.connection import Database

# Not a page that is blocked, an error or a login: those say nothing of the selectors.
REPAIRABLE = (
    ErrorCode.NO_MATCH,
    ErrorCode.BAD_VALUE,
    ErrorCode.EMPTY,
    ErrorCode.COLLAPSED,
    ErrorCode.NO_BROWSER,  # one was wanted, since they found nothing on the page as it is served
)
_NOT_APPLIED = "But a whole run with it did not succeed, or the scrap was edited meanwhile."

_log = logging.getLogger(__name__)


def repair(
    scrap: Scrap,
    failed: Judgement,
    past: Past,
    deadline: Deadline,
    now: datetime,
    read: Callable[[Scrap], Scraped],
) -> tuple[Scrap, Judgement, Repair | None]:
    """The scrap and the result as they now stand, and any repair that is only proposed."""
    found = _search(scrap, failed.seen, past, deadline)
    if found is None or found.verdict != "sure" or scrap.spec.recipe.repair != "auto":
        return scrap, failed, found
    if (obstacle := scrap.repairs.why_not_automatic(now)) is None:
        spec = found.applied_to(scrap.spec)
        trial = transitions.repaired(scrap, spec, now, by_itself=True)
        seen = rescrape(spec.recipe, failed.seen, deadline) or read(trial)
        judgement = judge(trial, seen, past, deadline)
        # Only if a whole run with it is good, and carries on from the old baseline.
        is_good = judgement.review and not judgement.review.silent
        is_whole = is_good and seen.coverage.reach != "broken"
        if is_whole and (stored := _put_in_effect(past.archive.db, scrap, spec, now)):
            return stored, judgement, None
    return scrap, failed, replace(found, reason=f"{found.reason} {obstacle or _NOT_APPLIED}")


def is_redesigned(
    scrap: Scrap, past: Past, deadline: Deadline, error: ScrapeError, served: Snapshot
) -> bool:
    """Whether its values are surely on the page as it is served, so that no browser is needed."""
    found = _search(scrap, Scraped(error=error, snapshots=(served,)), past, deadline)
    return found is not None and found.verdict == "sure"


def _search(scrap: Scrap, seen: Scraped, past: Past, deadline: Deadline) -> Repair | None:
    page = first_page(seen.snapshots)
    is_wanted = seen.error and seen.error.code in REPAIRABLE and scrap.spec.recipe.repair != "off"
    if not (is_wanted and page and scrap.baseline):
        return None
    try:
        found = repair_for(scrap, past.memory, past.first_page(), page, deadline)
    except (ScrapeError, UnavailableError):
        return None
    except Exception:  # the run has failed already, and must still be recorded
        _log.exception("Looking for a repair failed.", extra={"event": "repair.bug"})
        return None
    if found.verdict == "none":
        return None
    was_refused = mark_of(found.applied_to(scrap.spec)) == scrap.repairs.refused
    return None if was_refused else found


def _put_in_effect(db: Database, before: Scrap, spec: Spec, now: datetime) -> Scrap | None:
    def unless_edited(current: Scrap) -> Scrap:
        # A user's edit since the run began wins. So does a newer run, once this lease is lost.
        is_as_it_was = (current.revision, current.repairs) == (before.revision, before.repairs)
        is_held = current.lease and before.lease and current.lease.run_id == before.lease.run_id
        if not (is_as_it_was and is_held) or current.mode == "deleted":
            return current
        return transitions.repaired(current, spec, now, by_itself=True)

    # If the worker dies after this write, the next run has the repair, and reports it.
    with suppress(UnavailableError):
        revisions.keep(db, [before], now)
        stored = scraps.change(db, before, unless_edited)
        if stored and stored.spec.json == spec.json and stored.repairs.untold:
            return stored
    return None


def first_page(snapshots: tuple[Snapshot, ...]) -> Snapshot | None:
    return next((one for one in snapshots if one.content_type != SCREENSHOT), None)


def repair_for(
    scrap: Scrap,
    memory: Memory,
    old_page: Snapshot | None,
    page: Snapshot,
    deadline: Deadline,
    suggested: Mapping[str, Any] | None = None,
) -> Repair:
    """By the values in `memory`. Raises ScrapeError at the deadline."""
    from scrapline.learn.repair.search import repair_from  # slow to import, and few runs need it

    known = scrap.baseline
    found = repair_from(
        scrap.spec,
        [one.item for one in memory.remembered if one.state in (State.SHOWN, State.LEFT_OUT)],
        [old_page] if old_page else [],
        page,
        deadline,
        pages=known.coverage.pages if known else 1,
        suggested=suggested,
    )
    is_edited = known and known.shape not in (scrap.spec.shape, scrap.repairs.mends)
    if found.verdict == "sure" and is_edited:
        edited = "But the scrap has been edited since its last good run."
        return replace(found, verdict="proposed", reason=f"{found.reason} {edited}")
    return found
