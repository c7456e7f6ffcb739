"""Sending the deliveries that are due: at least once, and in order for a scrap and channel."""

import json
import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor, wait
from datetime import datetime, timedelta

from scrapline.domain.limits import SEND_SECONDS
from scrapline.domain.ports import Secrets
from scrapline.domain.spec.channels import apprise_url
from scrapline.engine.delivery.sender import Clock, Fate, Sender
from scrapline.store import meta, outbox
from scrapline.store.connection import Database, first_contact

# Each takes two threads and a socket, and Lambda allows 1,024 of each.
_MOST_CHANNELS_AT_ONCE = 400
_LOOK_AGAIN_SECONDS = 0.5
_BURST, _MOST_IN_A_BURST = timedelta(minutes=1), 3
_MARGIN_SECONDS = 5


def notify(
    db: Database,
    secrets: Secrets,
    time_left: float,
    dashboard: str | None = None,  # the address that messages link to
    *,
    spares_people: bool = False,  # whose burst then waits for a tick, and goes as one message
) -> dict[Fate, int]:
    """What is left when the time runs out is still due at the next tick."""
    last_send = time.monotonic() + time_left - SEND_SECONDS - _MARGIN_SECONDS
    clock = Clock(first_contact(db, lambda: meta.read(db)).now, last_send)
    fates: Counter[Fate] = Counter()
    senders: dict[str, Future[Counter[Fate]]] = {}
    fruitless: set[str] = set()  # the channels whose last sender found nothing to do

    def due() -> list[str]:
        found = outbox.due_channels(db, clock.now()) if clock.has_time() else []
        waiting = [channel for channel in found if channel not in senders]
        return [c for c in waiting if not (spares_people and _is_in_a_burst(db, c, clock.now()))]

    # A thread for each channel, so that a dead one delays no other and a live one is not flooded.
    with ThreadPoolExecutor(_MOST_CHANNELS_AT_ONCE) as threads:
        # A sender may reroute deliveries, and more may come while it holds its channel.
        while not fruitless.issuperset(channels := due()) or senders:
            for channel in channels:
                sender = Sender(db, secrets, clock, channel, dashboard)
                senders[channel] = threads.submit(sender.drain)
            wait(senders.values(), _LOOK_AGAIN_SECONDS)
            for channel in [channel for channel, sending in senders.items() if sending.done()]:
                fates += (own := senders.pop(channel).result())
                fruitless = fruitless - {channel} if own else fruitless | {channel}
    return {"sent": fates["sent"], "retrying": fates["retrying"], "failed": fates["failed"]}


def _is_in_a_burst(db: Database, channel_id: str, now: datetime) -> bool:
    lately = outbox.finished_since(db, channel_id, now - _BURST, _MOST_IN_A_BURST)
    return len(lately) == _MOST_IN_A_BURST and bool(apprise_url(json.loads(lately[0])))
