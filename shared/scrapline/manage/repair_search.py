"""What would mend a scrap, whether or not its last run failed. The scrap is left as it is."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from scrapline.domain.changes.baseline import Memory, Remembered
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ScrapeError, UnavailableError
from scrapline.domain.ports import Secrets
from scrapline.domain.scheduling.run import Run
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.snapshots import Snapshot
from scrapline.domain.spec.repairs import Repair
from scrapline.engine.archive import Archive
from scrapline.engine.run.logins import SavedLogins
from scrapline.engine.run.repair import MENDABLE, first_page, repair_for, stored_memory
from scrapline.engine.run.watchdog import watchdog
from scrapline.extract.job import Job
from scrapline.extract.replay import replay
from scrapline.extract.scrape import scrape
from scrapline.learn.repair.misreads import is_restructured
from scrapline.page.documents.formats import read_document
from scrapline.store import runs

_SECONDS_TO_LOOK = 30  # beyond the scrap's own timeout
_EARLIER_RUNS = 5


def examine(
    archive: Archive,
    secrets: Secrets,
    scrap: Scrap,
    time_left: float,
    suggested: Mapping[str, Any] | None,
) -> Repair:
    if scrap.baseline is None:
        return Repair(verdict="none", reason="It has had no good run, so it has no values to find.")
    deadline = Deadline(min(scrap.spec.timeout.total_seconds() + _SECONDS_TO_LOOK, time_left))
    with watchdog(deadline):
        try:
            page = _newest_page(archive, secrets, scrap, deadline)
            repairs = (
                repair_for(archive, scrap, memory, page, deadline, suggested)
                for memory in _memories(archive, scrap, page, deadline)
            )
            first = next(repairs)
            if first.keys:
                return first
            if scrap.repairs.written and (items := replay(scrap.spec.recipe, [page], deadline)):
                return Repair(verdict="sure", reason="It reads the page with these.", items=items)
            return next((one for one in repairs if one.keys), first)
        except ScrapeError as error:
            return Repair(verdict="none", reason=f"Its page could not be looked at. {error}")


def _newest_page(archive: Archive, secrets: Secrets, scrap: Scrap, deadline: Deadline) -> Snapshot:
    """The one that its last run failed on; or else as it is now, or as it was last seen."""
    last = runs.by_id(archive.db, scrap.last.run_id) if scrap.last else None
    kept = _page_of(archive, last) if last else None
    if kept and last and last.error_code in MENDABLE:
        return kept
    job = Job(
        spec=scrap.spec,
        secrets=secrets,
        fire_at=datetime.now(UTC),
        deadline=Deadline(min(scrap.spec.timeout.total_seconds(), deadline.remaining())),
        known=stored_memory(archive, scrap).known,
        logins=SavedLogins(archive.db, secrets),
    )
    scraped = scrape(job)
    page = first_page(scraped.snapshots)
    if page and (scraped.error is None or scraped.error.code in MENDABLE):
        return page
    if kept and last and last.outcome == "ok":
        return kept
    raise scraped.error or ScrapeError(MENDABLE[0], "It could not be searched for secrets.")


def _page_of(archive: Archive, run: Run) -> Snapshot | None:
    with suppress(UnavailableError):
        return first_page(tuple(archive.read(kept) for kept in run.snapshots[:1]))
    return None


def _memories(
    archive: Archive, scrap: Scrap, page: Snapshot, deadline: Deadline
) -> Iterator[Memory]:
    """The baseline's; then, as that may already hold wrong values, one from before the redesign."""
    yield stored_memory(archive, scrap)
    if scrap.spec.recipe.follow:
        return
    newest = read_document(page, deadline)
    good = (
        run
        for run in runs.find(archive.db, scrap.id, limit=1000)
        if run.outcome == "ok" and run.snapshots
    )
    for run in islice(good, _EARLIER_RUNS):
        old = _page_of(archive, run)
        if old and is_restructured(read_document(old, deadline), newest):
            items = replay(scrap.spec.recipe, [old], deadline) or []
            yield Memory(
                known=tuple(Remembered(item, "") for item in items), snapshots=run.snapshots
            )
            return
