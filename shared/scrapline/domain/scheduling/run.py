"""What one attempt found, and the record that it leaves."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from scrapline.domain.changes.comparison import Change
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.items import Item
from scrapline.domain.scheduling.scrap import Baseline, Ending, Fire, Outcome, Trigger, Verdict, iso

DeliveryType = Literal[
    "scrap.changed",
    "scrap.failing",
    "scrap.recovered",
    "scrap.suspended",
    "quota.exhausted",
    "scrap.test",
]
_OWN_OUTCOMES: dict[ErrorCode, Outcome] = {
    ErrorCode.BLOCKED: "blocked",
    ErrorCode.DENIED: "denied",
    ErrorCode.CRASHED: "crashed",
}


@dataclass(frozen=True, slots=True)
class Result:
    """What scraping gives, before it is compared with anything."""

    items: list[Item] = field(default_factory=list)
    error: ScrapeError | None = None
    fetched_with: str | None = None
    pages: int = 0
    partial: Literal["max", "lost"] | None = None  # stopped early, or lost a page
    ending: Ending = "plain"
    not_modified: bool = False
    validator: dict[str, str] | None = None
    crawl_delay: float = 0  # the seconds that the host should rest before its next run
    warnings: tuple[str, ...] = ()
    evidence: dict[str, bytes] = field(default_factory=dict)  # by file name

    @property
    def outcome(self) -> Outcome:
        if self.error is None:
            return "ok"
        return _OWN_OUTCOMES.get(self.error.code, "failed")

    def to_json(self, name: str) -> dict[str, Any]:
        return {
            "scrap": name,
            "outcome": self.outcome,
            "error": str(self.error) if self.error else None,
            "error_code": self.error.code if self.error else None,
            "fetched_with": self.fetched_with,
            "pages": self.pages,
            "partial": self.partial is not None,
            "warnings": list(self.warnings),
            "items": self.items,
        }


@dataclass(frozen=True, slots=True)
class Review:
    """What a healthy result means for the baseline."""

    baseline: Baseline
    items: list[Item] | None = None  # set only if they differ from the stored ones
    changes: tuple[Change, ...] = ()
    silent: bool = False  # a first run: its `changes` are only the thresholds already met


@dataclass(frozen=True, slots=True)
class Delivery:
    id: str
    type: DeliveryType
    channel: str  # as JSON, with its secrets still references
    state: Literal["pending", "sent", "failed"] = "pending"
    lane: str | None = None  # while pending: one scrap and channel, within which order is kept
    due_at: datetime | None = None  # while pending
    tries: int = 0
    error: str | None = None


@dataclass(frozen=True, slots=True)
class Run:
    id: str
    scrap_id: str
    scrap: str
    fence: int
    fire: Fire
    outcome: Outcome
    verdict: Verdict
    started_at: datetime
    duration_ms: int
    expire_at: datetime
    error: str | None = None
    error_code: str | None = None
    retry_at: datetime | None = None
    period: str | None = None  # of the quota that denied it
    suspends: bool = False
    accepted: bool = False
    fetched_with: str | None = None
    pages: int = 0
    item_count: int = 0
    partial: bool = False
    warnings: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()
    link: str | None = None
    baseline: Baseline | None = None
    items: list[Item] | None = None  # until they are copied to the baseline
    changes: tuple[Change, ...] = ()
    silent: bool = False
    deliveries: tuple[Delivery, ...] = ()

    @property
    def trigger(self) -> Trigger:
        return (
            "manual" if self.fire.asked and self.fire.trigger == "schedule" else self.fire.trigger
        )

    @property
    def history(self) -> tuple[Change, ...]:
        return () if self.silent else self.changes

    @property
    def alerts(self) -> list[Change]:
        return [change for change in self.changes if change.rules]

    @property
    def rules_fired(self) -> list[str]:
        return list(dict.fromkeys(rule for change in self.changes for rule in change.rules))

    def changes_json(self) -> list[dict[str, Any]]:
        """Its changes, each saying when and where it happened."""
        origin = {"scrap": self.scrap, "run_id": self.id, "at": iso(self.started_at)}
        return [entry | origin for change in self.history for entry in change.to_json()]

    def to_json(self) -> dict[str, Any]:
        return {
            "scrap": self.scrap,
            "run_id": self.id,
            "trigger": self.trigger,
            "attempt": self.fire.attempt,
            "outcome": self.outcome,
            "error": self.error,
            "started_at": self.started_at.isoformat(timespec="milliseconds"),
            "duration_ms": self.duration_ms,
            "item_count": self.item_count,
            "changes": [entry for change in self.history for entry in change.to_json()],
            "error_code": self.error_code,
            "verdict": self.verdict,
            "fire_id": self.fire.id,
            "fire_at": iso(self.fire.at),
            "skipped": self.fire.skipped,
            "fetched_with": self.fetched_with,
            "pages": self.pages,
            "partial": self.partial,
            "warnings": list(self.warnings),
            "evidence": list(self.evidence),
            "rules": self.rules_fired,
            "deliveries": [
                {"id": d.id, "type": d.type, "state": d.state, "tries": d.tries, "error": d.error}
                for d in self.deliveries
            ],
        }
