"""The seam between fetching and reading: a source answers a request with a snapshot."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ScrapeError
from scrapline.domain.items import Item
from scrapline.domain.snapshots import Snapshot
from scrapline.fetch.net.address import Target


@dataclass(frozen=True, slots=True)
class Progress:
    """What a page gives so far, while its scripts may still be filling it in."""

    state: Literal["unreadable", "empty", "placeholder", "ready"]
    items: list[Item] | None = None
    error: ScrapeError | None = None  # why it is unreadable


@dataclass(frozen=True, slots=True, kw_only=True)
class PageRequest:
    target: Target | None  # None presses the button of `pages.click`
    progress: Callable[[Snapshot], Progress]  # for a source that has to know how long to wait
    param: str | None = None  # the value of `pages.param`, for the body
    # Whether a page's items have really changed while it was watched, and not only a stamp.
    differ: Callable[[list[Item], list[Item]], bool] = operator.ne
    deadline: Deadline | None = None  # if it has less time than the run


class Source(Protocol):
    def fetch(self, request: PageRequest) -> Snapshot:
        """Raises ScrapeError unless the site answered with a real page."""
