"""Sending the deliveries that are due: at least once, and in order for a scrap and channel."""

import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor, wait

from scrapline.domain.limits import SEND_SECONDS
from scrapline.domain.ports import Secrets
from scrapline.engine.delivery.sender import Clock, Fate, Sender
from scrapline.store import meta, outbox
from scrapline.store.connection import Database, first_contact

# Each takes two threads and a socket, and Lambda allows 1,024 of each.
_MOST_CHANNELS_AT_ONCE = 400
_LOOK_AGAIN_SECONDS = 1
_MARGIN_SECONDS = 5


def notify(
    db: Database, secrets: Secrets, time_left: float, dashboard: str | None = None
) -> dict[Fate, int]:
    """What is left when the time runs out is still due at the next tick.

    Messages link to `dashboard`, if it is given.
    """
    last_send = time.monotonic() + time_left - SEND_SECONDS - _MARGIN_SECONDS
    clock = Clock(first_contact(db, lambda: meta.read(db)).now, last_send)
    fates: Counter[Fate] = Counter()
    senders: dict[str, Future[Counter[Fate]]] = {}
    served: set[str] = set()
    # A thread for each channel, so that a dead one delays no other and a live one is not flooded.
    with ThreadPoolExecutor(_MOST_CHANNELS_AT_ONCE) as threads:
        while True:
            for channel in outbox.due_channels(db, clock.now()) if clock.has_time() else ():
                if channel not in senders:
                    served.add(channel)
                    senders[channel] = threads.submit(
                        Sender(db, secrets, clock, channel, dashboard).drain
                    )
            wait(senders.values(), _LOOK_AGAIN_SECONDS)
            for channel in [channel for channel, sending in senders.items() if sending.done()]:
                fates += senders.pop(channel).result()
            # A sender may have rerouted deliveries to a channel that has had no sender yet.
            if not senders and (
                not clock.has_time() or served.issuperset(outbox.due_channels(db, clock.now()))
            ):
                break
    return {"sent": fates["sent"], "retrying": fates["retrying"], "failed": fates["failed"]}
