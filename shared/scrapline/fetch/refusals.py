"""Recognising a site's no: an error status, or a challenge page. Neither is ever evaded."""

import json
import re
from contextlib import suppress
from http import HTTPStatus
from typing import Any

from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ErrorCode, ScrapeError, quoted
from scrapline.domain.snapshots import Snapshot
from scrapline.fetch.chromium import on_lambda
from scrapline.fetch.documents import parsed
from scrapline.fetch.net.http import retry_after
from scrapline.page.documents.charsets import decode
from scrapline.page.documents.html import HtmlDocument

_CHALLENGE_TITLE = re.compile(
    r"(just a moment|attention required|access denied|robot check|security check(point)?|captcha"
    r"|human verification|one more step|ddos-guard|un instant|nur einen moment|client challenge"
    r"|vercel security checkpoint|robot challenge screen|bot verification"
    r"|(making sure|checking( that)?) you.{1,2}re not a bot)\W*(cloudflare)?",
    re.I,
)
_CHALLENGE_PHRASES = (
    *("checking your browser", "checking if the site connection", "verify you are human"),
    *("verifying you are human", "verify that you are human", "verify you are a human"),
    *("confirm you are human", "are you a robot", "not a robot", "unusual traffic from"),
    *("pardon our interruption", "enable javascript and cookies to continue"),
    *("complete the security check", "press & hold", "request unsuccessful. incapsula"),
    *("you have been blocked", "enable js and disable any ad blocker", "complete the captcha"),
    *("re not a bot", "website firewall", "enter the characters you see"),
)
# Anubis explains itself at length, and in the visitor's language.
_CHALLENGE_SCRIPT = re.compile(rb"""<script[^>]* id=["']?anubis_challenge""")
# A challenge says little. An article about challenges, or a form with a captcha, says more.
_CHALLENGE_TEXT, _CHALLENGE_ELEMENTS = 800, 200
_ENVELOPE = {"data", "errors", "extensions", "meta", "links", "jsonapi"}
_CURE = "Scrapline does not evade bot defences: run it less often, or ask the site for access."


def check_response(page: Snapshot, deadline: Deadline) -> None:
    """Raises ScrapeError unless this is a real page."""
    status = page.status
    wait = retry_after(page.headers.get("retry-after", ""), page.headers.get("date", ""))
    if status not in (403, 429) and _is_challenge(page, deadline):
        raise ScrapeError(
            ErrorCode.BLOCKED,
            f"A challenge page was served for {page.url}. {_cure()}",
            retry_after=wait,
        )
    if 200 <= status < 300:
        if (errors := errors_in(page)) and not _has_data(page):
            problem = f"The answer is an error, and has no data: {quoted(errors[0], 300)}."
            raise ScrapeError(ErrorCode.BAD_RESPONSE, f"{problem} Check the request.")
        return
    reason = HTTPStatus(status).phrase if status in list(HTTPStatus) else ""
    answered = f"The site answered {status} {reason}".rstrip() + f" for {page.url}"
    if status in (403, 429):
        problem = f"{answered}. {_cure()}"
        raise ScrapeError(ErrorCode.BLOCKED, problem, retry_after=wait, status=status)
    if status in (404, 410):
        raise ScrapeError(ErrorCode.NOT_FOUND, f"{answered}. Check the address.", permanent=True)
    cure = (
        "The site is having trouble." if status >= 500 else "Check the request and its credentials."
    )
    raise ScrapeError(ErrorCode.HTTP_STATUS, f"{answered}. {cure}", retry_after=wait, status=status)


def errors_in(page: Snapshot) -> list[str]:
    """What an answer of GraphQL or JSON:API says has gone wrong, whatever its status."""
    lists = (answer.get("errors") for answer in _envelopes(page))
    errors = (one for errors in lists if isinstance(errors, list) for one in errors)
    found = (one.get("message") or one.get("detail") for one in errors if isinstance(one, dict))
    return [message for message in found if isinstance(message, str)]


def _has_data(page: Snapshot) -> bool:
    parts = (answer.get("data") for answer in _envelopes(page))
    return any(any(data.values()) if isinstance(data, dict) else data for data in parts)


def _envelopes(page: Snapshot) -> list[dict[str, Any]]:
    """One, or one for each query of a batch."""
    if page.body[:100].lstrip()[:1] in (b"{", b"[") and b'"errors"' in page.body:
        with suppress(ValueError, RecursionError):
            answer = json.loads(page.body)
            answers = answer if isinstance(answer, list) else [answer]
            if all(isinstance(one, dict) and one.keys() <= _ENVELOPE for one in answers):
                return answers
    return []


def _is_challenge(page: Snapshot, deadline: Deadline) -> bool:
    if page.headers.get("cf-mitigated") == "challenge" or "x-amzn-waf-action" in page.headers:
        return True
    if len(page.body.split(b"</", _CHALLENGE_ELEMENTS + 1)) > _CHALLENGE_ELEMENTS + 1:
        return False
    if _CHALLENGE_SCRIPT.search(page.body):
        return True
    markup = decode(page.body, page.content_type)
    start = markup[:1000].lstrip()[:1]
    if start in "{[" or (start != "<" and len(markup) > _CHALLENGE_TEXT):
        return False
    is_html = "html" in page.content_type and start == "<"
    document = parsed(page, deadline) if is_html else HtmlDocument(page.url, markup)
    if len(text := document.visible_text) > _CHALLENGE_TEXT:
        return False
    if _CHALLENGE_TITLE.fullmatch(document.title):
        return True
    said = f"{document.title} {text}".lower()
    return any(phrase in said for phrase in _CHALLENGE_PHRASES)


def _cure() -> str:
    if on_lambda():
        return (
            "Many sites refuse AWS's addresses. If it answers at home, add `place: home` and "
            "run `scrapline up --place home` there."
        )
    return _CURE
