"""Sending one message to one channel: a signed webhook, or a service that Apprise knows."""

from datetime import datetime

from scrapline.domain.alerts.notes import Note
from scrapline.domain.errors import ScrapeError
from scrapline.domain.hashes import stable_hash
from scrapline.domain.spec.channels import Channel, address, label
from scrapline.domain.spec.credentials import credentials_in
from scrapline.domain.spec.resolver import Resolver
from scrapline.engine.delivery.apprise import send_by_apprise
from scrapline.engine.delivery.webhooks import post
from scrapline.fetch.net.address import Target


def send(
    channel: Channel,
    message_id: str,
    content: str,
    resolver: Resolver,
    now: datetime,
    dashboard: str | None = None,
) -> None:
    """Raises ScrapeError, with no secret in its message, unless the channel took it."""
    resolver.hide_all(credentials_in({"notify": [channel]}))
    try:
        if isinstance(channel, str) or "to" in channel:
            send_by_apprise(resolver.text(address(channel)), Note.from_content(content), dashboard)
        else:
            key = resolver.text(channel["secret"]) if "secret" in channel else None
            target = Target.parse(resolver.url(channel["webhook"]))
            post(target, key, message_id, content.encode(), now)
    except ScrapeError as error:
        raise error.reworded(f"{label(channel)}: {resolver.mask_message(str(error))}") from None


def address_mark(channel: Channel, resolver: Resolver) -> int:
    """Enough to notice that a secret now holds another address, and too little to recover it."""
    return stable_hash(resolver.text(address(channel)))
