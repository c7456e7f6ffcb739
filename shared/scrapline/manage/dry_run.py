"""Scraping once, with no database and no lease."""

from dataclasses import replace
from datetime import UTC, datetime

from scrapline.domain.alerts.rules import rules_of
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ScrapeError
from scrapline.domain.hints import Hints
from scrapline.domain.pictures import Picture
from scrapline.domain.ports import Secrets
from scrapline.domain.spec.spec import Spec
from scrapline.domain.spec.summary import what_is_watched
from scrapline.engine.run.watchdog import watchdog
from scrapline.extract.job import Job
from scrapline.extract.scrape import scrape
from scrapline.results import Alternative, ScrapeResult
from scrapline.results.builders import scrape_result

_ALTERNATIVES = 4


def dry_run(
    name: str,
    spec: Spec,
    secrets: Secrets,
    time_left: float,
    *,
    hints: Hints | None = None,  # the spec has only an address, so choose the selectors too
    headed: bool = False,
) -> ScrapeResult:
    job = replace(_job(spec, secrets, time_left), headed=headed)
    with watchdog(job.deadline):
        if hints is None:
            return _with_matches(scrape_result(name, scrape(job)), spec)
        from scrapline.learn.visits import explore  # slow to import, and most dry runs skip it

        scraped, found = explore(job, hints)
    result = replace(
        scrape_result(name, scraped), spec=dict(spec.keys), sure=False, alternatives=[]
    )
    if found is None or scraped.error:
        return result
    from scrapline.learn.discover.discovery import described

    # The browser that one reading needed, the others need too.
    shared = dict(spec.keys) | ({"browser": True} if "browser" in found.best.keys else {})
    alternatives = [
        Alternative(
            kind=one.kind,
            summary=described(one),
            item_count=len(one.page.items),
            spec=shared | one.keys,
        )
        for one in found.alternatives[:_ALTERNATIVES]
    ]
    return replace(
        result,
        spec=shared | found.best.keys,
        watched=what_is_watched(Spec.from_keys(shared | found.best.keys).recipe),
        kind=found.best.kind,
        sure=not found.doubts,
        alternatives=alternatives,
    )


def picture_of(spec: Spec, secrets: Secrets, time_left: float) -> Picture:
    from scrapline.learn.visits import photograph

    job = _job(spec, secrets, time_left)
    with watchdog(job.deadline):
        return photograph(job)


def _job(spec: Spec, secrets: Secrets, time_left: float) -> Job:
    deadline = Deadline(min(spec.timeout.total_seconds(), time_left))
    return Job(spec=spec, secrets=secrets, fire_at=datetime.now(UTC), deadline=deadline)


def _with_matches(result: ScrapeResult, spec: Spec) -> ScrapeResult:
    rules = [] if result.error else rules_of(spec.recipe, datetime.now(UTC))
    try:
        matches = {
            rule.text: [
                position for position, item in enumerate(result.items) if rule.may_hold_for(item)
            ]
            for rule in rules
            if any(condition.is_state for condition in rule.conditions)
        }
    except ScrapeError as error:  # a regex that is too slow
        return replace(result, warnings=[*result.warnings, str(error)])
    return replace(result, matches=matches or None)
