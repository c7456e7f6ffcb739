"""One channel's sender. A channel has one at a time, however many notifiers are running."""

import json
import logging
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import datetime, timedelta
from http import HTTPStatus
from typing import Literal, get_args

from scrapline.domain.alerts.backlogs import as_one, go_as_one
from scrapline.domain.alerts.bundles import Gathering
from scrapline.domain.alerts.deliveries import OVERDUE_AFTER, Pending
from scrapline.domain.alerts.pieces import SMALLEST_ROOM, piece_of
from scrapline.domain.errors import ErrorCode, ScrapeError, ScraplineError
from scrapline.domain.hashes import new_id
from scrapline.domain.items import encode
from scrapline.domain.limits import SEND_SECONDS
from scrapline.domain.plurals import count
from scrapline.domain.ports import Secrets
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.scheduling.transitions import notice_given_up
from scrapline.domain.spec.channels import apprise_url, label
from scrapline.domain.spec.resolver import Resolver
from scrapline.engine.delivery.channels import address_mark, send
from scrapline.engine.delivery.gatherer import gather
from scrapline.engine.edits import is_rerouted
from scrapline.store import channels, outbox, reminders, runs, scraps
from scrapline.store.connection import Database

_KEPT_WITHOUT_A_RUN = timedelta(days=30)
_LONGEST_REST = timedelta(hours=24)
_WOKEN_FROM = timedelta(minutes=5)  # a shorter wait is left to run out
_LEASE = timedelta(seconds=2 * SEND_SECONDS)
_ONE_SEND = timedelta(seconds=SEND_SECONDS + 10)
_FIRST_WAIT, _LONGEST_WAIT = timedelta(seconds=5), timedelta(hours=1)
_MOST_UNENDED_TRIES = 100
_NOT_ITS_CONTENT = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.GONE, HTTPStatus.TOO_MANY_REQUESTS)
_OVERLOADED = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.BAD_GATEWAY, HTTPStatus.GATEWAY_TIMEOUT)
_GONE = (
    "The receiver answered 410 Gone, so its alerts wait. "
    "Correct its address; or if it is back, `scrapline notify test NAME` enables it again."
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
        self._has_tried = self._is_probing = False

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
        for_a_digest = outbox.lane_of_parts(self._channel_id, "digest")
        lanes = [for_a_digest if one == reminders.lane(self._channel_id) else one for one in lanes]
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
            group = self._to_go_with(pending)
            # The head is read again, since another sender may just have moved one in before it.
            if is_rerouted(self._db, group, now) or outbox.head(self._db, lane) != pending:
                continue
            if not outbox.take(self._db, group, now, now + _LEASE):
                return
            yield from self._deliver(lane, group)

    def _to_go_with(self, head: Pending) -> Sequence[Pending]:
        """A person gets a burst or a backlog as one message. A program gets each event."""
        if head.content and apprise_url(json.loads(head.delivery.channel)):
            waiting = [one for one in outbox.backlog(self._db, self._channel_id) if one.content]
            if head in waiting and go_as_one(waiting):
                return waiting
        return [head]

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

    def _deliver(self, lane: str, group: Sequence[Pending]) -> list[Fate]:
        """Gives the fate of each; or none, if a body that goes in pieces has more to send."""
        first, now = group[0], self._clock.now()
        message_id, content, rest_from = first.delivery.id, first.content, None
        if len(group) > 1:
            content = encode(asdict(as_one(group, now)))
        elif content and first.room:
            piece = piece_of(content, first.sent, first.room)
            message_id, content, rest_from = (
                f"{message_id}_{first.sent}",
                piece.content,
                piece.rest_from,
            )
        error = self._try(first, message_id, content)
        now, is_first_try, self._has_tried = self._clock.now(), not self._has_tried, True
        if error is None and rest_from and first.room:
            outbox.go_on(self._db, first.delivery, now, room=first.room, sent=rest_from)
            return []
        if error and (room := _less_room(first, content, error)):
            outbox.go_on(self._db, first.delivery, now, room=room, sent=first.sent)
            return []
        if error is None:
            outbox.finish(self._db, group, None, now)
            if is_first_try and content:
                outbox.wake(self._db, self._channel_id, now, due_after=now + _WOKEN_FROM)
            return [_logged(one, "sent", None) for one in group]
        lost = group if error.permanent else self._no_longer_kept(group, now)
        if lost:
            self._give_up(lost, str(error), now)
        fates = [_logged(one, "failed", error) for one in lost]
        lost_ids = {one.delivery.id for one in lost}
        if waiting := [one for one in group if one.delivery.id not in lost_ids]:
            self._retry(lane, waiting, error, now)
            fates += [_logged(one, "retrying", error) for one in waiting]
            if _may_be_its_content(first, error) and _is_overdue(first, now):
                fates += self._try_another(lane, waiting)
        return fates

    def _retry(
        self, lane: str, group: Sequence[Pending], error: ScrapeError, now: datetime
    ) -> None:
        backoff = min(_FIRST_WAIT * 3 ** min(group[0].delivery.tries, 10), _LONGEST_WAIT)
        again_at = now + max(backoff, min(error.retry_after or backoff, _LONGEST_REST))
        outbox.retry(self._db, group, str(error), again_at)
        outbox.hold_back(self._db, lane, again_at)
        if error.retry_after is not None or error.status in _OVERLOADED:
            self._rest_until = again_at

    def _try_another(self, lane: str, refused: Sequence[Pending]) -> list[Fate]:
        """A channel that takes one message alone refuses only some, which must not block it."""
        if self._is_probing or not self._may_send():
            return []
        now, is_merged = self._clock.now(), len(refused) > 1
        waiting = outbox.backlog(self._db, self._channel_id, None if is_merged else lane)
        if not (others := waiting[::-1] if is_merged else waiting[1:]):
            return []
        probe = min(others, key=lambda one: one.delivery.tries)
        if not outbox.take(self._db, [probe], now, now + _LEASE):
            return []
        self._is_probing = True
        fates = self._deliver(lane, [probe])
        self._is_probing = False
        if fates == ["sent"]:
            outbox.step_aside(
                self._db, waiting if is_merged else waiting[: waiting.index(probe)], now
            )
        return fates

    def _no_longer_kept(self, group: Sequence[Pending], now: datetime) -> list[Pending]:
        """A delivery waits for as long as its run is kept, unless its scrap has been removed."""
        overdue = [one for one in group if _is_overdue(one, now)]
        parts = [part for one in overdue for part in one.parts]
        if not parts:
            return []
        kept = runs.still_kept(self._db, [part.run_id for part in parts], now)
        owners = scraps.by_ids(self._db, list({part.scrap_id for part in parts}))
        removed = {scrap.id for scrap in owners if scrap.mode == "deleted"}
        wanted = {
            part.id
            for part in parts
            if part.scrap_id not in removed
            if (part.run_id in kept if part.run_id else now - part.at < _KEPT_WITHOUT_A_RUN)
        }
        return [one for one in overdue if not any(part.id in wanted for part in one.parts)]

    def _give_up(self, group: Sequence[Pending], error: str, now: datetime) -> None:
        # The scrap first, so that a kill between the two cannot leave an outage untold for good.
        for part in (part for one in group for part in one.parts if part.type == "scrap.failing"):
            scrap = scraps.by_id(self._db, part.scrap_id)
            if isinstance(scrap, Scrap):
                scraps.change(self._db, scrap, lambda s: notice_given_up(s, self._channel_id))
        outbox.finish(self._db, group, error, now)

    def _try(self, pending: Pending, message_id: str, content: str | None) -> ScrapeError | None:
        """Returns what went wrong, which is `permanent` if no retry could help."""
        if pending.unended >= _MOST_UNENDED_TRIES:
            return _failure("Sending it keeps killing the notifier.", permanent=True)
        if content is None:
            return _failure("Its stored message is damaged.", permanent=True)
        if not content:  # a digest whose changes undid each other
            return None
        channel, resolver = (
            json.loads(pending.delivery.channel),
            Resolver(self._secrets, pending.at),
        )
        try:
            if self._gone is None or self._gone != address_mark(channel, resolver):
                send(channel, message_id, content, resolver, self._clock.now(), self._dashboard)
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
        return _failure(f"{label(channel)}: {_GONE}")


def _less_room(pending: Pending, refused: str | None, error: ScrapeError) -> int | None:
    """The size to try next, if a webhook refused a body for its size."""
    is_webhook = not apprise_url(json.loads(pending.delivery.channel))
    if not (refused and is_webhook and error.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE):
        return None
    size = len(refused.encode())
    room = min(size, pending.room or size) // 2
    return room if room >= SMALLEST_ROOM else None


def _may_be_its_content(pending: Pending, error: ScrapeError) -> bool:
    if error.status is None:  # a mail server's refusal has no HTTP status
        return bool(apprise_url(json.loads(pending.delivery.channel)))
    return 400 <= error.status < 500 and error.status not in _NOT_ITS_CONTENT


def _is_overdue(pending: Pending, now: datetime) -> bool:
    return now - (pending.first_try_at or now) >= OVERDUE_AFTER


def _logged(pending: Pending, fate: Fate, error: ScrapeError | None) -> Fate:
    facts = {"event": f"delivery.{fate}", "scrap": pending.scrap}
    facts |= {"fire": pending.fire_id, "run": pending.parts[0].run_id}
    who = pending.scrap or count(len(pending.parts), "message")
    line = f"{who}: {pending.delivery.type} {fate}. {error or ''}"
    _log.log(logging.WARNING if error else logging.INFO, "%s", line, extra=facts)
    return fate


def _failure(message: str, *, permanent: bool = False) -> ScrapeError:
    return ScrapeError(ErrorCode.UNDELIVERED, message, permanent=permanent)
