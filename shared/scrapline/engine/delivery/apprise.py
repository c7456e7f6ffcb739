"""Slack, mail, ntfy and every other service that Apprise knows.

Apprise is slow to import and webhooks do without it, so it is imported where it is used.
"""

import json
import logging
import time
from typing import Any

from scrapline.domain.alerts import mail
from scrapline.domain.alerts.notes import LONGEST_NOTE, Note
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.limits import SEND_SECONDS

# Past 4,096 bytes, or 8,000 as the JSON that Apprise writes, ntfy makes an attachment of it.
_MOST_BYTES, _MOST_AS_JSON = 4000, 7000
_LEAST_ROOM = 60
_CHAT_PAUSE_SECONDS = 1  # Slack takes one message a second, and the others little more
_FOR_PROGRAMS = ("JSON", "XML", "Form")
_MAIL, _LONGEST_MAIL = 32_768, 4_000_000  # what Apprise allows a mail, and what we do


def find_service(url: str) -> Any:
    """None unless it is one URL that Apprise knows."""
    import apprise

    # Its log lines can quote a URL's tokens. They reach only the result of a send, and no log.
    log = logging.getLogger("apprise")
    log.propagate, log.handlers = False, log.handlers or [logging.NullHandler()]
    log.setLevel(logging.DEBUG)
    client = apprise.Apprise(asset=apprise.AppriseAsset(app_id="Scrapline", http_redirects=False))
    return client[0] if client.add(url) and len(client) == 1 else None


def try_apprise() -> str:
    """For the self-test: that the library and its plugins load. Nothing is sent."""
    import apprise

    if find_service("json://localhost") is None:
        raise ScrapeError(
            ErrorCode.UNAVAILABLE, "Apprise cannot load its services. Build and deploy again."
        )
    return f"Apprise {apprise.__version__} loads"


def send_by_apprise(url: str, note: Note, dashboard: str | None = None) -> None:
    import apprise

    from scrapline.engine.delivery.apprise_failures import failure_of, watching_requests
    from scrapline.engine.delivery.plain_part import with_plain_part

    if (service := find_service(url)) is None:
        raise ScrapeError(
            ErrorCode.UNDELIVERED,
            "This is not one URL that Apprise knows. For a plain POST, write `{webhook: URL}`.",
        )
    # Apprise would give up after 4 s on a message that then arrives, and it would be sent again.
    for wait in ("socket_connect_timeout", "socket_read_timeout"):
        if getattr(service, wait) == getattr(type(service), wait):  # unless the URL sets it
            setattr(service, wait, SEND_SECONDS)
    # Chat services take HTML too, but only a few tags of it, and only short messages.
    formats = service.notify_format  # one, or several with the preferred one first
    preferred = formats[0] if isinstance(formats, tuple) else formats
    is_mail = preferred == apprise.NotifyFormat.HTML and service.body_maxlen >= _MAIL
    if is_mail:
        service.body_maxlen = _LONGEST_MAIL
    with (
        watching_requests() as refusals,
        with_plain_part(mail.as_plain(note, dashboard) if is_mail else None),
        apprise.Apprise(service).notify(
            mail.as_html(note, dashboard)
            if is_mail
            else _fitted_body(note, service.body_maxlen, dashboard),
            note.title,
            apprise.NotifyType.FAILURE if note.is_failure else apprise.NotifyType.INFO,
            body_format=apprise.NotifyFormat.HTML if is_mail else apprise.NotifyFormat.TEXT,
            timeout=SEND_SECONDS,
            log_level=logging.DEBUG,
        ) as result,
    ):
        if not result:
            logged = [(entry.level, entry.message) for entry in result.logs()]
            raise failure_of(service, refusals, logged)
    if not is_mail and service.service_name not in _FOR_PROGRAMS:
        # Apprise paces only the messages of one object. The sender still holds the channel, so
        # this also keeps the next notifier away for that long.
        time.sleep(_CHAT_PAUSE_SECONDS)


def _fitted_body(note: Note, most_characters: int, dashboard: str | None) -> str:
    # Some services have no title of their own, and count it as part of the body.
    room = min(most_characters, LONGEST_NOTE) - len(note.title) - 10
    while True:
        body = note.body(max(room, _LEAST_ROOM), dashboard)
        whole = f"{note.title}\n{body}"
        excess = max(len(whole.encode()) / _MOST_BYTES, len(json.dumps(whole)) / _MOST_AS_JSON)
        if excess <= 1 or room <= _LEAST_ROOM:
            return body
        room = min(room - 1, int(len(body) / excess))
