"""Sending one message to one channel: a signed webhook, or any service that Apprise knows."""

import base64
import binascii
import hmac
import logging
from datetime import datetime

from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ScrapeError
from scrapline.domain.items import encode
from scrapline.domain.messages import Message
from scrapline.domain.placeholders import Resolver
from scrapline.domain.ports import Secrets
from scrapline.net.address import Guard, Target
from scrapline.net.http import basic_credentials, exchange

SEND_SECONDS = 10
_LONGEST_BODY = 4000  # whatever a service allows, this is read on a phone


def send(channel: str | dict[str, str], message: Message, secrets: Secrets, now: datetime) -> None:
    """Raises ScrapeError, with no secret in its message, unless the channel took it."""
    resolver = Resolver(secrets, message.at)
    try:
        if isinstance(channel, str):
            _send_by_apprise(resolver.text(channel), message)
        else:
            key = resolver.text(channel["secret"]) if "secret" in channel else None
            _post(Target.parse(resolver.url(channel["webhook"])), key, message, now)
    except ScrapeError as error:
        raise error.reworded(f"{label(channel)}: {resolver.mask_message(str(error))}") from None


def label(channel: str | dict[str, str]) -> str:
    """Channels hold only references to their credentials, so they are safe to show."""
    return channel if isinstance(channel, str) else channel["webhook"]


def silence_apprise() -> None:
    """Its log lines can quote a URL's tokens."""
    logging.getLogger("apprise").disabled = True


def _post(target: Target, key: str | None, message: Message, now: datetime) -> None:
    """A POST that follows the Standard Webhooks specification."""
    body, stamp = encode(message.to_json()).encode(), str(int(now.timestamp()))
    headers = {
        "Content-Type": "application/json",
        "webhook-id": message.id,
        "webhook-timestamp": stamp,
    }
    if key:
        signature = hmac.digest(_key_bytes(key), f"{message.id}.{stamp}.".encode() + body, "sha256")
        headers["webhook-signature"] = f"v1,{base64.b64encode(signature).decode()}"
    if target.auth:
        headers["Authorization"] = basic_credentials(target.auth)
    deadline = Deadline(SEND_SECONDS)
    try:
        answer = exchange(
            "POST", target, headers, body, guard=Guard.trusting(target), deadline=deadline
        )
    except ScrapeError as error:
        if error.code == "timeout":
            raise error.reworded(f"The receiver did not answer within {SEND_SECONDS} s.") from None
        raise
    if not 200 <= answer.status < 300:
        cure = " Redirects are not followed; give the final address." * (300 <= answer.status < 400)
        raise ScrapeError("undelivered", f"The receiver answered {answer.status}.{cure}")


def _key_bytes(key: str) -> bytes:
    encoded = key.strip().removeprefix("whsec_").rstrip("=")
    try:
        return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except (binascii.Error, ValueError):
        return key.encode()


def _send_by_apprise(url: str, message: Message) -> None:
    import apprise  # slow to import, and webhooks do without it

    silence_apprise()
    client = apprise.Apprise(asset=apprise.AppriseAsset(app_id="Scrapline", http_redirects=False))
    if not client.add(url) or len(client) != 1:
        raise ScrapeError(
            "undelivered",
            "This is not one URL that Apprise knows. For a plain POST, write `webhook: URL`.",
        )
    service = client[0]
    # Some services have no title of their own, and count it as part of the body.
    room = min(service.body_maxlen, _LONGEST_BODY) - len(message.title) - 10
    result = client.notify(
        message.body(max(room, 60)),
        message.title,
        apprise.NotifyType.FAILURE if message.error else apprise.NotifyType.INFO,
        body_format=apprise.NotifyFormat.TEXT,
        timeout=2 * SEND_SECONDS,
    )
    if not result:
        raise ScrapeError(
            "undelivered",
            f"{service.service_name} did not take the message. Check the URL and its credentials.",
        )
