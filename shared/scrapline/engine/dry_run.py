"""Scraping once, with no database and no lease."""

from datetime import UTC, datetime

from scrapline.domain.deadline import Deadline
from scrapline.domain.ports import Secrets
from scrapline.domain.spec.spec import Spec
from scrapline.engine.watchdog import watchdog
from scrapline.results import ScrapeResult, scrape_result
from scrapline.scraping.job import Job
from scrapline.scraping.scrape import discover, scrape


def dry_run(
    name: str,
    spec: Spec,
    secrets: Secrets,
    time_left: float,
    *,
    explore: bool = False,  # the spec has only an address, so choose the selectors too
    headed: bool = False,
) -> ScrapeResult:
    deadline = Deadline(min(spec.timeout.total_seconds(), time_left))
    job = Job(
        spec=spec, secrets=secrets, fire_at=datetime.now(UTC), deadline=deadline, headed=headed
    )
    with watchdog(deadline):
        if not explore:
            return scrape_result(name, scrape(job))
        chosen, scraped = discover(job)
    return scrape_result(name, scraped, dict(chosen.keys))
