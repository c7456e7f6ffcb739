"""Recognising a site's login page, which would otherwise pass for a page that has changed."""

import re
from typing import Literal
from urllib.parse import parse_qsl, urlsplit

from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.snapshots import Snapshot
from scrapline.domain.spec.recipe import Login
from scrapline.fetch.net.address import Target
from scrapline.page.documents.charsets import decode
from scrapline.page.documents.html import HtmlDocument
from scrapline.page.documents.selectors import parse_selector

_NAMED_LIKE_ONE = re.compile(
    r"(?<![a-z])(log[-_]?(in|on)|sign[-_]?(in|on)|sso|o?auth)(?![a-z])", re.I
)
_OF_A_LAPSE = (401, 403, 419, 440)  # Laravel and IIS have the last two
_LOG_OUT = re.compile(
    r"(log|sign) ?(out|off)|abmelden|ausloggen|(se )?déconne\w+|cerrar sesión|esci|sair|uitloggen",
    re.I,
)
_LOG_IN = re.compile(
    r"(log|sign) ?(in|on)|anmelden|einloggen|(se )?conne\w+|iniciar sesión|accedi|entrar|inloggen",
    re.I,
)


def asks_for_a_login(error: ScrapeError) -> bool:
    return error.code == ErrorCode.LOGIN or error.status in _OF_A_LAPSE


def refuse_login_page(snapshot: Snapshot, login: Login, login_page: Target, asked: Target) -> None:
    led_there = _is_for_logging_in(snapshot.url, login_page) and not _is_for_logging_in(
        asked.url, login_page
    )
    if led_there or (b"password" in snapshot.body.lower() and shows_the_form(snapshot, login)):
        here = snapshot.url.partition("?")[0]
        raise ScrapeError(ErrorCode.LOGIN, f"The site asks for a login at {here}.")


def taken_for(snapshot: Snapshot) -> Literal["member", "stranger"] | None:
    """By whether the page offers to log out or to log in. None if it offers neither, or both."""
    if "html" not in snapshot.content_type:
        return None
    root = HtmlDocument(snapshot.url, decode(snapshot.body, snapshot.content_type)).root
    controls = (
        node for node in root.select(parse_selector("a, button")) if node.is_shown(price=False)
    )
    labels = [node.text() for node in controls]
    log_in, log_out = (any(map(words.fullmatch, labels)) for words in (_LOG_IN, _LOG_OUT))
    return None if log_in == log_out else "member" if log_out else "stranger"


def shows_the_form(snapshot: Snapshot, login: Login) -> bool:
    """With every box that the steps fill in. A form to change a password has several for one."""
    root = HtmlDocument(snapshot.url, decode(snapshot.body, snapshot.content_type)).root

    def shown(selector: str) -> int:
        return sum(node.is_shown(price=False) for node in root.select(parse_selector(selector)))

    boxes = [selector for step in login.steps if not step.optional for selector in step.fill or ()]
    return shown("input[type=password i]") == 1 and all(map(shown, boxes))


def _is_for_logging_in(url: str, login_page: Target) -> bool:
    """The form is often at another address than the one that it is sent to."""
    here, there = urlsplit(url), urlsplit(login_page.url)
    same_path = (here.netloc, here.path.rstrip("/")) == (there.netloc, there.path.rstrip("/"))
    same_query = set(parse_qsl(there.query)) <= set(parse_qsl(here.query))
    return (same_path and same_query) or bool(_NAMED_LIKE_ONE.search(here.netloc + here.path))
