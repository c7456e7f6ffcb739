"""`try --repeat`: the same scrap several times over, to see what moves by itself."""

import time
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime

from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.deadline import Deadline
from scrapline.domain.ports import Secrets
from scrapline.domain.spec.spec import Spec
from scrapline.engine.run.watchdog import watchdog
from scrapline.extract.job import Job
from scrapline.extract.scrape import scrape
from scrapline.learn.noise import noise_in
from scrapline.results import ScrapeResult
from scrapline.results.builders import scrape_result

_PAUSE_SECONDS = 1.1  # long enough for a clock on the page to move


def repeated(
    name: str, spec: Spec, secrets: Secrets, times: int, progress: Callable[[str], None]
) -> ScrapeResult:
    """The last result, with what moved; or the first that failed."""
    fetches: list[Scraped] = []
    seconds = spec.timeout.total_seconds()
    for number in range(1, times + 1):
        if fetches:
            time.sleep(max(_PAUSE_SECONDS, fetches[-1].crawl_delay))
        progress(f"Scraping {name}, {number} of {times}…")
        job = Job(spec=spec, secrets=secrets, fire_at=datetime.now(UTC), deadline=Deadline(seconds))
        with watchdog(job.deadline):
            fetches.append(scrape(job))
        if fetches[-1].error:
            return scrape_result(name, fetches[-1])
    noise = noise_in(spec, fetches, Deadline(seconds))
    result = scrape_result(name, fetches[-1])
    return replace(result, moves=noise.moves, quiet=noise.keys, quieted=noise.is_quieted)
