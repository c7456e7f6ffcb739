"""Why a service refused a message. Apprise gives only a log, and drops any Retry-After."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import timedelta
from functools import wraps
from http import HTTPStatus
from typing import Any
from urllib.parse import unquote

import requests

from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.spec.credentials import MASK
from scrapline.fetch.net.http import retry_after

_LONGEST_REASON = 300
_refusals: ContextVar[list[requests.Response] | None] = ContextVar("refusals", default=None)
_request = requests.Session.request


@wraps(_request)
def _watched_request(*arguments: Any, **options: Any) -> requests.Response:
    response = _request(*arguments, **options)
    if (refusals := _refusals.get()) is not None and response.status_code >= 400:
        refusals.append(response)
        if response.status_code == HTTPStatus.TOO_MANY_REQUESTS:
            # Some plugins would sleep and send again, where the whole channel should rest.
            raise requests.RequestException("Too many requests")
    return response


# Apprise calls `requests` itself and has no hook. Outside `watching_requests` this changes nothing.
requests.Session.request = _watched_request  # type: ignore[method-assign]


@contextmanager
def watching_requests() -> Iterator[list[requests.Response]]:
    refusals: list[requests.Response] = []
    token = _refusals.set(refusals)
    try:
        yield refusals
    finally:
        _refusals.reset(token)


def failure_of(
    service: Any, refusals: Sequence[requests.Response], logged: Sequence[tuple[str, str]]
) -> ScrapeError:
    """`logged` is each level and line of Apprise's log."""
    last = refusals[-1] if refusals else None
    if last is not None:
        said = "" if "html" in last.headers.get("Content-Type", "") else last.text[:2000]
        reason = f"it answered {last.status_code} {said}"
    else:
        causes = [
            line for _, line in logged if re.match(r"(Socket )?Exception|Response Details", line)
        ]
        warnings = [line for level, line in logged if level in ("WARNING", "ERROR")]
        reason = " ".join([*warnings[-1:], *causes[-1:]]) or "it gave no answer in time"
    reason = " ".join(_masked(reason, service).split())[:_LONGEST_REASON].rstrip(".")
    return ScrapeError(
        ErrorCode.UNDELIVERED,
        f"{service.service_name} did not take the message: {reason}.",
        status=None if last is None else last.status_code,
        retry_after=None if last is None else _wait_asked(last),
    )


def _masked(text: str, service: Any) -> str:
    """A reason may quote any part of the channel's URL, and a path or a query may be its key."""
    text = re.sub(r"(url: |://[^\s/]+)/\S*", rf"\1/{MASK}", text)
    whole, public = (re.split("[/:@?&=]", service.url(privacy=hides)) for hides in (False, True))
    private = {*whole} - {*public} | {
        service.password or "",
        *map(str, getattr(service, "topics", ())),
    }
    for part in sorted({*private, *map(unquote, private)}, key=len, reverse=True):
        text = text.replace(part, MASK) if len(part) >= 4 else text
    return text


def _wait_asked(response: requests.Response) -> timedelta | None:
    header = response.headers.get("Retry-After", "").partition(".")[0]
    if (wait := retry_after(header, response.headers.get("Date", ""))) is not None:
        return wait
    # Discord and Telegram say it in the body.
    with suppress(ValueError, TypeError, KeyError, AttributeError, OverflowError):
        body = response.json()
        return timedelta(seconds=float(body.get("parameters", body)["retry_after"]))
    return None
