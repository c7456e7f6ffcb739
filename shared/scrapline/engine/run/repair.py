"""What follows when a run's selectors fail: a repair within the run, or a proposal."""

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from scrapline.domain.changes.baseline import Memory
from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ErrorCode, ScrapeError, UnavailableError
from scrapline.domain.scheduling import transitions
from scrapline.domain.scheduling.conclusion import with_proposal
from scrapline.domain.scheduling.run import Record
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.snapshots import SCREENSHOT, Snapshot
from scrapline.domain.spec.repairs import Repair
from scrapline.engine.archive import Archive
from scrapline.engine.run.review import Reviewer
from scrapline.extract.replay import rescrape
from scrapline.store import baselines, revisions, scraps
from scrapline.store.documents import MALFORMED

# Not a page that is blocked, an error or a login: those say nothing of the selectors.
MENDABLE = (ErrorCode.NO_MATCH, ErrorCode.BAD_VALUE, ErrorCode.EMPTY, ErrorCode.COLLAPSED)
_NOT_APPLIED = "But a whole run with it did not succeed, or the scrap was edited meanwhile."

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True, kw_only=True)
class Mender:
    """For one failed run. `scrap` holds its started lease."""

    archive: Archive
    scrap: Scrap
    deadline: Deadline
    now: Callable[[], datetime]
    scrape: Callable[[Scrap], Scraped]

    def mended(self, scraped: Scraped, failed: Record) -> tuple[Scrap, Record]:
        """The scrap as it now stands, and the record to store."""
        scrap, page = self.scrap, first_page(scraped.snapshots)
        is_wanted = failed.run.error_code in MENDABLE and scrap.spec.recipe.repair != "off"
        repair = self._find(page) if is_wanted and page and scrap.baseline else None
        if repair is None or repair.verdict == "none":
            return scrap, failed
        if repair.verdict == "sure" and scrap.spec.recipe.repair == "auto":
            obstacle = scrap.repairs.why_not_automatic(self.now())
            if obstacle is None and (done := self._apply(repair, scraped)):
                return done
            repair = replace(repair, reason=f"{repair.reason} {obstacle or _NOT_APPLIED}")
        return scrap, with_proposal(failed, scrap.spec, repair)

    def _find(self, page: Snapshot) -> Repair | None:
        try:
            memory = stored_memory(self.archive, self.scrap)
            return repair_for(self.archive, self.scrap, memory, page, self.deadline)
        except (ScrapeError, UnavailableError):
            return None
        except Exception:  # the run has failed already, and must still be recorded
            _log.exception("Looking for a repair failed.", extra={"event": "repair.bug"})
            return None

    def _apply(self, repair: Repair, scraped: Scraped) -> tuple[Scrap, Record] | None:
        """Only if a whole run with it is good, and carries on from the old baseline."""
        before, at = self.scrap, self.now()
        spec = repair.applied_to(before.spec)
        trial = transitions.repaired(before, spec, at, by_itself=True)
        result = rescrape(spec.recipe, scraped, self.deadline) or self.scrape(trial)
        if result.error or result.coverage.reach == "broken":
            return None
        record = Reviewer(self.archive, trial, self.deadline).record(result, self.now())
        if record.run.outcome != "ok" or record.run.silent:
            return None

        def unless_edited(current: Scrap) -> Scrap:
            # A user's edit since the run began wins. So does a newer run, once this lease is lost.
            is_as_it_was = (current.revision, current.repairs) == (before.revision, before.repairs)
            is_held = current.lease and current.lease.run_id == record.run.id
            if not (is_as_it_was and is_held) or current.mode == "deleted":
                return current
            return transitions.repaired(current, spec, at, by_itself=True)

        # If the worker dies after this write, the next run has the repair, and reports it.
        with suppress(UnavailableError):
            revisions.keep(self.archive.db, [before], at)
            stored = scraps.change(self.archive.db, before, unless_edited)
            if stored and stored.spec.json == spec.json and stored.repairs.untold:
                return stored, record
        return None


def first_page(snapshots: tuple[Snapshot, ...]) -> Snapshot | None:
    return next((one for one in snapshots if one.content_type != SCREENSHOT), None)


def stored_memory(archive: Archive, scrap: Scrap) -> Memory:
    with suppress(*MALFORMED):
        return baselines.memory(archive.db, scrap.id) or Memory()
    return Memory()


def repair_for(
    archive: Archive,
    scrap: Scrap,
    memory: Memory,
    page: Snapshot,
    deadline: Deadline,
    suggested: Mapping[str, Any] | None = None,
) -> Repair:
    """By the values in `memory`. Raises ScrapeError at the deadline."""
    from scrapline.learn.repair.search import repair_from  # slow to import, and few runs need it

    old_pages = []
    with suppress(UnavailableError):
        old_pages = [archive.read(kept) for kept in memory.snapshots[:1]]
    known = scrap.baseline
    pages = known.coverage.pages if known else 1
    repair = repair_from(
        scrap.spec,
        [one.item for one in memory.known if one.current and (one.left_out or not one.is_held)],
        old_pages,
        page,
        deadline,
        pages=pages,
        suggested=suggested,
    )
    if (
        repair.verdict == "sure"
        and known
        and known.shape not in (scrap.spec.shape, scrap.repairs.mends)
    ):
        edited = "But the scrap has been edited since its last good run."
        return replace(repair, verdict="proposed", reason=f"{repair.reason} {edited}")
    return repair
