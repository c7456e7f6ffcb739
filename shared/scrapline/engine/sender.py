"""One channel's sender. A channel has one at a time, however many notifiers are running."""

import json
import logging
import time
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from http import HTTPStatus
from typing import Literal, get_args

from scrapline.domain.alerts.deliveries import Pending
from scrapline.domain.alerts.gathering import Gathering
from scrapline.domain.counting import count
from scrapline.domain.errors import ErrorCode, ScrapeError, ScraplineError
from scrapline.domain.hashing import new_id
from scrapline.domain.limits import SEND_SECONDS
from scrapline.domain.ports import Secrets
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.scheduling.transitions import notice_given_up
from scrapline.domain.spec.channels import label
from scrapline.domain.spec.resolver import Resolver
from scrapline.engine.gatherer import gather
from scrapline.net.channels import address_mark, send
from scrapline.store import channels, outbox, scraps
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
    def __init__(
        self, db: Database, secrets: Secrets, clock: Clock, channel_id: str, dashboard: str | None
    ) -> None:
        self._dashboard = dashboard
        self._db, self._secrets, self._clock = db, secrets, clock
        self._channel_id, self._name = channel_id, new_id()
        self._held_until: datetime | None = None
        self._rest_until: datetime | None = None
        self._gone: int | None = None

    def drain(self) -> Counter[Fate]:
        fates: Counter[Fate] = Counter()
        taken = None
        while taken != fates.total():
            taken = fates.total()
            lanes = self._gathered(outbox.due_lanes(self._db, self._channel_id, self._clock.now()))
            fates.update(self._drain_before_the_notice(lanes))
            for lane in lanes:
                fates.update(self._drain_lane(lane))
        if self._held_until:
            kept_until = self._rest_until or (None if self._gone is None else self._clock.now())
            channels.release(self._db, self._channel_id, self._name, kept_until)
        return fates

    def _gathered(self, lanes: list[str]) -> list[str]:
        """With bundles in the place of parts, and first, so a recovery precedes its changes."""
        for how in get_args(Gathering):
            if (of_parts := outbox.lane_of_parts(self._channel_id, how)) in lanes:
                if self._may_send():
                    gather(self._db, self._channel_id, how, self._clock.now())
                own = outbox.lane_of_bundles(self._channel_id, how)
                lanes = [own, *(lane for lane in lanes if lane not in (of_parts, own))]
        return lanes

    def _drain_before_the_notice(self, lanes: list[str]) -> Iterator[Fate]:
        """Notices have a lane of their own, and must not overtake the changes before them."""
        own = outbox.lane_of_bundles(self._channel_id, "outage")
        if own in lanes and (notice := outbox.head(self._db, own)):
            for lane in lanes:
                yield from self._drain_lane(lane, before=notice.at)

    def _drain_lane(self, lane: str, *, before: datetime | None = None) -> Iterator[Fate]:
        while self._may_send() and (pending := outbox.head(self._db, lane)):
            if before and pending.at >= before:
                return
            now = self._clock.now()
            # An untried head goes at once: its due time only said "not before the last head".
            if pending.delivery.tries and pending.due_at > now:
                outbox.hold_back(self._db, lane, pending.due_at)
                return
            if not outbox.take(self._db, pending.delivery, now, now + _LEASE):
                return
            yield self._deliver(lane, pending, pending.first_try_at or now)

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

    def _deliver(self, lane: str, pending: Pending, first_try_at: datetime) -> Fate:
        delivery, error = pending.delivery, self._try(pending)
        now = self._clock.now()
        fate: Fate
        if error is None:
            fate = "sent"
            outbox.finish(self._db, pending, None, now)
        elif error.permanent or now - first_try_at >= GIVE_UP_AFTER:
            fate = "failed"
            self._give_up(pending, str(error), now)
        else:
            fate = "retrying"
            backoff = min(_FIRST_WAIT * 3 ** min(delivery.tries, 10), _LONGEST_WAIT)
            again_at = now + max(backoff, min(error.retry_after or backoff, GIVE_UP_AFTER))
            outbox.retry(self._db, delivery, str(error), again_at)
            outbox.hold_back(self._db, lane, again_at)
            if error.retry_after is not None or error.status in _OVERLOADED:
                self._rest_until = again_at
        facts = {"event": f"delivery.{fate}", "scrap": pending.scrap}
        facts |= {"fire": pending.fire_id, "run": pending.parts[0].run_id}
        who = pending.scrap or count(len(pending.parts), "message")
        line = f"{who}: {delivery.type} {fate}. {error or ''}"
        _log.log(logging.WARNING if error else logging.INFO, "%s", line, extra=facts)
        return fate

    def _give_up(self, pending: Pending, error: str, now: datetime) -> None:
        # The scrap first, so that a kill between the two cannot leave an outage untold for good.
        for part in (part for part in pending.parts if part.type == "scrap.failing"):
            scrap = scraps.by_id(self._db, part.scrap_id)
            if isinstance(scrap, Scrap):
                scraps.change(self._db, scrap, lambda s: notice_given_up(s, self._channel_id))
        outbox.finish(self._db, pending, error, now)

    def _try(self, pending: Pending) -> ScrapeError | None:
        """Returns what went wrong, which is `permanent` if no retry could help."""
        delivery, resolver = pending.delivery, Resolver(self._secrets, pending.at)
        if delivery.tries >= _MOST_TRIES:
            return _failure("Sending it keeps killing the notifier.", permanent=True)
        if pending.content is None:
            return _failure("Its stored message is damaged.", permanent=True)
        if not pending.content:  # a digest whose changes undid each other
            return None
        channel = json.loads(delivery.channel)
        try:
            if self._gone is None or self._gone != address_mark(channel, resolver):
                send(
                    channel,
                    delivery.id,
                    pending.content,
                    resolver,
                    self._clock.now(),
                    self._dashboard,
                )
                self._gone = None
                return None
        except ScrapeError as error:
            if error.status != HTTPStatus.GONE:
                return ScrapeError(
                    error.code, str(error)[:500], status=error.status, retry_after=error.retry_after
                )
            self._gone = address_mark(channel, resolver)
            channels.mark_gone(self._db, self._channel_id, self._gone)
        except ScraplineError as error:
            return _failure(str(error)[:500])
        except Exception as error:  # only its type: its text may quote a secret
            return _failure(f"Sending failed with {type(error).__name__}. Check the channel's URL.")
        return _failure(f"{label(channel)}: {_GONE}", permanent=True)


def _failure(message: str, *, permanent: bool = False) -> ScrapeError:
    return ScrapeError(ErrorCode.UNDELIVERED, message, permanent=permanent)
