"""One request to scrape."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from scrapline.domain.changes.baseline import Baseline, Remembered
from scrapline.domain.deadline import Deadline
from scrapline.domain.logins import Logins
from scrapline.domain.ports import Secrets
from scrapline.domain.spec.spec import Spec


@dataclass(frozen=True, slots=True, kw_only=True)
class Job:
    spec: Spec
    secrets: Secrets
    fire_at: datetime
    deadline: Deadline
    baseline: Baseline | None = None  # what earlier runs learned of the site, under this shape
    last_attempt: bool = True  # so a lost later page gives a partial result, not a failure
    accept: bool = False  # any ending of the listing is its real one
    variant: str | None = None  # of a product, as the last good run gave it
    known: Sequence[Remembered] = ()  # the stored items, for a scrap that follows links
    logins: Logins | None = None  # with none, it logs in and saves nothing
    headed: bool = False
