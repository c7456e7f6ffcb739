"""A delivery is one message to one channel."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from scrapline.domain.hashing import fingerprint
from scrapline.domain.spec.channels import Channel

DeliveryType = Literal[
    "scrap.changed",
    "scrap.failing",
    "scrap.recovered",
    "scrap.repaired",
    "scrap.suspended",
    "quota.exhausted",
    "place.unserved",
    "scrap.digest",
    "scrap.test",
]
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


def channel_json(channel: Channel) -> str:
    return json.dumps(channel)


def channel_id(as_json: str) -> str:
    return fingerprint(as_json)
