"""Notices that have no run, and go once to each channel of some scraps."""

from collections.abc import Iterable
from datetime import datetime

from scrapline.domain.alerts.deliveries import Delivery, DeliveryType, channel_json
from scrapline.domain.alerts.messages import Message
from scrapline.domain.hashes import fingerprint
from scrapline.domain.scheduling.scrap import Damaged, Scrap
from scrapline.domain.spec.channels import Channel, address
from scrapline.store import outbox
from scrapline.store.connection import Database


def tell_channels(
    db: Database,
    scraps: Iterable[Scrap | Damaged],
    kind: DeliveryType,
    text: str,
    now: datetime,
    *,
    occasion: str,
) -> None:
    """The ids come from `occasion`, so two ticks at once, or one that is killed, queue it once."""
    first_with: dict[str, tuple[Channel, Scrap]] = {}  # by address
    for scrap in (scrap for scrap in scraps if isinstance(scrap, Scrap)):
        for channel in scrap.spec.channels:
            first_with.setdefault(address(channel), (channel, scrap))
    for where, (channel, scrap) in first_with.items():
        delivery = Delivery(
            f"msg_{fingerprint(f'{occasion} {where}')}", kind, channel_json(channel)
        )
        message = Message(type=kind, at=now, scrap=scrap.name, error=text)
        outbox.add_without_a_run(db, delivery, scrap, message)
