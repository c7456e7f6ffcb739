"""Recognising a site's login page, which would otherwise pass for a page that has changed."""

from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.snapshots import Snapshot
from scrapline.domain.spec.recipe import Login
from scrapline.net.address import Target
from scrapline.scraping.documents.decoding import decode
from scrapline.scraping.documents.html import HtmlDocument
from scrapline.scraping.documents.selectors import parse_selector


def refuse_login_page(snapshot: Snapshot, login: Login, login_page: Target, home: Target) -> None:
    here = _without_query(snapshot.url)
    led_there = here == _without_query(login_page.url) != _without_query(home.url)
    if led_there or (b"password" in snapshot.body.lower() and shows_the_form(snapshot, login)):
        raise ScrapeError(ErrorCode.LOGIN, f"The site asks for a login at {here}.")


def shows_the_form(snapshot: Snapshot, login: Login) -> bool:
    """With every box that the steps fill in. A form to change a password has several for one."""
    root = HtmlDocument(snapshot.url, decode(snapshot.body, snapshot.content_type)).root

    def shown(selector: str) -> int:
        return sum(node.is_shown(price=False) for node in root.select(parse_selector(selector)))

    boxes = [selector for step in login.steps if not step.optional for selector in step.fill or ()]
    return shown("input[type=password i]") == 1 and all(map(shown, boxes))


def _without_query(url: str) -> str:
    return url.partition("#")[0].partition("?")[0].rstrip("/")
