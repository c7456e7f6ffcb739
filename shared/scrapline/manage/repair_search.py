"""What would repair a scrap, whether or not its last run failed. The scrap is left as it is."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from scrapline.domain.changes.memory import Memory, Remembered
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ScrapeError, UnavailableError
from scrapline.domain.ports import Secrets
from scrapline.domain.scheduling.run import Run
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.snapshots import Snapshot
from scrapline.domain.spec.repairs import Repair
from scrapline.engine.archive import Archive
from scrapline.engine.run.logins import SavedLogins
from scrapline.engine.run.past import Past
from scrapline.engine.run.repair import REPAIRABLE, first_page, repair_for
from scrapline.engine.run.watchdog import watchdog
from scrapline.extract.job import Job
from scrapline.extract.replay import replay
from scrapline.extract.scrape import scrape
from scrapline.fetch.documents import parsed
from scrapline.learn.repair.misreads import is_restructured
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
            past = Past(archive, scrap)
            page = _newest_page(past, secrets, scrap, deadline)
            repairs = (
                repair_for(scrap, memory, old_page, page, deadline, suggested)
                for memory, old_page in _memories(past, scrap, page, deadline)
            )
            first = next(repairs)
            if first.keys:
                return first
            if scrap.repairs.written and (items := replay(scrap.spec.recipe, [page], deadline)):
                return Repair(verdict="sure", reason="It reads the page with these.", items=items)
            return next((one for one in repairs if one.keys), first)
        except ScrapeError as error:
            return Repair(verdict="none", reason=f"Its page could not be looked at. {error}")


def _newest_page(past: Past, secrets: Secrets, scrap: Scrap, deadline: Deadline) -> Snapshot:
    """The one that its last run failed on; or else as it is now, or as it was last seen."""
    archive = past.archive
    last = runs.by_id(archive.db, scrap.last.run_id) if scrap.last else None
    kept = _page_of(archive, last) if last else None
    if kept and last and last.error_code in REPAIRABLE:
        return kept
    job = Job(
        spec=scrap.spec,
        secrets=secrets,
        fire_at=datetime.now(UTC),
        deadline=Deadline(min(scrap.spec.timeout.total_seconds(), deadline.remaining())),
        remembered=past.memory.remembered,
        logins=SavedLogins(archive.db, secrets),
    )
    scraped = scrape(job)
    page = first_page(scraped.snapshots)
    if page and (scraped.error is None or scraped.error.code in REPAIRABLE):
        return page
    if kept and last and last.outcome == "ok":
        return kept
    raise scraped.error or ScrapeError(REPAIRABLE[0], "It could not be searched for secrets.")


def _page_of(archive: Archive, run: Run) -> Snapshot | None:
    with suppress(UnavailableError):
        return first_page(tuple(archive.read(kept) for kept in run.snapshots[:1]))
    return None


def _memories(
    past: Past, scrap: Scrap, page: Snapshot, deadline: Deadline
) -> Iterator[tuple[Memory, Snapshot | None]]:
    """The baseline's; then, as that may already hold wrong values, one from before the redesign."""
    archive = past.archive
    yield past.memory, past.first_page()
    if scrap.spec.recipe.follow:
        return
    newest = parsed(page, deadline)
    good = (
        run
        for run in runs.find(archive.db, scrap.id, limit=1000)
        if run.outcome == "ok" and run.snapshots
    )
    for run in islice(good, _EARLIER_RUNS):
        old = _page_of(archive, run)
        if old and is_restructured(parsed(old, deadline), newest):
            items = replay(scrap.spec.recipe, [old], deadline) or []
            yield Memory(remembered=tuple(map(Remembered, items))), old
            return
