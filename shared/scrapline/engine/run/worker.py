"""One run: start, charge, scrape, review, and finish."""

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
from scrapline.engine.run.logins import SavedLogins
from scrapline.engine.run.recall import recall
from scrapline.engine.run.repair import Mender
from scrapline.engine.run.review import Reviewer
from scrapline.engine.run.watchdog import watchdog
from scrapline.extract.job import Job
from scrapline.extract.scrape import scrape
from scrapline.store import charges, leases, meta, scraps
from scrapline.store.connection import Database
from scrapline.store.failures import NoAnswerError

_FINISH_TRIES = 3
_CLAIM_TRIES = 5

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

        def now() -> datetime:
            return started_at + timedelta(seconds=time.monotonic() - began)

        timeout = scrap.spec.timeout.total_seconds()
        deadline = Deadline(min(timeout, ends - began - FINISH_SECONDS), since=began)
        with watchdog(deadline):
            try:
                result = self._attempt(scrap, deadline, started_at)
            except KeyboardInterrupt:
                stopped = ScrapeError(ErrorCode.INTERRUPTED, "The run was interrupted by hand.")
                finish(self.db, scrap, conclude(scrap, Scraped(error=stopped), now()))
                raise
            if result.crawl_delay:
                # Before the slot is freed, or a tick could claim the host's next scrap at once.
                with suppress(UnavailableError):
                    meta.rest(self.db, scrap.spec.host, timedelta(seconds=result.crawl_delay))
            if deadline.seconds < timeout:
                cut = (
                    f"`timeout` is {timeout:g} s, but the function allowed only "
                    f"{deadline.seconds:.0f} s. "
                    "Raise the stack's ScrapeTimeout, or lower `timeout`."
                )
                result = result.warned(cut)
            archive = Archive(self.db, self.artifacts)
            reviewer = Reviewer(archive, scrap, deadline)
            try:
                record = reviewer.record(result, now())
                if record.run.error:
                    again = partial(self._attempt, deadline=deadline, started_at=started_at)
                    mender = Mender(
                        archive=archive, scrap=scrap, deadline=deadline, now=now, scrape=again
                    )
                    scrap, record = mender.mended(result, record)
                return self._finish(scrap, record)
            except ScrapeError as error:  # too large to store, or a rule's regex was too slow
                return self._finish(scrap, reviewer.record(replace(result, error=error), now()))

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

    def _attempt(self, scrap: Scrap, deadline: Deadline, started_at: datetime) -> Scraped:
        assert scrap.fire and scrap.lease
        fire, quota = scrap.fire, scrap.lease.quota
        try:
            if quota and not charges.charge(self.db, quota, fire.id, started_at):
                raise ScrapeError(
                    ErrorCode.DENIED,
                    f"The account {quota.account!r} has used its quota of {quota.limit} a "
                    f"{quota.per}. Wait for the next {quota.per}, or "
                    "raise it with `scrapline quota`.",
                )
            known = scrap.baseline
            job = Job(
                spec=scrap.spec,
                secrets=self.secrets,
                fire_at=fire.at,
                deadline=deadline,
                baseline=known if known and known.shape == scrap.spec.shape else None,
                last_attempt=fire.attempt >= scrap.spec.retry.attempts,
                accept=scrap.accept,
                variant=known.variant if known and not scrap.accept else None,
                known=recall(self.db, scrap),
                logins=SavedLogins(self.db, self.secrets),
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
