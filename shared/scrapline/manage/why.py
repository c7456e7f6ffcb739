"""Why a scrap is or is not running, and what became of its last fire, in plain words."""

import json
import shlex
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from scrapline.domain.alerts.sentences import about_repair
from scrapline.domain.durations import relative, roughly
from scrapline.domain.scheduling.admission import Room
from scrapline.domain.scheduling.run import Run
from scrapline.domain.scheduling.scrap import Damaged, Scrap
from scrapline.engine import absences
from scrapline.manage.lookup import find_stored
from scrapline.manage.status import FAILURES_SHOWN_FOR, ticks_stopped
from scrapline.store import charges, leases, outbox, places, runs
from scrapline.store.connection import Database


def why(db: Database, name: str, *, with_repairs: bool = True) -> list[str]:
    scrap = find_stored(db, name)
    if isinstance(scrap, Damaged):
        return [scrap.message]
    survey = leases.survey(db)
    now = survey.meta.now
    lines = [_standing(scrap, survey, absence_of(db, scrap, now))]
    if (scrap.due_at or scrap.lease) and ticks_stopped(survey.meta):
        last = survey.meta.last_tick_at
        seen = f"The last tick was {relative(last - now)}" if last else "No tick has ever run"
        lines.append(
            f"{seen}, and nothing runs without one. Start `scrapline up`, or check the stack."
        )
    quota = survey.meta.limits.quotas.get(scrap.spec.account)
    if quota and charges.used(db, quota, now) >= quota.limit:
        lines.append(
            f"The account {quota.account!r} has used its quota of {quota.limit} a {quota.per}, "
            f"so new fires are denied until the next {quota.per} (UTC)."
        )
    if scrap.accept:
        lines.append(
            "Its next good result will be accepted as the baseline, even if it has shrunk."
        )
    if scrap.repairs.written and with_repairs:
        command = f"scrapline repair {shlex.quote(scrap.name)}"
        lines.append(f"Its selectors have been repaired. `{command}` shows how.")
    last_run = runs.by_id(db, scrap.last.run_id) if scrap.last else None
    if last_run:
        lines += _last_fire(
            scrap, last_run if with_repairs else replace(last_run, repair=None), now
        )
    elif not scrap.lease:
        lines.append("Its runs have all expired." if scrap.last else "It has never run.")
    unfinished = scrap.baseline and scrap.baseline.coverage.why_unfinished
    if unfinished and unfinished not in lines:
        lines.append(unfinished)
    return [*lines, *_unsent(db, scrap, now)]


def absence_of(db: Database, scrap: Scrap, now: datetime) -> str | None:
    """What to say if it is due, and nothing serves its place."""
    if scrap.spec.place is None or scrap.due_at is None or scrap.due_at > now:
        return None
    place = places.read(db, scrap.spec.place)
    return absences.in_words(place, now) if absences.is_absent(place, now) else None


def _standing(scrap: Scrap, survey: leases.Survey, absence: str | None) -> str:
    now, lease, fire = survey.meta.now, scrap.lease, scrap.fire
    resume = f"`scrapline resume {shlex.quote(scrap.name)}`"
    attempts = scrap.spec.retry.attempts
    if lease and lease.expires_at <= now:
        return f"Its lease expired {relative(lease.expires_at - now)}. The next tick will reap it."
    if lease and lease.started_at and fire:
        since = relative(lease.started_at - now)
        return f"It is running: attempt {fire.attempt} of {attempts} started {since}."
    if lease:
        return "It is claimed, and waiting for a worker to start."
    if scrap.due_at is None:
        if scrap.mode == "paused":
            return f"It is paused. {resume} puts it back on its schedule."
        if scrap.mode == "suspended":
            return (
                f"It is suspended: {scrap.crashes} fires in a row died of crashes. "
                f"Mend it, then {resume}."
            )
        if scrap.spec.schedule.at:
            return "Its one fire is over, so it now runs only on request."
        return "It has no schedule, so it runs only on request."
    when = relative(scrap.due_at - now)
    if scrap.due_at > now:
        if fire:
            return (
                f"It is waiting to retry: attempt {fire.attempt + 1} of {attempts} is due {when}."
            )
        offset = scrap.spec.schedule.offset(scrap.name)
        jitter = f", which includes {roughly(offset)} of jitter" if offset else ""
        return f"It is waiting for its schedule. The next run is due {when}{jitter}."
    if absence:
        return f"It fell due {when}. {absence}"
    return f"It fell due {when}, {_outlook(scrap.spec.host, survey)}"


def _outlook(host: str, survey: leases.Survey) -> str:
    limits, rests = survey.meta.limits, survey.meta.rests
    room = Room(limits, survey.held, rests)
    if not room.free:
        return f"but all {limits.concurrency} slots are busy. See `scrapline limits`."
    if not room.is_full(host):
        return "and the next tick will claim it."
    if host in rests:
        return f"but {host} asks for a crawl delay, so its scraps take turns."
    return f"but {host} is at its cap of {limits.per_host} at a time."


def _last_fire(scrap: Scrap, run: Run, now: datetime) -> Iterator[str]:
    when = relative(run.started_at - now)
    if run.outcome == "ok":
        changes = len(run.changes)
        found = (
            "took a new baseline"
            if run.silent
            else f"found {changes or 'no'} change{'s' * (changes != 1)}"
        )
        yield f"Its last fire succeeded {when}, at attempt {run.fire.attempt}, and {found}."
    elif run.verdict == "dead":
        yield (
            f"Its last fire is dead: attempt {run.fire.attempt} ended "
            f"as {run.outcome} {when}. {run.error}"
        )
        yield f"`scrapline redrive {shlex.quote(scrap.name)}` tries that fire again."
    else:
        yield f"Its last run ended as {run.outcome} {when}. {run.error}"
    if run.repair and run.error:
        yield from about_repair(json.loads(run.repair), scrap.name)
    if run.fire.skipped:
        yield f"Missed fires skipped before that one: {run.fire.skipped:,}."
    yield from run.warnings


def _unsent(db: Database, scrap: Scrap, now: datetime) -> Iterator[str]:
    unsent = outbox.unsent(db, now - FAILURES_SHOWN_FOR, scrap.id)
    for state, phrase in (("pending", "pending"), ("failed", "failed for good this week")):
        if matching := [delivery for delivery in unsent if delivery.state == state]:
            error = next((f" {d.error}" for d in matching if d.error), "")
            yield f"Deliveries {phrase}: {len(matching)}.{error}"
