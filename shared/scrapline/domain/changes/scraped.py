"""What scraping gives, before it is compared with anything."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal

from scrapline.domain.changes.coverage import Coverage
from scrapline.domain.changes.memory import Trail
from scrapline.domain.diff.passages import Setting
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
class Sighting:
    """One item, as one run saw it."""

    item: Item
    page: int | None = None  # which snapshot shows it so; None if it stands as it was remembered
    row: int = 0
    rows: int = 0  # how many items that page gave
    is_left_out: bool = False  # by `where`
    trail: Trail | None = None  # if the scrap follows
    unknown: tuple[str, ...] = ()  # the fields that are null only because they are yet to be read
    details: tuple[Snapshot | None, ...] = ()  # the pages that this run followed, by step

    @property
    def has_details(self) -> bool:
        return self.trail is None or self.trail.has_details


@dataclass(frozen=True, slots=True)
class Glance:
    """What a run's own responses gave before their scripts had ended, as earlier runs read them."""

    items: list[Item]
    rest: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Scraped:
    sightings: Sequence[Sighting] = ()
    rest: str | None = None  # of a listing with `rest`: the content outside its rows
    setting: Setting = field(default_factory=Setting)  # of its first page, once it is compared
    error: ScrapeError | None = None
    warnings: tuple[str, ...] = ()
    coverage: Coverage = field(default_factory=Coverage)
    snapshots: tuple[Snapshot, ...] = ()  # the pages read; after an error, what was seen last
    not_modified: bool = False  # the page is the baseline's, and so was not read
    fetched_with: Literal["http", "browser"] | None = None
    site: dict[str, Any] = field(default_factory=dict)  # the reader's notes for its next run
    look_at: datetime | None = None  # when the reader next wants room for the browser
    glance: Glance | None = None  # if the baseline was taken without waiting for scripts
    # The number of the saved login that it was read with, if nothing shows that this still holds.
    unproven_session: int | None = None
    crawl_delay: float = 0  # the seconds that the host should rest before its next run

    @classmethod
    def of(cls, items: Iterable[Item], **others: Any) -> "Scraped":
        return cls(sightings=[Sighting(item) for item in items], **others)

    @property
    def items(self) -> list[Item]:
        return [one.item for one in self.sightings]

    def count_on_pages(self, pages: int) -> int:
        """How many items its first so many pages gave."""
        return sum((one.page or 0) < pages for one in self.sightings)

    @property
    def outcome(self) -> Outcome:
        return _OWN_OUTCOMES.get(self.error.code, "failed") if self.error else "ok"

    @property
    def pages(self) -> int:
        return self.coverage.pages if self.sightings or not self.error else 0

    @property
    def whole_items(self) -> list[Item]:
        """Without those that `where` leaves out, or that are waiting for their own pages."""
        return [one.item for one in self.sightings if one.has_details and not one.is_left_out]

    def warned(self, warning: str) -> "Scraped":
        return replace(self, warnings=(*self.warnings, warning))
