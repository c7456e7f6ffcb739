"""Each way that a scrap can change, as a function from one value to the next.

The store writes the result only if the scrap's `rev` has not moved since it was read, and
otherwise reads again. So every function here sees the current spec and mode.
"""

import json
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from scrapline.domain.alerts.deliveries import channel_id
from scrapline.domain.changes.held_back import HeldBack
from scrapline.domain.errors import OF_A_PAGE, BadInputError
from scrapline.domain.scheduling.run import Run
from scrapline.domain.scheduling.scrap import Fire, LastRun, Lease, Request, Scrap, iso
from scrapline.domain.spec.applied import AppliedFrom
from scrapline.domain.spec.recipe import Keep
from scrapline.domain.spec.repairs import MOST_REPAIRS, Repairs, after_edit, mark_of
from scrapline.domain.spec.revisions import Origin, Revision
from scrapline.domain.spec.spec import Spec

_TREND_LENGTH = 24


def created(scrap_id: str, name: str, spec: Spec, now: datetime, origin: Origin = "file") -> Scrap:
    first = _baseline_fire(f"{scrap_id}.0", spec, now)
    scrap = Scrap(scrap_id, name, spec, Revision(origin=origin, at=now))
    return _next(scrap, fire=first, next_fire_at=_first_fire(spec, now))


def edited(scrap: Scrap, spec: Spec, now: datetime, origin: Origin = "file") -> Scrap:
    if spec.json == scrap.written.json:
        return scrap
    spec, repairs = after_edit(scrap.spec, scrap.repairs, spec)
    changes: dict[str, Any] = {"spec": spec, "revision": _revised(scrap, spec, now, origin)}
    changes["former_keep"] = _former_keep(scrap, spec)
    if repairs != scrap.repairs:
        changes["repairs"] = repairs
    if spec.schedule.cadence != scrap.spec.schedule.cadence:
        changes["next_fire_at"] = _first_fire(spec, now)
    # An unstarted lease holds the old host's slot and the old account's quota, for the old place.
    claimed_for = scrap.spec.host, scrap.spec.account, scrap.spec.place
    if _unstarted(scrap) and (spec.host, spec.account, spec.place) != claimed_for:
        changes["lease"] = None
    return _next(scrap, **changes)


def applied_from(scrap: Scrap, applied: AppliedFrom) -> Scrap:
    return scrap if scrap.applied == applied else _next(scrap, applied=applied)


def keep_applied(scrap: Scrap, keep: Keep) -> Scrap:
    """What is stored now expires by `keep`. A live run may yet store more by the old one."""
    is_done = scrap.former_keep and scrap.spec.keep == keep and not scrap.lease
    return _next(scrap, former_keep=None) if is_done else scrap


def repaired(scrap: Scrap, spec: Spec, now: datetime, *, by_itself: bool = False) -> Scrap:
    before, known = scrap.repairs, scrap.baseline
    carries_on = known and known.shape in (scrap.spec.shape, before.mends)
    repairs = Repairs(
        written=scrap.written.json if spec.json != scrap.written.json else None,
        mends=known.shape if known and carries_on else None,
        untold=(before.untold or scrap.spec.json) if by_itself else None,
        times=(*before.times, now)[-MOST_REPAIRS:] if by_itself else (),
    )
    return _next(scrap, spec=spec, revision=_revised(scrap, spec, now, "repair"), repairs=repairs)


def repair_undone(scrap: Scrap, now: datetime, origin: Origin) -> Scrap:
    """`origin` is that of the spec as it was written."""
    spec = scrap.written
    revision = _revised(scrap, spec, now, origin)
    repairs = Repairs(undone=True, refused=mark_of(scrap.spec))
    return _next(scrap, spec=spec, revision=revision, repairs=repairs)


def paused(scrap: Scrap) -> Scrap:
    if scrap.mode == "paused":
        return scrap
    fire = scrap.fire
    if fire and fire.attempt and _by_hand(fire):
        fire = replace(fire, asked=False, was_paused=True)
    # Taking back an unstarted lease is what stops a scheduled run from starting after a pause.
    take_back = _unstarted(scrap) and not _by_hand(fire)
    return _next(scrap, mode="paused", fire=fire, lease=None if take_back else scrap.lease)


def resumed(scrap: Scrap) -> Scrap:
    return scrap if scrap.mode == "active" else _next(scrap, mode="active", crashes=0)


def deleted(scrap: Scrap, now: datetime) -> Scrap:
    retention = max(scrap.spec.keep.changes, scrap.spec.keep.runs)
    lease = None if _unstarted(scrap) else scrap.lease
    was_paused = scrap.mode == "paused"
    return _next(
        scrap, mode="deleted", lease=lease, purge_at=now + retention, was_paused=was_paused
    )


def purged(scrap: Scrap, now: datetime) -> Scrap:
    return replace(deleted(scrap, now), purge_at=now)


def restored(removed: Scrap, spec: Spec, now: datetime, origin: Origin = "file") -> Scrap:
    """Scheduled as a new scrap is, but with its memory. A run that is still live goes on."""
    spec, repairs = after_edit(removed.spec, removed.repairs, spec)
    fire = (
        removed.fire if removed.lease else _baseline_fire(f"{removed.id}.r{removed.rev}", spec, now)
    )
    return _next(
        removed,
        spec=spec,
        revision=_revised(removed, spec, now, origin),
        repairs=repairs,
        former_keep=_former_keep(removed, spec),
        mode="active",
        purge_at=None,
        fire=fire,
        next_fire_at=_first_fire(spec, now),
        request=None,
        accept=False,
        crashes=0,
    )


def moved(scrap: Scrap, fence: int, rev: int) -> Scrap:
    """Into another database, where no worker holds it."""
    # Its memory may be a run newer than this summary of it, so the next run has to read that.
    baseline = scrap.baseline and replace(scrap.baseline, digest="")
    return _next(replace(scrap, rev=rev), lease=None, fence=fence, baseline=baseline)


def requested(scrap: Scrap, now: datetime) -> Scrap:
    return scrap if scrap.request else _next(scrap, request=Request("manual", now, now))


def accepted(scrap: Scrap, now: datetime, reviewed: HeldBack | None = None) -> Scrap:
    request = scrap.request or Request("manual", now, now)
    size, mark = (reviewed.size, reviewed.mark) if reviewed else (0, "")
    return _next(scrap, accept=True, accepted_size=size, accepted_mark=mark, request=request)


def redriven(scrap: Scrap, now: datetime) -> Scrap:
    if scrap.dead_fire_at is None:
        raise BadInputError(
            f"{scrap.name!r} has no dead fire to redrive. To run it now, use `scrapline run`."
        )
    return _next(scrap, request=Request("redrive", scrap.dead_fire_at, now))


def notice_given_up(scrap: Scrap, channel: str) -> Scrap:
    """That channel never heard that it is failing, so the next dead fire tells it again."""
    if not scrap.failing or channel in scrap.untold:
        return scrap
    return _next(scrap, untold=(*scrap.untold, channel))


def claimed(scrap: Scrap, lease: Lease, now: datetime, *, by_hand: bool = False) -> Scrap:
    fire, request, next_fire_at = scrap.fire, scrap.request, scrap.next_fire_at
    fence = scrap.fence + 1
    schedule = scrap.spec.schedule
    manual = request is not None and request.trigger == "manual"
    if fire and (by_hand or manual):
        fire, request = replace(fire, asked=True, retry_at=None), None if manual else request
    elif fire and request:
        # A redrive is for another nominal time, so it waits for the open fire to end.
        fire = replace(fire, asked=scrap.mode != "active" or fire.asked)
    elif request:
        fire, request = Fire(f"{scrap.id}.{fence}", request.at, request.trigger), None
    elif by_hand:
        fire = Fire(f"{scrap.id}.{fence}", now, "manual")
    elif next_fire_at and (fire is None or _overtaken(scrap, fire, now)):
        at, skipped = schedule.overdue(next_fire_at, now - schedule.offset(scrap.name))
        skipped += fire.skipped + 1 if fire else 0
        fire = Fire(f"{scrap.id}.{fence}", at, "schedule", 0, skipped)
        next_fire_at = None if schedule.at else schedule.after(at)
    if fire is None:
        raise ValueError("it is marked as due but has no fire")
    return replace(
        scrap,
        rev=scrap.rev + 1,
        fence=fence,
        lease=lease,
        fire=fire,
        request=request,
        next_fire_at=next_fire_at,
        due_at=None,
    )


def released(scrap: Scrap, not_before: datetime | None) -> Scrap:
    """The claim never started: its fire stays open, and no attempt is used."""
    scrap = _next(scrap, lease=None)
    if scrap.due_at and not_before:
        return replace(scrap, due_at=max(scrap.due_at, not_before))
    return scrap


def settled(scrap: Scrap, run: Run) -> Scrap:
    ended_at = run.started_at + timedelta(milliseconds=run.duration_ms)
    changes: dict[str, Any] = {
        "lease": None,
        "last": LastRun(
            run.id,
            run.outcome,
            run.verdict,
            ended_at,
            run.error,
            run.error_code,
            _undecided(scrap, run),
        ),
    }
    if run.verdict == "retry":
        was_paused = bool(scrap.fire and scrap.fire.was_paused)
        fire = replace(run.fire, retry_at=run.retry_at, asked=False, was_paused=was_paused)
        return _next(scrap, fire=fire, **changes)
    # Left set after a dead fire, `accept` would let some later broken page through.
    used_accept = run.accepted and run.outcome != "denied"
    changes |= {"fire": None, "accept": scrap.accept and not used_accept}
    if run.baseline:
        changes |= {"baseline": run.baseline, "trend": _trend(scrap, run)}
    if run.changed:
        changes["last_changed_at"] = run.started_at
    if run.outcome == "ok":
        changes |= {"last_ok_at": ended_at, "failing": False, "untold": (), "crashes": 0}
        if scrap.spec.depends_on_time and not scrap.is_overtaken(run.fire):
            changes["baseline_fire_at"] = run.fire.at
        if run.repair and scrap.repairs.untold:
            changes["repairs"] = replace(scrap.repairs, untold=None)
        if any(delivery.type == "scrap.unfinished" for delivery in run.deliveries):
            changes["told_of_window"] = True
        if run.fire.at == scrap.dead_fire_at:
            changes["dead_fire_at"] = None
    elif run.outcome == "denied":
        changes["denied_period"] = run.period
    else:
        told = {channel_id(d.channel) for d in run.deliveries if d.type == "scrap.failing"}
        changes["untold"] = tuple(channel for channel in scrap.untold if channel not in told)
        changes |= {"failing": True, "dead_fire_at": run.fire.at}
        changes["crashes"] = scrap.crashes + 1 if run.outcome == "crashed" else 0
        if run.suspends and scrap.mode == "active":
            changes["mode"] = "suspended"
    return _next(scrap, **changes)


def _undecided(scrap: Scrap, run: Run) -> str | None:
    """A 503 says nothing about a repair that was proposed, or a result that was held back."""
    if run.outcome == "ok":
        return None
    if run.repair or run.held_back:
        return run.id
    return scrap.last.undecided if scrap.last and run.error_code not in OF_A_PAGE else None


def _next(scrap: Scrap, **changes: Any) -> Scrap:
    scrap = replace(scrap, rev=scrap.rev + 1, **changes)
    return replace(scrap, due_at=_due_at(scrap))


def _due_at(scrap: Scrap) -> datetime | None:
    if scrap.lease or scrap.mode == "deleted":
        return None
    if scrap.request:
        backoff = scrap.fire.retry_at if scrap.fire and scrap.request.trigger == "redrive" else None
        return backoff or scrap.request.made_at
    if scrap.mode != "active" and not _by_hand(scrap.fire):
        return None
    if scrap.fire:
        return scrap.fire.retry_at or scrap.fire.at
    if scrap.next_fire_at:
        return scrap.next_fire_at + scrap.spec.schedule.offset(scrap.name)
    return None


def _revised(scrap: Scrap, spec: Spec, now: datetime, origin: Origin) -> Revision:
    if spec.json == scrap.spec.json:
        return scrap.revision
    is_a_fix = bool(scrap.last and scrap.last.error)
    return Revision(number=scrap.revision.number + 1, origin=origin, at=now, is_a_fix=is_a_fix)


def _former_keep(scrap: Scrap, spec: Spec) -> str | None:
    is_edited = spec.keys.get("keep") != scrap.spec.keys.get("keep")
    return scrap.former_keep or (json.dumps(scrap.spec.keys.get("keep", {})) if is_edited else None)


def _baseline_fire(fire_id: str, spec: Spec, now: datetime) -> Fire | None:
    return Fire(fire_id, now, "schedule") if spec.schedule.runs_at_once else None


def _first_fire(spec: Spec, now: datetime) -> datetime | None:
    if spec.schedule.at and spec.schedule.at <= now:
        raise BadInputError(
            f"`at` is {iso(spec.schedule.at)}, which is in the past. "
            "Give a later time, or drop `at` and use `scrapline run`."
        )
    if spec.schedule.at and spec.schedule.at.year > now.year + 100:
        raise BadInputError("`at` is over the limit of 100 years ahead. Give an earlier time.")
    return spec.schedule.after(now)


def _overtaken(scrap: Scrap, fire: Fire, now: datetime) -> bool:
    """Under `skip`, a fire that never started gives way to a newer one that is due."""
    schedule = scrap.spec.schedule
    return (
        fire.attempt == 0
        and not _by_hand(fire)
        and not schedule.catch_up
        and scrap.next_fire_at is not None
        and scrap.next_fire_at + schedule.offset(scrap.name) <= now
    )


def _unstarted(scrap: Scrap) -> bool:
    return scrap.lease is not None and scrap.lease.owner is None


def _by_hand(fire: Fire | None) -> bool:
    return fire is not None and (fire.asked or (fire.trigger != "schedule" and not fire.was_paused))


def _trend(scrap: Scrap, run: Run) -> tuple[float, ...]:
    currencies = {one.currency for one in (scrap.baseline, run.baseline) if one} - {None}
    trend = () if run.silent or len(currencies) > 1 else scrap.trend
    figure = run.baseline.figure if run.baseline else None
    if figure is None or trend[-1:] == (figure,):
        return trend
    return (*trend, figure)[-_TREND_LENGTH:]
