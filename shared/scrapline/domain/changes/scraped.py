"""What scraping gives, before it is compared with anything."""

from dataclasses import dataclass, field, replace
from typing import Literal

from scrapline.domain.changes.baseline import Trail
from scrapline.domain.changes.coverage import Coverage
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.items import Item
from scrapline.domain.snapshots import Snapshot

Outcome = Literal["ok", "failed", "blocked", "denied", "crashed"]

_OWN_OUTCOMES: dict[ErrorCode, Outcome] = {
    ErrorCode.BLOCKED: "blocked",
    ErrorCode.DENIED: "denied",
    ErrorCode.CRASHED: "crashed",
}


@dataclass(frozen=True, slots=True)
class Followed:
    trail: Trail
    unread: tuple[str, ...] = ()  # the item's fields that are null only for want of their page


@dataclass(frozen=True, slots=True, kw_only=True)
class Scraped:
    items: list[Item] = field(default_factory=list)
    error: ScrapeError | None = None
    warnings: tuple[str, ...] = ()
    coverage: Coverage = field(default_factory=Coverage)
    page_sizes: tuple[int, ...] = ()  # how many of the items each page gave
    snapshots: tuple[Snapshot, ...] = ()  # the pages read; after an error, what was seen last
    followed: tuple[Followed, ...] = ()  # one for each item, if the scrap follows
    left_out: frozenset[int] = frozenset()  # the positions of the items that fail `where`
    variant: str | None = None  # marks the one of a product that later runs are to stay with
    not_modified: bool = False  # the page is the baseline's, and so was not read
    fetched_with: Literal["http", "browser"] | None = None
    needs_browser: bool = False
    validator: dict[str, str] | None = None  # by which the next run may know this page
    crawl_delay: float = 0  # the seconds that the host should rest before its next run

    @property
    def outcome(self) -> Outcome:
        return _OWN_OUTCOMES.get(self.error.code, "failed") if self.error else "ok"

    @property
    def pages(self) -> int:
        return self.coverage.pages if self.items or not self.error else 0

    @property
    def whole_items(self) -> list[Item]:
        """Without those that `where` leaves out, or that are waiting for their own pages."""
        held = {position for position, one in enumerate(self.followed) if one.trail.held}
        held |= self.left_out
        return [item for position, item in enumerate(self.items) if position not in held]

    def warned(self, warning: str) -> "Scraped":
        return replace(self, warnings=(*self.warnings, warning))
