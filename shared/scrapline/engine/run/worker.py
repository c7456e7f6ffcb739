"""One run: start, read, judge, repair if need be, and finish."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.deadline import Deadline
from scrapline.domain.durations import relative
from scrapline.domain.errors import (
    BusyError,
    ErrorCode,
    NotFoundError,
    ScrapeError,
    UnavailableError,
)
from scrapline.domain.hashes import new_id
from scrapline.domain.ports import Artifacts, Secrets
from scrapline.domain.scheduling import transitions
from scrapline.domain.scheduling.admission import Room
from scrapline.domain.scheduling.conclusion import conclude
from scrapline.domain.scheduling.run import Record, Run
from scrapline.domain.scheduling.scrap import FINISH_SECONDS, Scrap
from scrapline.engine.archive import Archive
from scrapline.engine.finish import finish
from scrapline.engine.reaper import Reaped, Reaper
from scrapline.engine.run.judge import explained, is_a_new_day, judge
from scrapline.engine.run.logins import SavedLogins
from scrapline.engine.run.pages import with_pages_kept
from scrapline.engine.run.past import Past
from scrapline.engine.run.repair import is_redesigned, repair
from scrapline.engine.run.watchdog import watchdog
from scrapline.extract.job import Job
from scrapline.extract.scrape import scrape
from scrapline.store import charges, leases, meta, quiet_runs, scraps
from scrapline.store.connection import Database
from scrapline.store.failures import NoAnswerError

_FINISH_TRIES = 3
_CLAIM_TRIES = 5
_RUNS_BETWEEN_FOLDS = 24
_GRACE_SECONDS = 3  # past the timeout, of the seconds that are kept back to record a run in

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Worker:
    db: Database
    secrets: Secrets
    artifacts: Artifacts
    scrape: Callable[[Job], Scraped] = scrape

    def run_claim(self, scrap_id: str, run_id: str, time_left: float) -> Run | None:
        """None means that the event was a duplicate or came too late, and nothing was done."""
        ends = time.monotonic() + time_left
        scrap, began = self._start(scrap_id, run_id, ends)
        if not (scrap and scrap.fire and scrap.lease and (started_at := scrap.lease.started_at)):
            facts = {"event": "run.ignored", "run": run_id}
            _log.info("Run %s is already started or was released.", run_id, extra=facts)
            return None

        # The run's clock counts from the start's reply, so it is never ahead of the database's.
        answered, timeout = time.monotonic(), scrap.spec.timeout.total_seconds()
        deadline = Deadline(min(timeout, ends - began - FINISH_SECONDS), since=began)
        with watchdog(deadline):
            run = self._run(
                scrap, deadline, lambda: started_at + timedelta(seconds=time.monotonic() - answered)
            )
        if run.fence % _RUNS_BETWEEN_FOLDS == 0:
            with suppress(UnavailableError):  # the next fold takes what this one leaves
                quiet_runs.fold(self.db, scrap.id, run.started_at)
        return run

    def _run(self, scrap: Scrap, deadline: Deadline, now: Callable[[], datetime]) -> Run:
        past = Past(Archive(self.db, self.artifacts), scrap)
        read = partial(self._read, past=past, deadline=deadline)
        with_grace, proposal = deadline.with_grace(_GRACE_SECONDS), None
        try:
            judgement = judge(scrap, read(scrap), past, with_grace)
            if (lapsed := judgement.session_in_doubt) is not None:
                judgement = judge(scrap, read(scrap, lapsed=lapsed), past, with_grace)
        except KeyboardInterrupt:
            stopped = ScrapeError(ErrorCode.INTERRUPTED, "The run was interrupted by hand.")
            finish(self.db, scrap, conclude(scrap, Scraped(error=stopped), now()))
            raise
        if judgement.seen.error:
            scrap, judgement, proposal = repair(scrap, judgement, past, deadline, now(), read)
        if judgement.seen.error and not proposal:
            judgement = explained(scrap, judgement, past, with_grace)
        seen, findings = with_pages_kept(scrap, judgement, past, with_grace)
        try:
            return self._finish(
                scrap, conclude(scrap, seen, now(), replace(findings, proposal=proposal))
            )
        except ScrapeError as error:  # it is too large to store
            failed = replace(seen, error=error), now(), replace(findings, review=None)
            return self._finish(scrap, conclude(scrap, *failed))

    def run_now(self, scrap_id: str, time_left: float) -> Run:
        """A manual run, under the same lease, caps and quota as any other."""
        ends = time.monotonic() + time_left
        for _ in range(_CLAIM_TRIES):
            survey, scrap = Reaper(self.db, Reaped()).survey(), scraps.by_id(self.db, scrap_id)
            if not isinstance(scrap, Scrap) or scrap.mode == "deleted":
                raise NotFoundError("The scrap has just been removed.")
            now, name = survey.meta.now, scrap.name
            if scrap.lease:
                raise BusyError(
                    f"{name!r} is busy with a run, whose lease ends "
                    f"{relative(scrap.lease.expires_at - now)} "
                    "at the latest. Wait for it, or use `run --queue`."
                )
            # Somebody is waiting for this run, so it does not wait out a crawl delay.
            if (lease := Room(survey.meta.limits, survey.held, rests={}).admit(scrap, now)) is None:
                raise BusyError(
                    f"Every slot that {name!r} could use is busy. "
                    "Use `run --queue`, or raise the caps with `scrapline limits`."
                )
            claim = scrap, transitions.claimed(scrap, lease, now, by_hand=True)
            if leases.claim(self.db, [claim]) and (
                run := self.run_claim(scrap.id, lease.run_id, ends - time.monotonic())
            ):
                return run
        raise BusyError(f"Ticks kept {name!r} or its slots busy. Use `run --queue`.")

    def _start(self, scrap_id: str, run_id: str, ends: float) -> tuple[Scrap | None, float]:
        """Also gives a time before the start, so that a deadline is never late for the lease."""
        owner, began = new_id(), time.monotonic()
        try:
            return leases.start(self.db, scrap_id, run_id, owner, ends - began), began
        except NoAnswerError:
            # The connection was dropped while this process was frozen, or the reply was lost.
            self.db.reconnect()
        again = time.monotonic()
        if scrap := leases.start(self.db, scrap_id, run_id, owner, ends - again):
            return scrap, again
        return leases.owned(self.db, scrap_id, owner), began

    def _read(
        self, scrap: Scrap, past: Past, deadline: Deadline, lapsed: int | None = None
    ) -> Scraped:
        seen = self._attempt(scrap, past, deadline, lapsed)
        if seen.crawl_delay:
            # Before the slot is freed, or a tick could claim the host's next scrap at once.
            with suppress(UnavailableError):
                meta.rest(self.db, scrap.spec.host, timedelta(seconds=seen.crawl_delay))
        if deadline.seconds < (timeout := scrap.spec.timeout.total_seconds()):
            return seen.warned(
                f"`timeout` is {timeout:g} s, but the function allowed only "
                f"{deadline.seconds:.0f} s. Raise the stack's ScrapeTimeout, or lower `timeout`."
            )
        return seen

    def _attempt(self, scrap: Scrap, past: Past, deadline: Deadline, lapsed: int | None) -> Scraped:
        assert scrap.fire and scrap.lease and scrap.lease.started_at
        fire, quota, started_at = scrap.fire, scrap.lease.quota, scrap.lease.started_at
        try:
            if quota and not charges.charge(self.db, quota, fire.id, started_at):
                raise ScrapeError(
                    ErrorCode.DENIED,
                    f"The account {quota.account!r} has used its quota of {quota.limit} a "
                    f"{quota.per}. Wait for the next {quota.per}, or "
                    "raise it with `scrapline quota`.",
                )
            known = scrap.baseline
            lacks_pages = scrap.spec.keep.good_pages and not (known and known.has_snapshots)
            must_read = lacks_pages or is_a_new_day(scrap)
            job = Job(
                spec=scrap.spec,
                secrets=self.secrets,
                fire_at=fire.at,
                deadline=deadline,
                site=known.site if known else {},
                is_as_before=known is not None and known.shape == scrap.spec.shape,
                may_skip=bool(known and known.digest and not (known.has_doubts or must_read)),
                look_at=known.look_at if known else None,
                is_light=scrap.fits_light and fire.attempt <= 1,
                last_attempt=fire.attempt >= scrap.spec.retry.attempts,
                accept=scrap.accept,
                remembered=past.to_follow(scrap.spec),
                logins=SavedLogins(self.db, self.secrets),
                lapsed_session=lapsed,
                is_redesigned=partial(is_redesigned, scrap, past, deadline),
            )
            return self.scrape(job)
        except ScrapeError as error:
            return Scraped(error=error)
        except UnavailableError as error:
            return Scraped(error=ScrapeError(ErrorCode.UNAVAILABLE, str(error)))

    def _finish(self, scrap: Scrap, record: Record) -> Run:
        # An election takes seconds; a good result is worth waiting for while the lease lasts.
        for _ in range(_FINISH_TRIES - 1):
            try:
                return finish(self.db, scrap, record)
            except UnavailableError as error:
                _log.warning("%s", error, extra={"event": "run.unrecorded", "run": record.run.id})
        return finish(self.db, scrap, record)
