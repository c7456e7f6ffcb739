"""Turning a channel's waiting parts into bundles, once their time has come."""

import json
from collections.abc import Iterable
from datetime import datetime

from scrapline.domain import limits
from scrapline.domain.alerts.bundles import LONGEST_SETTLING, REMEMBERED, Gathering, outage_due_at
from scrapline.domain.alerts.deliveries import Part
from scrapline.domain.alerts.digests import gathered
from scrapline.domain.spec.channels import apprise_url
from scrapline.store import bundles, leases
from scrapline.store.bundles import Waiting
from scrapline.store.connection import Database

_READ_BYTES = 32 * limits.MB  # of one bundle's parts, where only a summary of them is sent


def gather(db: Database, channel_id: str, how: Gathering, now: datetime) -> None:
    """A digest that was missed goes as one, since every part that is due is taken."""
    while True:
        number = bundles.next_number(db, channel_id)
        parts = _fitting(bundles.waiting(db, channel_id, how, now if how == "digest" else None))
        if not parts:
            return
        if how == "outage" and not _may_tell(db, channel_id, [one.part for one in parts], now):
            return
        bodies = [one.body for one in sorted(parts, key=lambda one: one.part.at)]
        content = gathered(how, json.loads(parts[0].channel), bodies, now)
        if not bundles.add(db, channel_id, number, how, parts, content, now):
            return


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
