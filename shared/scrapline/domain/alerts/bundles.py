"""When several deliveries become one message: a digest, or one notice of an outage."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from scrapline.domain.alerts.deliveries import DeliveryType, Part, channel_json
from scrapline.domain.alerts.rules import rules_of
from scrapline.domain.errors import ScraplineError
from scrapline.domain.spec.channels import Channel, apprise_url, digest_schedule
from scrapline.domain.spec.spec import Spec

Gathering = Literal["digest", "outage"]

REMEMBERED = timedelta(hours=12)  # of the messages that a channel was sent
LONGEST_SETTLING = timedelta(minutes=3)

_ALONE = ("scrap.changed", "scrap.unfinished", "scrap.test", "place.unserved", "database.filling")
_IN_A_DIGEST = ("scrap.changed", "scrap.repaired")
# The least wait after the last notice of one type, by how many there were in the past hour.
_CHANNEL_WAITS = (timedelta(0), timedelta(0), timedelta(minutes=30), timedelta(hours=1))
_FLAPS, _FLAP_WAIT = 4, timedelta(hours=3)


@dataclass(frozen=True, slots=True, kw_only=True)
class Told:
    """One notice that a channel was sent."""

    at: datetime
    types: Sequence[str]
    scrap_ids: Sequence[str]


def gathering_of(kind: DeliveryType, channel: Channel) -> Gathering | None:
    """None if it goes by itself. Programs rely on a webhook's event for each scrap."""
    if kind in _IN_A_DIGEST and isinstance(channel, dict) and "digest" in channel:
        return "digest"
    return "outage" if kind not in _ALONE and apprise_url(channel) else None


def digest_due_at(channel: Channel, timezone: str, now: datetime) -> datetime:
    schedule = digest_schedule(channel, timezone)
    return (schedule and schedule.after(now)) or now


def reminders_for(spec: Spec, now: datetime) -> list[tuple[str, datetime]]:
    """Each channel that is told how its items stand, as JSON, with the time of its next digest."""
    zone = spec.schedule.zone.key
    return [(channel_json(one), digest_due_at(one, zone, now)) for one in told_of_states(spec)]


def told_of_states(spec: Spec) -> list[Channel]:
    with_digests = [c for c in spec.channels if gathering_of("scrap.changed", c) == "digest"]
    with suppress(ScraplineError):  # a spec that only a newer release can read
        if with_digests and any(rule.of_states for rule in rules_of(spec.recipe)):
            return with_digests
    return []


def outage_due_at(parts: Sequence[Part], told: Sequence[Told], now: datetime) -> datetime:
    """When the waiting notices may go, all together."""
    by_type = {kind: _channel_allows(kind, told, now) for kind in {part.type for part in parts}}
    by_scrap: dict[str, list[datetime]] = {}
    for notice in told:
        for scrap_id in notice.scrap_ids:
            by_scrap.setdefault(scrap_id, []).append(notice.at)

    def allowed_at(part: Part) -> datetime:
        times = by_scrap.get(part.scrap_id, [])
        damped_until = max(times) + _FLAP_WAIT if len(times) >= _FLAPS else now
        return max(by_type[part.type], damped_until)

    return min(map(allowed_at, parts))


def _channel_allows(kind: str, told: Sequence[Told], now: datetime) -> datetime:
    times = [one.at for one in told if kind in one.types and now - one.at < timedelta(hours=1)]
    return max(times, default=now) + _CHANNEL_WAITS[min(len(times), len(_CHANNEL_WAITS) - 1)]
