"""The record that one attempt at a fire leaves."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime

from scrapline.domain.alerts.deliveries import Delivery, DeliveryType
from scrapline.domain.alerts.messages import Message
from scrapline.domain.changes.baseline import Baseline
from scrapline.domain.changes.comparison import Change
from scrapline.domain.changes.history import Entry, NewKey
from scrapline.domain.changes.memory import Memory
from scrapline.domain.changes.scraped import Outcome
from scrapline.domain.scheduling.scrap import Fire, Trigger, Verdict
from scrapline.domain.snapshots import KeptSnapshot

_OF_A_REPAIR = ("scrap.repaired", "scrap.failing")


@dataclass(frozen=True, slots=True, kw_only=True)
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
    unfinished: str | None = None  # why its listing could not be read to its end
    warnings: tuple[str, ...] = ()
    snapshots: tuple[KeptSnapshot, ...] = ()
    evidence: tuple[str, ...] = ()  # the names of those that show why it failed
    link: str | None = None
    baseline: Baseline | None = None  # the scrap's next one; None if the one that it has stands
    silent: bool = False  # it took a baseline, and was compared with nothing
    changes: tuple[Change, ...] = ()
    changed: bool = False  # it has changes, though a reaper may have left them unread
    met: tuple[Change, ...] = ()  # thresholds that were already met when an item was first seen
    repair: str | None = None  # as JSON: the one that it reports if it is good, or else proposes
    held_back: str | None = None  # as JSON: what accepting its result would change
    deliveries: tuple[Delivery, ...] = ()

    @property
    def trigger(self) -> Trigger:
        if self.fire.asked and self.fire.trigger == "schedule":
            return "manual"
        return self.fire.trigger

    @property
    def is_a_version(self) -> bool:
        """It found the page other than it was, so it is kept for as long as changes are."""
        return self.outcome == "ok" and bool(self.changes or self.silent or self.snapshots)

    @property
    def alerts(self) -> list[Change]:
        return [change for change in (*self.changes, *self.met) if change.rules]

    @property
    def rules_fired(self) -> list[str]:
        return list(dict.fromkeys(rule for change in self.alerts for rule in change.rules))

    def message(self, kind: DeliveryType) -> Message:
        of_changes = kind == "scrap.changed"
        day = self.baseline.day if self.baseline else None
        return Message(
            type=kind,
            at=self.started_at,
            scrap=self.scrap,
            run_id=self.id,
            link=self.link,
            error=self.error,
            error_code=self.error_code,
            reason=self.unfinished if kind == "scrap.unfinished" else None,
            repair=json.loads(self.repair) if self.repair and kind in _OF_A_REPAIR else None,
            changes=tuple(change for change in self.changes if change.rules and of_changes),
            met=self.met if of_changes else (),
            today=date.fromisoformat(day) if day else None,
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    """A run with all that follows from it. Storing this, in one write, is the commit point."""

    run: Run
    expire_at: datetime  # of the run
    memory: Memory | None = None  # the next baseline's
    entries: tuple[Entry, ...] = ()  # for history
    superseded: tuple[str, ...] = ()  # the entries that start to expire
    history_until: datetime | None = None  # when those do
    renamed: Mapping[str, NewKey] = field(default_factory=dict)  # by old history key
    contents: Mapping[str, str] = field(default_factory=dict)  # for the outbox, by delivery
    due_at: Mapping[str, datetime] = field(default_factory=dict)  # likewise
    reminders: Sequence[tuple[str, datetime]] = ()  # for digests that say how its items stand
