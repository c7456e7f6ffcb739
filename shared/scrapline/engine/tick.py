"""The tick: reap expired leases, claim what is due, and invoke a scrape for each claim.

It lingers only while due work is waiting for a slot. Any number of ticks may overlap.
"""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from scrapline.domain.ports import Artifacts
from scrapline.domain.scheduling import transitions
from scrapline.domain.scheduling.admission import Room, in_turn
from scrapline.domain.scheduling.invoker import Invoker
from scrapline.domain.scheduling.scrap import Claim, Scrap
from scrapline.engine.absences import tell_of_absences
from scrapline.engine.archive import Archive
from scrapline.engine.edits import catch_up_on_keep
from scrapline.engine.reaper import Reaped, Reaper, lease_facts
from scrapline.engine.space import tell_of_filling
from scrapline.store import leases, meta, migrations, outbox, scraps
from scrapline.store.connection import Database, first_contact
from scrapline.store.documents import MALFORMED, describe
from scrapline.store.places import mark_served

LINGER_SECONDS = 50.0
_SHORTEST_POLL, _LONGEST_POLL = 0.1, 1.0
_NOTIFY_EVERY_SECONDS = 10.0
_UPGRADE_SECONDS = 40.0  # what is left of an upgrade waits for the next tick
_INVOKE_BACKOFF = timedelta(seconds=20)

_log = logging.getLogger(__name__)


@dataclass(slots=True)
class TickReport(Reaped):
    claimed: int = 0
    backlog_seconds: float = 0  # how long the oldest scrap that is still waiting has been due
    notified: bool = False


def tick(
    db: Database,
    invoker: Invoker,
    *,
    artifacts: Artifacts | None = None,  # to delete expired snapshots from
    partition: tuple[int, int] = (0, 1),
    places: Sequence[str | None] = (None,),  # that it claims for; None is scraps with no place
    linger: float = LINGER_SECONDS,
    stop: threading.Event | None = None,
    pause: Callable[[float], object] | None = None,  # a wait that may end early, as a slot is freed
) -> TickReport:
    began = progressed = notify_at = time.monotonic()
    if not first_contact(db, lambda: migrations.prepare(db, _UPGRADE_SECONDS)):
        return TickReport()
    state, stop = _Tick(db, invoker, partition, places), stop or threading.Event()
    first_pass_ended = None
    # A machine that only serves a place must not pass for the stack's ticks, if those have stopped.
    is_general = None in places
    does_chores = is_general and partition[0] == 0
    while True:
        pass_began, claimed = time.monotonic(), state.report.claimed
        found, waiting = state.one_pass()
        if first_pass_ended is None:
            first_pass_ended = time.monotonic()
            for place in filter(None, places):
                mark_served(db, place)
            if is_general:
                meta.mark_tick(db, found, first_pass_ended - began)
            if does_chores:
                tell_of_absences(db, found.now)
                tell_of_filling(db, found)
        if state.report.claimed > claimed:
            progressed = pass_began
        # A tenth of the wait so far: quick while runs are short, and cheap while they are long.
        poll = min(max((pass_began - progressed) / 10, _SHORTEST_POLL), _LONGEST_POLL)
        last = not waiting or time.monotonic() + poll - began > linger
        # Asked while lingering too, so that a backlog does not hold alerts back.
        if (last or pass_began >= notify_at) and does_chores:
            notify_at = pass_began + _NOTIFY_EVERY_SECONDS
            state.report.notified |= notify_if_due(db, invoker, found.now)
        if not last:
            (pause or stop.wait)(pass_began + poll - time.monotonic())
        if last or stop.is_set():
            break
    if is_general and pass_began > first_pass_ended:
        meta.mark_lingering(db, found.now, time.monotonic() - first_pass_ended)
    if does_chores:
        scraps.purge_removed(db, found.now)
        catch_up_on_keep(db)
        if artifacts:
            Archive(db, artifacts).sweep(found.now)
    return state.report


def notify_if_due(db: Database, invoker: Invoker, now: datetime | None = None) -> bool:
    if due := bool(outbox.due_channels(db, now or meta.read(db).now)):
        invoker.notify()
    return due


class _Tick:
    def __init__(
        self,
        db: Database,
        invoker: Invoker,
        partition: tuple[int, int],
        places: Sequence[str | None],
    ) -> None:
        self._db, self._invoker, self._partition, self._places = db, invoker, partition, places
        self.report = TickReport()
        self._reaper = Reaper(db, self.report)

    def one_pass(self) -> tuple[meta.Meta, bool]:
        """Returns the database's time and limits, and whether due work is left waiting."""
        survey = self._reaper.survey()
        now = survey.meta.now
        room = Room(survey.meta.limits, survey.held, survey.meta.rests, self._partition)
        planned, waiting = self._plan(room, now)
        won = leases.claim(self._db, planned)
        self._invoke(won, now)
        self.report.backlog_seconds = max(((now - t).total_seconds() for t in waiting), default=0)
        return survey.meta, bool(waiting) or len(won) < len(planned)

    def _plan(self, room: Room, now: datetime) -> tuple[list[tuple[Scrap, Scrap]], list[datetime]]:
        """The claims to make, and when each scrap that was seen but left waiting fell due."""
        planned: dict[str, tuple[Scrap, Scrap]] = {}
        waiting: list[datetime] = []
        skip_hosts: list[str] = []
        while True:
            # One more than can be claimed, to learn whether anything will be left.
            limit = room.free + len(planned) + 1
            found = leases.due(
                self._db,
                now,
                limit,
                skip_hosts=skip_hosts,
                partition=self._partition,
                places=self._places,
            )
            fresh = {d["_id"]: d for d in found if d["_id"] not in planned}
            damaged = self.report.damaged
            for scrap in in_turn(filter(None, map(self._reaper.read, fresh.values())), now):
                if (lease := room.admit(scrap, now)) is None:
                    waiting.append(scrap.due_at or now)
                    continue
                try:
                    planned[scrap.id] = scrap, transitions.claimed(scrap, lease, now)
                except MALFORMED as error:
                    self._reaper.set_aside(fresh[scrap.id], describe(error))
            if self.report.damaged > damaged:
                waiting.append(now)
            # A busy host may have filled the page; look past it, or it would block the others.
            if not room.free or len(found) < limit or len(room.full_hosts) == len(skip_hosts):
                return list(planned.values()), waiting
            skip_hosts = room.full_hosts

    def _invoke(self, won: list[Scrap], now: datetime) -> None:
        claims = {
            Claim(s.id, s.lease.run_id, s.spec.timeout, is_light=s.is_light): s
            for s in won
            if s.lease
        }
        for scrap in won:
            _log.debug("%s: claimed", scrap.name, extra=lease_facts("run.claimed", scrap))
        failed = self._invoker.scrape(list(claims)) if claims else ()
        for claim in failed:
            self._reaper.release(
                claims[claim], claim.run_id, now + _INVOKE_BACKOFF, "the invoke failed"
            )
        self.report.claimed += len(claims) - len(failed)
