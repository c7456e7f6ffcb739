"""Scraping once, with no database and no lease."""

from datetime import UTC, datetime

from scrapline.domain.deadline import Deadline
from scrapline.domain.ports import Secrets
from scrapline.domain.scheduling.run import Result
from scrapline.domain.spec.spec import Spec
from scrapline.engine.watchdog import watchdog
from scrapline.scraping.job import Job
from scrapline.scraping.scrape import discover, scrape


def dry_run(spec: Spec, secrets: Secrets, time_left: float, *, headed: bool = False) -> Result:
    job = _job(spec, secrets, time_left, headed=headed)
    with watchdog(job.deadline):
        return scrape(job)


def explore(
    spec: Spec, secrets: Secrets, time_left: float, *, headed: bool = False
) -> tuple[Spec, Result]:
    """For a spec with only an address: a spec for what the page holds, and what that gives."""
    job = _job(spec, secrets, time_left, headed=headed)
    with watchdog(job.deadline):
        return discover(job)


def _job(spec: Spec, secrets: Secrets, time_left: float, *, headed: bool) -> Job:
    deadline = Deadline(min(spec.timeout.total_seconds(), time_left))
    return Job(spec, secrets, datetime.now(UTC), deadline, headed=headed)
