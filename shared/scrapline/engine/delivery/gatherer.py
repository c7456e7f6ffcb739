"""Turning a channel's waiting parts into bundles, once their time has come."""

import json
from collections.abc import Iterable
from datetime import datetime

from scrapline.domain import limits
from scrapline.domain.alerts.bundles import LONGEST_SETTLING, REMEMBERED, Gathering, outage_due_at
from scrapline.domain.alerts.deliveries import Part
from scrapline.domain.alerts.digests import Body, alerts_by_scrap, gathered
from scrapline.domain.spec.channels import apprise_url
from scrapline.engine.delivery.survey import survey
from scrapline.store import bundles, leases, reminders
from scrapline.store.bundles import Waiting
from scrapline.store.connection import Database

_READ_BYTES = 32 * limits.MB  # of one bundle's parts, where only a summary of them is sent


def gather(db: Database, channel_id: str, how: Gathering, now: datetime) -> None:
    make_one = _make_digest if how == "digest" else _make_notice
    while make_one(db, channel_id, bundles.next_number(db, channel_id), now):
        pass


def _make_notice(db: Database, channel_id: str, number: int, now: datetime) -> bool:
    waiting = _fitting(bundles.waiting(db, channel_id, "outage", None))
    parts = [one.part for one in waiting]
    if not (parts and _may_tell(db, channel_id, parts, now)):
        return False
    channel = waiting[0].channel
    content = gathered("outage", json.loads(channel), _bodies(waiting), now)
    return bundles.add(db, channel_id, number, "outage", channel, parts, content, now)


def _make_digest(db: Database, channel_id: str, number: int, now: datetime) -> bool:
    """One that was missed goes as one, since every part that is due is taken."""
    due = reminders.due(db, channel_id, now)
    waiting = _fitting(bundles.waiting(db, channel_id, "digest", now))
    if not (waiting or due):
        return False
    channel = waiting[0].channel if waiting else due[0].channel
    keys, bodies, parts = json.loads(channel), _bodies(waiting), [one.part for one in waiting]
    seen = survey(db, channel, alerts_by_scrap(bodies), now)
    if waiting or seen.found.has_moved:
        content = gathered("digest", keys, bodies, now, seen.found)
        if (
            waiting
            and not apprise_url(keys)
            and len((content or "").encode()) > limits.WEBHOOK_BYTES
        ):
            # How things stand then follows in a body of its own.
            content = gathered("digest", keys, bodies, now)
            return bundles.add(db, channel_id, number, "digest", channel, parts, content, now)
        # With a part for each scrap that moved, it follows an edit of their channel too.
        parts += (
            Part(id=f"standing_{its_id}", type="scrap.digest", scrap_id=its_id, run_id="", at=now)
            for its_id in (one["scrap_id"] for one in seen.told[: bundles.MOST_PARTS])
        )
        if not bundles.add(
            db, channel_id, number, "digest", channel, parts, content, now, seen.told
        ):
            return False
    # Before any is cleared, so that a kill cannot leave what is held back without a reminder.
    reminders.add(db, seen.reminders)
    # A sender that stalled may just have told what another has already seen to be out of date.
    if not reminders.clear(db, due) and seen.told:
        reminders.add(db, [(channel, now)])
    return True


def _bodies(waiting: list[Waiting]) -> list[Body]:
    return [one.body for one in sorted(waiting, key=lambda one: one.part.at)]


def _fitting(waiting: Iterable[Waiting]) -> list[Waiting]:
    """As many as one message can stand for. The rest make another."""
    parts: list[Waiting] = []
    size = 0
    for one in waiting:
        size += one.size + 1
        most = _READ_BYTES if apprise_url(json.loads(one.channel)) else limits.WEBHOOK_BYTES - 200
        if parts and size > most:
            break
        parts.append(one)
    return parts


def _may_tell(db: Database, channel_id: str, parts: list[Part], now: datetime) -> bool:
    if (due_at := outage_due_at(parts, bundles.told(db, channel_id, now - REMEMBERED), now)) > now:
        bundles.postpone(db, channel_id, "outage", due_at)
        return False
    # While other scraps are still running or retrying, the outage may not be all in yet.
    has_waited = now - min(part.at for part in parts) >= LONGEST_SETTLING
    return has_waited or not leases.is_any_unsettled(db, now, now + LONGEST_SETTLING)
