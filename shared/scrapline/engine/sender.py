"""One channel's sender. A channel has one at a time, however many notifiers are running."""

import json
import logging
import time
from collections import Counter
from datetime import datetime, timedelta
from http import HTTPStatus
from typing import Literal

from scrapline.domain.alerts.messages import Message
from scrapline.domain.errors import ErrorCode, ScrapeError, ScraplineError
from scrapline.domain.hashing import new_id
from scrapline.domain.limits import SEND_SECONDS
from scrapline.domain.ports import Secrets
from scrapline.domain.scheduling.run import Delivery, Run
from scrapline.net.channels import address_mark, label, send
from scrapline.store import channels, deliveries
from scrapline.store.connection import Database

GIVE_UP_AFTER = timedelta(hours=24)
_LEASE = timedelta(seconds=2 * SEND_SECONDS)
_ONE_SEND = timedelta(seconds=SEND_SECONDS + 10)
_FIRST_WAIT, _LONGEST_WAIT = timedelta(seconds=5), timedelta(hours=1)
_MOST_TRIES = 100  # a day of retries takes about 30, so more means that tries are not ending
_OVERLOADED = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.BAD_GATEWAY, HTTPStatus.GATEWAY_TIMEOUT)
_GONE = (
    "The receiver answered 410 Gone, so it is sent nothing more. "
    "If it is back, `scrapline notify test NAME` enables it again."
)

_log = logging.getLogger(__name__)

Fate = Literal["sent", "retrying", "failed"]


class Clock:
    """The database's time, carried on by this machine's, and the time that is left to send in."""

    def __init__(self, now: datetime, last_send: float) -> None:
        self._began_at, self._began, self._last_send = now, time.monotonic(), last_send

    def now(self) -> datetime:
        return self._began_at + timedelta(seconds=time.monotonic() - self._began)

    def has_time(self) -> bool:
        return time.monotonic() < self._last_send


class Sender:
    def __init__(self, db: Database, secrets: Secrets, clock: Clock, channel_id: str) -> None:
        self._db, self._secrets, self._clock = db, secrets, clock
        self._channel_id, self._name = channel_id, new_id()
        self._held_until: datetime | None = None
        self._rest_until: datetime | None = None
        self._gone: int | None = None

    def drain(self, lanes: list[str]) -> Counter[Fate]:
        fates: Counter[Fate] = Counter()
        for lane in lanes:
            while self._may_send() and (head := deliveries.head(self._db, lane)):
                run, delivery = head
                now = self._clock.now()
                # An untried head goes at once: its due time only said "not before the last head".
                if delivery.tries and delivery.due_at and delivery.due_at > now:
                    deliveries.hold_back(self._db, lane, delivery.due_at)
                    break
                if not deliveries.take(self._db, run, delivery, now + _LEASE):
                    break
                fates[self._deliver(run, delivery)] += 1
        if self._held_until:
            kept_until = self._rest_until or (None if self._gone is None else self._clock.now())
            channels.release(self._db, self._channel_id, self._name, kept_until)
        return fates

    def _may_send(self) -> bool:
        """Whether there is time for one more message, with the channel held for that long."""
        now = self._clock.now()
        if self._rest_until or not self._clock.has_time():
            return False
        if self._held_until and self._held_until - now >= _ONE_SEND:
            return True
        hold = channels.hold(self._db, self._channel_id, self._name, now, now + _LEASE)
        if hold:
            self._held_until, self._gone = now + _LEASE, hold.gone
        return hold is not None

    def _deliver(self, run: Run, delivery: Delivery) -> Fate:
        error = self._try(run, delivery)
        now = self._clock.now()
        fate: Fate
        if error is None:
            fate = "sent"
            deliveries.finish(self._db, run, delivery, None)
        elif error.permanent or now - run.started_at >= GIVE_UP_AFTER:
            fate = "failed"
            deliveries.finish(self._db, run, delivery, str(error))
        else:
            fate = "retrying"
            backoff = min(_FIRST_WAIT * 3 ** min(delivery.tries, 10), _LONGEST_WAIT)
            again_at = now + max(backoff, min(error.retry_after or backoff, GIVE_UP_AFTER))
            deliveries.retry(self._db, run, delivery, str(error), again_at)
            deliveries.hold_back(self._db, delivery.lane or "", again_at)
            if error.retry_after is not None or error.status in _OVERLOADED:
                self._rest_until = again_at
        facts = {"event": f"delivery.{fate}", "scrap": run.scrap}
        facts |= {"fire": run.fire.id, "run": run.id}
        level = logging.WARNING if error else logging.INFO
        _log.log(level, "%s: %s %s. %s", run.scrap, delivery.type, fate, error or "", extra=facts)
        return fate

    def _try(self, run: Run, delivery: Delivery) -> ScrapeError | None:
        """Returns what went wrong, which is `permanent` if no retry could help."""
        if delivery.tries >= _MOST_TRIES:
            return _failure("Sending it keeps killing the notifier.", permanent=True)
        channel, message = json.loads(delivery.channel), Message.of(run, delivery)
        try:
            if self._gone is None or self._gone != address_mark(channel, message, self._secrets):
                send(channel, message, self._secrets, self._clock.now())
                self._gone = None
                return None
        except ScrapeError as error:
            if error.status != HTTPStatus.GONE:
                return ScrapeError(
                    error.code, str(error)[:500], status=error.status, retry_after=error.retry_after
                )
            self._gone = address_mark(channel, message, self._secrets)
            channels.mark_gone(self._db, self._channel_id, self._gone)
        except ScraplineError as error:
            return _failure(str(error)[:500])
        except Exception as error:  # only its type: its text may quote a secret
            return _failure(f"Sending failed with {type(error).__name__}. Check the channel's URL.")
        return _failure(f"{label(channel)}: {_GONE}", permanent=True)


def _failure(message: str, *, permanent: bool = False) -> ScrapeError:
    return ScrapeError(ErrorCode.UNDELIVERED, message, permanent=permanent)
