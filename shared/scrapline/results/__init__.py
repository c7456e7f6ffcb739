"""What the Python API returns. The same types are the JSON of commands, events and the API."""

from dataclasses import dataclass
from dataclasses import field as declared
from datetime import datetime
from typing import Any, Literal

from typing_extensions import TypedDict

from scrapline.domain.alerts.deliveries import DeliveryState, DeliveryType
from scrapline.domain.changes.history import EntryKind
from scrapline.domain.changes.scraped import Outcome
from scrapline.domain.errors import ErrorCode
from scrapline.domain.hints import Kind
from scrapline.domain.items import Item
from scrapline.domain.scheduling.scrap import Mode, Trigger, Verdict
from scrapline.domain.spec.repairs import RepairVerdict
from scrapline.domain.spec.revisions import Origin


def _only_with(name: str) -> Any:
    """A field that is left out of the JSON unless the field of that name is set."""
    return declared(default=None, metadata={"only_with": name})


@dataclass(frozen=True, slots=True, kw_only=True)
class Alternative:
    """Another way to read a page."""

    kind: Kind
    summary: str
    item_count: int
    spec: dict[str, Any]


@dataclass(frozen=True, slots=True, kw_only=True)
class ScrapeResult:
    """What one scrape found, with no database."""

    scrap: str
    outcome: Outcome
    error: str | None
    error_code: ErrorCode | None
    fetched_with: str | None
    pages: int
    partial: bool
    warnings: list[str]
    items: list[Item]
    spec: dict[str, Any] | None = _only_with("spec")  # the keys that were chosen for an address
    kind: Kind | None = _only_with("spec")
    sure: bool | None = _only_with("spec")  # if not, `warnings` says why
    alternatives: list[Alternative] | None = _only_with("spec")
    watched: str | None = _only_with("spec")  # in a sentence, with what is left out
    # By rule: the positions of the items that it could fire for, if it depends on their values.
    matches: dict[str, list[int]] | None = _only_with("matches")
    moves: list[str] | None = _only_with("moves")  # between fetches, with `--repeat`
    quiet: dict[str, Any] | None = _only_with("moves")  # the keys that would stop that
    quieted: bool | None = _only_with("moves")  # whether they stop all of it


@dataclass(frozen=True, slots=True, kw_only=True)
class ChangeInfo:
    """An item that was added or removed, or one field of an item that changed."""

    kind: Literal["added", "removed", "changed"]
    key: Any
    item: Item
    field: str | None = _only_with("field")
    old: Any = _only_with("field")
    new: Any = _only_with("field")
    passages: list[dict[str, str]] | None = _only_with("passages")  # of a text
    scrap: str | None = _only_with("scrap")
    run_id: str | None = _only_with("run_id")
    at: datetime | None = _only_with("run_id")
    id: str | None = _only_with("id")  # stable, and what `after` takes
    rules: list[str] | None = _only_with("id")  # that fired for it


@dataclass(frozen=True, slots=True, kw_only=True)
class DeliveryInfo:
    """One message to one channel."""

    id: str
    type: DeliveryType
    state: DeliveryState
    tries: int
    error: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class RunInfo:
    """One attempt at a fire."""

    scrap: str
    run_id: str
    trigger: Trigger
    attempt: int
    outcome: Outcome
    error: str | None
    started_at: datetime = declared(metadata={"timespec": "milliseconds"})
    duration_ms: int
    item_count: int
    changes: list[ChangeInfo]
    error_code: ErrorCode | None
    verdict: Verdict
    fire_id: str
    fire_at: datetime
    skipped: int
    fetched_with: str | None
    pages: int
    partial: bool
    warnings: list[str]
    evidence: list[str]
    rules: list[str]
    deliveries: list[DeliveryInfo]
    items: list[Item] | None = _only_with("items")  # from the stack's function only


@dataclass(frozen=True, slots=True, kw_only=True)
class ScrapInfo:
    """A stored scrap, and where it stands."""

    name: str
    mode: Mode
    next_run_at: datetime | None = None
    last_outcome: Outcome | None = None
    state: str
    url: str | None = None
    last_ok_at: datetime | None = None
    last_changed_at: datetime | None = None
    error: str | None = None
    latest: str | None = None  # its price or other number, or how many items it has
    tags: list[str] = declared(default_factory=list)
    revision: int | None = None  # the number of its spec's version
    spec: dict[str, Any] | None = _only_with("spec")  # when one scrap is asked for
    why: list[str] | None = _only_with("spec")


class ItemRow(TypedDict):
    """An item, among those of several scraps. It is empty for a scrap that was never read."""

    scrap: str
    item: Item
    state: str  # its scrap's, as it is now
    read_at: datetime | None


Mark = Literal["not read", "stale", "sold out", "no value", "other currency"]


class Offer(TypedDict):
    """One site's value of a thing."""

    value: Any
    in_stock: bool | None
    link: str
    state: str  # its scrap's
    read_at: datetime | None
    mark: Mark | None  # why it cannot be the lowest
    scrap: str


class ComparedRow(TypedDict):
    """One thing across sites. It also has each field that is the same at all of them."""

    by: Any
    name: str | None
    values: dict[str, Offer]  # by column
    lowest: str | None  # a column


@dataclass(frozen=True, slots=True, kw_only=True)
class ShareInfo:
    """A private link. Its paths are known only as it is made."""

    id: str
    feed: str | None = _only_with("feed")
    csv: str | None = _only_with("feed")
    scraps: str | None  # a name or a glob
    tag: str | None
    created_at: datetime


class HistoryRow(TypedDict):
    """One observation of an item that was new or different."""

    scrap: str
    at: datetime
    key: Any
    kind: EntryKind
    item: Item


@dataclass(frozen=True, slots=True, kw_only=True)
class SnapshotInfo:
    """A page as it was kept."""

    scrap: str
    at: datetime  # when it was fetched
    url: str
    sha256: str
    content_type: str
    file: str  # that it was written to


@dataclass(frozen=True, slots=True, kw_only=True)
class TagInfo:
    """A tag, and how many scraps have it."""

    tag: str
    scraps: int
    broken: int


@dataclass(frozen=True, slots=True, kw_only=True)
class RevisionInfo:
    """One version of a scrap's spec."""

    number: int
    origin: Origin
    at: datetime | None
    spec: dict[str, Any]


@dataclass(frozen=True, slots=True, kw_only=True)
class RepairInfo:
    """New selectors for a scrap, or why there are none."""

    scrap: str
    verdict: RepairVerdict
    reason: str
    spec: dict[str, Any] | None = None
    items: list[Item] | None = None  # from its newest page
    old: dict[str, Any] | None = None  # the keys that differ, as its user wrote them
    new: dict[str, Any] | None = None
    in_effect: bool = False
    accepted: bool = False  # just now


@dataclass(frozen=True, slots=True, kw_only=True)
class Replayed:
    """What an edited scrap makes of one run's snapshots."""

    scrap: str
    at: datetime
    outcome: Outcome
    error: str | None
    changes: list[ChangeInfo]
    rules: list[str]  # that would fire
    rules_then: list[str]  # that did
    alerts: int  # how many items they would fire for
    alerts_then: int
    lost: list[str]  # the first alerts that fired and would not, in words
    gained: list[str]  # those that would, and did not


@dataclass(frozen=True, slots=True, kw_only=True)
class Applied:
    """What `apply` did, or would do, to one scrap."""

    name: str
    action: Literal["created", "updated", "unchanged", "removed", "rowless"]  # its row has gone
    keys: tuple[str, ...] = ()  # those that an update changes
    new_baseline: bool = False
    # For an edit to what is fetched or extracted: "kept", "new", or "kept_if_same" where that
    # depends on the next run finding recognisably the same items.
    baseline: Literal["kept", "kept_if_same", "new"] | None = None
    restored: bool = False  # it had been removed, and has its history back
    repair: Literal["kept", "replaced"] | None = None  # what became of one that was in effect
    edited: bool = False  # in the dashboard, and left so because its file is unchanged
    baseline_waits: bool = False  # for its `cron`, whose first run then tells of no change
    tells_nobody: bool = False  # it has rules, and no channel


@dataclass(frozen=True, slots=True, kw_only=True)
class QuotaUse:
    account: str
    limit: int
    per: Literal["day", "month"]
    used: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Status:
    """The backlog, failures, ticks and quotas."""

    database: str
    database_mb: float
    database_limit_mb: int | None
    database_warning: str | None
    scraps: int
    due: int
    running: int
    stuck_leases: int
    retrying: int
    failing: int
    broken: int
    paused: int
    suspended: int
    damaged: int
    dead: int  # fires, in the last day
    oldest_due_seconds: int | None
    last_tick_at: datetime | None
    last_tick_seconds: int | None
    ticks_stopped: bool
    runs_last_hour: int
    concurrency: int
    per_host: int
    deliveries_pending: int
    deliveries_overdue: int  # of those, the ones that have been failing for a day
    deliveries_failed: int  # in the last week
    quotas: list[QuotaUse]
    unserved_places: list[str]  # whose scraps are waiting for a machine
