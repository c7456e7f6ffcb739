"""A stored scrap: its spec, and where it stands. `transitions` moves it from state to state."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal

from scrapline.domain.changes.baseline import Baseline
from scrapline.domain.changes.scraped import Outcome
from scrapline.domain.spec.applied import AppliedFrom
from scrapline.domain.spec.repairs import Repairs
from scrapline.domain.spec.revisions import Revision
from scrapline.domain.spec.spec import Spec

Mode = Literal["active", "paused", "suspended", "deleted"]
Trigger = Literal["schedule", "manual", "redrive"]
Verdict = Literal["done", "retry", "dead"]

TIME_TO_START = timedelta(seconds=120)
# How long a started lease outlives the run's timeout, so that the run can be recorded.
LEASE_GRACE = timedelta(seconds=15)
FINISH_SECONDS = 5.0  # kept back from an invocation's time, to record the run in
_LEAST_LATENESS = timedelta(hours=1)  # at which a scrap's items are stale
_LIGHT_TIMEOUT = timedelta(seconds=30)  # less memory is also less CPU, which a shorter one may need


@dataclass(frozen=True, slots=True)
class Quota:
    account: str
    limit: int
    per: Literal["day", "month"]

    def period(self, now: datetime) -> str:
        return now.strftime("%Y-%m-%d" if self.per == "day" else "%Y-%m")


@dataclass(frozen=True, slots=True)
class Fire:
    id: str
    at: datetime
    trigger: Trigger
    attempt: int = 0  # how many runs have started
    skipped: int = 0  # missed fires dropped in favour of this one
    retry_at: datetime | None = None
    asked: bool = False  # somebody asked for its next attempt
    was_paused: bool = False  # after it began, so its retries wait as a scheduled fire's do


@dataclass(frozen=True, slots=True)
class Request:
    """A fire that somebody asked for, waiting for a tick."""

    trigger: Trigger
    at: datetime
    made_at: datetime


@dataclass(frozen=True, slots=True)
class Lease:
    run_id: str
    slot: int
    host_slot: str
    expires_at: datetime
    quota: Quota | None = None
    owner: str | None = None
    started_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class LastRun:
    run_id: str
    outcome: Outcome
    verdict: Verdict
    at: datetime
    error: str | None = None
    error_code: str | None = None
    undecided: str | None = None  # the run, this or an earlier one, whose question stands


@dataclass(frozen=True, slots=True)
class Scrap:
    id: str
    name: str
    spec: Spec
    revision: Revision = field(default_factory=Revision)  # of that spec
    repairs: Repairs = field(default_factory=Repairs)
    applied: AppliedFrom | None = None  # unless it was made in the dashboard
    former_keep: str | None = None  # as JSON: the `keep` that what is stored still expires by
    mode: Mode = "active"
    rev: int = 0  # bumped by every write
    fence: int = 0  # bumped by every claim; orders results
    next_fire_at: datetime | None = None
    due_at: datetime | None = None  # set only while it can be claimed
    fire: Fire | None = None
    request: Request | None = None
    lease: Lease | None = None
    baseline: Baseline | None = None
    accept: bool = False
    accepted_size: int = 0  # of the result that the user saw; a smaller one is not accepted
    accepted_mark: str = ""  # of that result's losses; one with others is not accepted
    crashes: int = 0  # fires in a row that died of crashes
    failing: bool = False  # a fire has died since the last success
    untold: tuple[str, ...] = ()  # the channels whose notice of that was given up
    denied_period: str | None = None
    told_of_window: bool = False  # that its listing cannot be read to its end
    dead_fire_at: datetime | None = None
    last: LastRun | None = None
    last_ok_at: datetime | None = None
    last_changed_at: datetime | None = None
    baseline_fire_at: datetime | None = None  # the nominal time of the page in its baseline
    trend: tuple[float, ...] = ()
    purge_at: datetime | None = None  # once removed: until when it can be brought back
    was_paused: bool = False  # when it was removed

    @property
    def written(self) -> Spec:
        """As its user gave it, without any repair."""
        return Spec.from_json(self.repairs.written) if self.repairs.written else self.spec

    @property
    def broken(self) -> bool:
        return self.mode == "suspended" or (self.last is not None and self.last.outcome != "ok")

    @property
    def is_light(self) -> bool:
        """Whether the light function may make its next attempt.

        Only a fire's first: if the page has grown or now needs a browser, the retry has room.
        Nor the fire that is to check the page's scripts in the browser.
        """
        fire, look_at = self.fire, self.baseline and self.baseline.look_at
        is_a_look = fire and look_at and look_at <= fire.at
        return self.fits_light and not (is_a_look or (fire and fire.attempt))

    @property
    def fits_light(self) -> bool:
        """Whether the light function will do for its usual runs."""
        known = self.baseline
        was_light = known is not None and known.light and known.shape == self.spec.shape
        has_room = self.spec.retry.attempts > 1 and self.spec.timeout >= _LIGHT_TIMEOUT
        return was_light and has_room and not self.broken

    def is_stale(self, now: datetime) -> bool:
        """Whether its items may be out of date: it fails, is stopped, or is a period late."""
        if self.broken or self.mode != "active":
            return True
        due_at, read_at = self.due_at, self.last_ok_at
        if read_at and self.fire and self.fire.skipped:  # it is only now catching up
            return now - read_at > _LEAST_LATENESS
        return bool(due_at and read_at and now - due_at > max(due_at - read_at, _LEAST_LATENESS))

    def is_overtaken(self, fire: Fire) -> bool:
        """Whether a fire asks for an older page than the baseline's, as a late redrive may."""
        newest = self.baseline_fire_at or (self.last_ok_at if fire.trigger == "redrive" else None)
        if not (self.baseline and newest and self.spec.depends_on_time and fire.at < newest):
            return False
        return self.spec.times_at(fire.at) != self.spec.times_at(newest)

    @property
    def state(self) -> str:
        """One word for people. "Running" and "retrying" are derived, never stored."""
        if self.lease:
            return "running"
        if self.mode != "active":
            return self.mode
        if self.fire and self.fire.retry_at:
            return "retrying"
        if self.last is None:
            return "new"
        return self.last.outcome if self.last.outcome in ("ok", "denied") else "failing"


@dataclass(frozen=True, slots=True)
class Damaged:
    """A stored document that cannot be read as a scrap."""

    id: Any
    name: str
    reason: str

    @property
    def message(self) -> str:
        return (
            f"The stored scrap {self.name!r} is damaged ({self.reason}). "
            "Apply its file again, or remove it with `scrapline rm`."
        )


@dataclass(frozen=True, slots=True)
class Claim:
    scrap_id: str
    run_id: str
    timeout: timedelta
    is_light: bool = False

    @property
    def event(self) -> dict[str, str]:
        return {"scrap_id": self.scrap_id, "run_id": self.run_id}


def iso(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="seconds") if moment else None
