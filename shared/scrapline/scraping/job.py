"""One request to scrape."""

from dataclasses import dataclass
from datetime import datetime

from scrapline.domain.deadline import Deadline
from scrapline.domain.ports import Secrets
from scrapline.domain.scheduling.scrap import Ending
from scrapline.domain.spec.spec import Spec


@dataclass(frozen=True, slots=True)
class Job:
    spec: Spec
    secrets: Secrets
    fire_at: datetime
    deadline: Deadline
    last_attempt: bool = True  # so a lost later page gives a partial result, not a failure
    browser_worked: bool = False  # last time, under `browser: auto`
    validator: dict[str, str] | None = None  # from the baseline, for a conditional request
    ending: Ending | None = None  # of the baseline's listing; None takes any as its end
    headed: bool = False
