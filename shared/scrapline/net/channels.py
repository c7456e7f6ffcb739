"""Sending one message to one channel: a signed webhook, or a service that Apprise knows."""

from datetime import datetime

from scrapline.domain.alerts.messages import Message
from scrapline.domain.errors import ScrapeError
from scrapline.domain.hashing import stable_hash
from scrapline.domain.items import encode
from scrapline.domain.ports import Secrets
from scrapline.domain.spec.placeholders import Resolver
from scrapline.net.address import Target
from scrapline.net.apprise import send_by_apprise
from scrapline.net.webhooks import post


def send(channel: str | dict[str, str], message: Message, secrets: Secrets, now: datetime) -> None:
    """Raises ScrapeError, with no secret in its message, unless the channel took it."""
    resolver = Resolver(secrets, message.at)
    try:
        if isinstance(channel, str):
            send_by_apprise(resolver.text(channel), message)
        else:
            key = resolver.text(channel["secret"]) if "secret" in channel else None
            target = Target.parse(resolver.url(channel["webhook"]))
            post(target, key, message.id, encode(message.to_json()).encode(), now)
    except ScrapeError as error:
        raise error.reworded(f"{label(channel)}: {resolver.mask_message(str(error))}") from None


def label(channel: str | dict[str, str]) -> str:
    """Channels hold only references to their credentials, so they are safe to show."""
    return channel if isinstance(channel, str) else channel["webhook"]


def address_mark(channel: str | dict[str, str], message: Message, secrets: Secrets) -> int:
    """Enough to notice that a secret now holds another address, and too little to recover it."""
    return stable_hash(Resolver(secrets, message.at).text(label(channel)))
