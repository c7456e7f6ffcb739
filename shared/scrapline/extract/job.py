"""One request to scrape."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from scrapline.domain.changes.memory import Remembered
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ScrapeError
from scrapline.domain.logins import Logins
from scrapline.domain.ports import Secrets
from scrapline.domain.snapshots import Snapshot
from scrapline.domain.spec.spec import Spec


@dataclass(frozen=True, slots=True, kw_only=True)
class Job:
    spec: Spec
    secrets: Secrets
    fire_at: datetime
    deadline: Deadline
    site: Mapping[str, Any] = field(default_factory=dict)  # the last good run's `Scraped.site`
    is_as_before: bool = False  # that run read the same address in the same way
    may_skip: bool = False  # a page that is known to be that run's need not be read
    look_at: datetime | None = None  # that run's `Scraped.look_at`
    is_light: bool = False  # it may be in the light function, which has no room for a look
    last_attempt: bool = True  # so a lost later page gives a partial result, not a failure
    accept: bool = False  # any ending of the listing is its real one
    remembered: Sequence[Remembered] = ()  # the stored items, for a scrap that follows links
    logins: Logins | None = None  # with none, it logs in and saves nothing
    lapsed_session: int | None = None  # the number of a saved one that is not to be trusted
    # Whether a page that its selectors fail on needs new ones, and not a browser.
    is_redesigned: Callable[[ScrapeError, Snapshot], bool] | None = None
    headed: bool = False

    @property
    def may_look(self) -> bool:
        """Whether this is the run to check in the browser what a page's scripts do."""
        if not self.is_as_before:
            return True
        return self.look_at <= self.fire_at if self.look_at else not self.is_light
