"""Sending the deliveries that are due: at least once, and in order for a scrap and channel."""

import json
import logging
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from typing import Literal

from scrapline.domain.errors import ScraplineError
from scrapline.domain.messages import Message
from scrapline.domain.ports import Secrets
from scrapline.domain.run import Delivery, Run
from scrapline.net.channels import SEND_SECONDS, send
from scrapline.store import deliveries, meta
from scrapline.store.connection import Database

GIVE_UP_AFTER = timedelta(hours=24)
_LEASE = timedelta(seconds=6 * SEND_SECONDS)
_FIRST_WAIT, _LONGEST_WAIT = timedelta(seconds=5), timedelta(hours=1)
_MOST_CHANNELS_AT_ONCE = 64
_MOST_TRIES = 100  # a day of retries takes about 30, so more means that tries are not ending

_log = logging.getLogger(__name__)

Fate = Literal["sent", "retrying", "failed"]


def notify(db: Database, secrets: Secrets, time_left: float) -> dict[Fate, int]:
    """What is left when the time runs out is still due at the next tick."""
    notifier = _Notifier(db, secrets, time_left)
    by_channel = defaultdict(list)
    for lane in deliveries.due_lanes(db, notifier.now()):
        by_channel[lane.rpartition(":")[2]].append(lane)
    # A thread for each channel, so that a dead one delays no other and a live one is not flooded.
    with ThreadPoolExecutor(_MOST_CHANNELS_AT_ONCE) as threads:
        fates = Counter(
            f for fates in threads.map(notifier.drain, by_channel.values()) for f in fates
        )
    return {"sent": fates["sent"], "retrying": fates["retrying"], "failed": fates["failed"]}


class _Notifier:
    def __init__(self, db: Database, secrets: Secrets, time_left: float) -> None:
        self._db, self._secrets = db, secrets
        self._began_at, self._began = meta.read(db).now, time.monotonic()
        self._last_send = self._began + time_left - 2 * SEND_SECONDS

    def now(self) -> datetime:
        return self._began_at + timedelta(seconds=time.monotonic() - self._began)

    def drain(self, lanes: list[str]) -> list[Fate]:
        fates: list[Fate] = []
        for lane in lanes:
            while time.monotonic() < self._last_send and (head := deliveries.head(self._db, lane)):
                run, delivery = head
                # An untried head goes at once: its due time only said "not before the last head".
                if delivery.tries and delivery.due_at and delivery.due_at > self.now():
                    deliveries.hold_back(self._db, lane, delivery.due_at)
                    break
                if not deliveries.take(self._db, run, delivery, self.now() + _LEASE):
                    break
                fates.append(self._send(run, delivery))
        return fates

    def _send(self, run: Run, delivery: Delivery) -> Fate:
        doomed = delivery.tries >= _MOST_TRIES
        error = "Sending it keeps killing the notifier." if doomed else self._try(run, delivery)
        too_late = doomed or self.now() - run.started_at >= GIVE_UP_AFTER
        fate: Fate = "sent" if error is None else "failed" if too_late else "retrying"
        if error and fate == "retrying":
            wait = min(_FIRST_WAIT * 3 ** min(delivery.tries, 10), _LONGEST_WAIT)
            deliveries.retry(self._db, run, delivery, error, self.now() + wait)
        else:
            deliveries.finish(self._db, run, delivery, error)
        facts = {
            "event": f"delivery.{fate}",
            "scrap": run.scrap,
            "fire": run.fire.id,
            "run": run.id,
        }
        level = logging.WARNING if error else logging.INFO
        _log.log(level, "%s: %s %s. %s", run.scrap, delivery.type, fate, error or "", extra=facts)
        return fate

    def _try(self, run: Run, delivery: Delivery) -> str | None:
        """Returns what went wrong."""
        try:
            send(json.loads(delivery.channel), Message.of(run, delivery), self._secrets, self.now())
        except ScraplineError as failure:
            return str(failure)[:500]
        except Exception as failure:  # only its type: its text may quote a secret
            return f"Sending failed with {type(failure).__name__}. Check the channel's URL."
        return None
