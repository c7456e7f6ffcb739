"""Snapshots by plain HTTP."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from scrapline.domain.hashing import fingerprint
from scrapline.domain.snapshots import Snapshot
from scrapline.net.address import Target
from scrapline.net.http import Response
from scrapline.scraping.sources.redirects import follow
from scrapline.scraping.sources.refusals import check_response
from scrapline.scraping.sources.source import Request
from scrapline.scraping.sources.visit import Visit

if TYPE_CHECKING:
    from http.cookiejar import CookieJar

_ACCEPT = "text/html,application/xhtml+xml,application/json;q=0.9,application/xml;q=0.9,*/*;q=0.8"
_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


class NotModified(Exception):
    """The site says that the page is the one the baseline came from."""


def validator_of(snapshot: Snapshot) -> dict[str, str] | None:
    """What a later request can ask about, to be told that this page has not changed."""
    headers = snapshot.headers
    found = {name: headers[name] for name in _CONDITIONS if _is_plain(headers.get(name, ""))}
    return found | {"url": fingerprint(snapshot.url)} if found else None


class HttpSource:
    """One run's requests. Its cookies last from page to page, and end with it."""

    def __init__(self, visit: Visit, validator: Mapping[str, str] | None = None) -> None:
        self._visit, self._validator = visit, validator or {}
        self._jar: CookieJar | None = None

    def fetch(self, request: Request) -> Snapshot:
        visit, first = self._visit, request.target
        assert first  # a scrap that clicks is always read in the browser
        method, body = visit.recipe.http_method, visit.outgoing.body(first)

        def hop(target: Target) -> Response:
            nonlocal method, body
            content = body[0] if body else None
            visit.outgoing.refuse_leak(target, content)
            if target is first:
                visit.robots.wait_for_turn(target)
            else:
                visit.robots.allow(target)
            headers = {"Accept": _ACCEPT, **self._conditions(target)}
            if body:
                headers["Content-Type"] = body[1]
            headers |= visit.outgoing.headers_for(target)
            response = visit.send(method, target, self._with_cookies(target, headers), content)
            self._keep_cookies(target, response)
            if response.status == 303 or (response.status in (301, 302) and method == "POST"):
                method, body = "GET", None
            return response

        final, response = follow(first, hop)
        if response.status == 304 and self._conditions(final):
            raise NotModified
        headers = {name.lower(): value for name, value in response.headers.itermerged()}
        visit.last_page = snapshot = Snapshot(
            url=final.url, body=response.body, status=response.status, headers=headers
        )
        check_response(snapshot)
        return snapshot

    def _conditions(self, target: Target) -> dict[str, str]:
        # A redirect may now lead to another file, of which the old one's date says nothing.
        if self._validator.get("url") != fingerprint(target.url):
            return {}
        known = self._validator
        return {ask: known[name] for name, ask in _CONDITIONS.items() if name in known}

    def _with_cookies(self, target: Target, headers: dict[str, str]) -> dict[str, str]:
        if self._jar is None:
            return headers
        self._jar.add_cookie_header(request := _cookie_request(target))
        typed = [headers.pop(name) for name in list(headers) if name.lower() == "cookie"]
        cookies = "; ".join(filter(None, [*typed, request.get_header("Cookie")]))
        return headers | {"Cookie": cookies} if cookies else headers

    def _keep_cookies(self, target: Target, response: Response) -> None:
        if "Set-Cookie" in response.headers:
            from http.cookiejar import CookieJar
            from types import SimpleNamespace

            self._jar = CookieJar() if self._jar is None else self._jar
            answer: Any = SimpleNamespace(info=lambda: response.headers)
            self._jar.extract_cookies(answer, _cookie_request(target))


def _cookie_request(target: Target) -> Any:
    import urllib.request

    return urllib.request.Request(target.url)


def _is_plain(value: str) -> bool:
    return 0 < len(value) < 200 and value.isascii() and value.isprintable()
