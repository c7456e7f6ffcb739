"""A real mail server on loopback."""

from collections.abc import Iterator
from contextlib import contextmanager
from email import message_from_bytes, policy
from email.message import Message
from typing import Any

from aiosmtpd.controller import Controller

from tests.support.mongod import free_port


class Inbox(list[Message]):
    url = ""

    async def handle_DATA(self, _server: object, _session: object, envelope: Any) -> str:
        self.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


@contextmanager
def receiving() -> Iterator[Inbox]:
    smtp = Controller(inbox := Inbox(), hostname="127.0.0.1", port=free_port())
    inbox.url = f"mailto://127.0.0.1:{smtp.port}?from=a@example.com&to=b@example.com"
    smtp.start()
    try:
        yield inbox
    finally:
        smtp.stop()
