"""A mail's plain part. Apprise strips one from the HTML, with no links and a line for each cell."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from apprise.conversion import convert_between
from apprise.plugins.email import base

_plain: ContextVar[str | None] = ContextVar("plain", default=None)


def _own_or_converted(*arguments: Any) -> str:
    return _plain.get() or str(convert_between(*arguments))  # type: ignore[no-untyped-call]


# Apprise has no hook for it. Outside `with_plain_part` this changes nothing.
base.convert_between = _own_or_converted  # type: ignore[attr-defined]


@contextmanager
def with_plain_part(text: str | None) -> Iterator[None]:
    token = _plain.set(text)
    try:
        yield
    finally:
        _plain.reset(token)
