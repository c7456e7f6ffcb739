"""From what is scraped or stored to the results that describe it."""

from datetime import datetime
from typing import Any

from scrapline.domain.changes.change_ids import identified
from scrapline.domain.changes.comparison import Change
from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.errors import ErrorCode
from scrapline.domain.scheduling.run import Run
from scrapline.domain.scheduling.scrap import Damaged, Scrap
from scrapline.domain.spec.repairs import Repair, old_and_new
from scrapline.results import ChangeInfo, DeliveryInfo, RepairInfo, RunInfo, ScrapeResult, ScrapInfo


def scrape_result(name: str, scraped: Scraped) -> ScrapeResult:
    return ScrapeResult(
        scrap=name,
        outcome=scraped.outcome,
        error=str(scraped.error) if scraped.error else None,
        error_code=scraped.error.code if scraped.error else None,
        fetched_with=scraped.fetched_with,
        pages=scraped.pages,
        partial=scraped.coverage.partial,
        warnings=list(scraped.warnings),
        items=scraped.whole_items,
    )


def repair_info(scrap: Scrap, repair: Repair) -> RepairInfo:
    if repair.verdict == "none":
        return RepairInfo(scrap=scrap.name, verdict="none", reason=repair.reason)
    spec = repair.applied_to(scrap.spec)
    return RepairInfo(
        scrap=scrap.name,
        verdict=repair.verdict,
        reason=repair.reason,
        spec=dict(spec.keys),
        items=repair.items,
        in_effect=not repair.keys,
        **old_and_new(scrap.written, spec),
    )


def change_infos(change: Change, **origin: Any) -> list[ChangeInfo]:
    return [ChangeInfo(**entry, **origin) for entry in change.by_field()]


def reported_infos(
    change: Change, started_at: datetime, run: str, **origin: Any
) -> list[ChangeInfo]:
    """For a change of a recorded run, which has an id."""
    return [ChangeInfo(**entry, **origin) for entry in identified(change, started_at, run)]


def run_info(run: Run) -> RunInfo:
    return RunInfo(
        scrap=run.scrap,
        run_id=run.id,
        trigger=run.trigger,
        attempt=run.fire.attempt,
        outcome=run.outcome,
        error=run.error,
        started_at=run.started_at,
        duration_ms=run.duration_ms,
        item_count=run.item_count,
        changes=[
            info
            for change in run.changes
            for info in reported_infos(change, run.started_at, run.id)
        ],
        error_code=ErrorCode(run.error_code) if run.error_code else None,
        verdict=run.verdict,
        fire_id=run.fire.id,
        fire_at=run.fire.at,
        skipped=run.fire.skipped,
        fetched_with=run.fetched_with,
        pages=run.pages,
        partial=run.partial,
        warnings=list(run.warnings),
        evidence=list(run.evidence),
        rules=run.rules_fired,
        deliveries=[
            DeliveryInfo(id=d.id, type=d.type, state=d.state, tries=d.tries, error=d.error)
            for d in run.deliveries
        ],
    )


def scrap_info(scrap: Scrap | Damaged) -> ScrapInfo:
    if isinstance(scrap, Damaged):
        return ScrapInfo(name=scrap.name, mode="suspended", state="damaged", error=scrap.message)
    return ScrapInfo(
        name=scrap.name,
        mode=scrap.mode,
        next_run_at=scrap.due_at,
        last_outcome=scrap.last.outcome if scrap.last else None,
        state=scrap.state,
        url=scrap.spec.shown_url,
        last_ok_at=scrap.last_ok_at,
        last_changed_at=scrap.last_changed_at,
        error=scrap.last.error if scrap.last else None,
        tags=scrap.spec.tags,
        revision=scrap.revision.number,
        latest=scrap.baseline.headline if scrap.baseline else None,
    )
