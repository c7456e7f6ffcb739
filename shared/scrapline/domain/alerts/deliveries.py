"""A delivery is one message to one channel."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import product
from typing import Literal

from scrapline.domain.hashes import fingerprint
from scrapline.domain.spec.channels import Channel, address, apprise_url

DeliveryType = Literal[
    "scrap.changed",
    "scrap.failing",
    "scrap.recovered",
    "scrap.repaired",
    "scrap.suspended",
    "scrap.unfinished",
    "quota.exhausted",
    "place.unserved",
    "database.filling",
    "scrap.digest",
    "scrap.test",
]
OVERDUE_AFTER = timedelta(hours=24)  # of failing, from its first try

DeliveryState = Literal["pending", "sent", "failed"]


@dataclass(frozen=True, slots=True)
class Delivery:
    """As its run lists it."""

    id: str
    type: DeliveryType
    channel: str  # as JSON, with its secrets still references
    state: DeliveryState = "pending"
    tries: int = 0
    error: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Part:
    """A run's delivery, as one of those that a message stands for."""

    id: str
    type: DeliveryType
    scrap_id: str
    run_id: str
    at: datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Pending:
    """A delivery in the outbox, with all that sending it needs."""

    delivery: Delivery
    parts: tuple[Part, ...]  # what it stands for: itself, or those that were gathered into it
    scrap: str | None = None  # unless it is a bundle
    fire_id: str | None = None
    at: datetime  # of its run
    content: str | None  # what is sent, the same on every try; None if it is damaged
    due_at: datetime
    first_try_at: datetime | None = None
    unended: int = 0  # tries in a row whose sender died
    is_dissolved: bool = False  # a bundle whose parts are going back into the queue
    # Once a webhook has answered 413: the most bytes to send it at once, and how many of the
    # changes it has taken.
    room: int | None = None
    sent: int = 0

    @property
    def is_bundle(self) -> bool:
        return self.parts[0].id != self.delivery.id


def channel_json(channel: Channel) -> str:
    return json.dumps(channel)


def channel_id(as_json: str) -> str:
    return fingerprint(as_json)


def successors(gone: Sequence[str], new: Sequence[str]) -> dict[str, str]:
    """Which new channel an edit put in the place of each that has gone. All are JSON.

    One with the same address comes first, then one of the same kind, then the next in order.
    """

    def unlikeness(pair: tuple[str, str]) -> tuple[bool, bool]:
        old, other = map(json.loads, pair)
        return address(old) != address(other), bool(apprise_url(old)) != bool(apprise_url(other))

    paired: dict[str, str] = {}
    for old, other in sorted(product(gone, new), key=unlikeness):
        if old not in paired and other not in paired.values():
            paired[old] = other
    return paired
