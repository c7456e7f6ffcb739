"""Snapshots by plain HTTP."""

from collections.abc import Mapping
from dataclasses import replace

from scrapline.domain.hashing import fingerprint
from scrapline.domain.snapshots import Snapshot
from scrapline.net.address import Target
from scrapline.net.http import Response
from scrapline.scraping.sources.redirects import follow, refresh_link
from scrapline.scraping.sources.source import Request
from scrapline.scraping.sources.visit import Visit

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
    def __init__(self, visit: Visit, validator: Mapping[str, str] | None = None) -> None:
        self._visit, self._validator = visit, validator or {}

    def fetch(self, request: Request) -> Snapshot:
        visit, first = self._visit, request.target
        assert first  # a scrap that clicks is always read in the browser
        method, body = visit.recipe.http_method, visit.outgoing.body(request.param)
        refreshed: list[Snapshot] = []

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
            visit.cookies.keep(target, response)
            if response.status == 303 or (response.status in (301, 302) and method == "POST"):
                method, body = "GET", None
            return response

        def refresh(target: Target, response: Response) -> str | None:
            nonlocal method, body
            if link := refresh_link(snapshot := _snapshot(target, response)):
                # A challenge page often refreshes, and is not to be evaded.
                visit.check(snapshot, first)
                refreshed.append(snapshot)
                method, body = "GET", None
            return link

        final, response = follow(first, hop, refresh)
        if response.status == 304 and self._conditions(final):
            raise NotModified
        snapshot = replace(_snapshot(final, response), as_read_before=next(iter(refreshed), None))
        visit.check(snapshot, first)
        return snapshot

    def _conditions(self, target: Target) -> dict[str, str]:
        # A redirect may now lead to another file, of which the old one's date says nothing.
        if self._validator.get("url") != fingerprint(target.url):
            return {}
        known = self._validator
        return {ask: known[name] for name, ask in _CONDITIONS.items() if name in known}

    def _with_cookies(self, target: Target, headers: dict[str, str]) -> dict[str, str]:
        if (kept := self._visit.cookies.header_for(target)) is None:
            return headers
        typed = [headers.pop(name) for name in list(headers) if name.lower() == "cookie"]
        return headers | {"Cookie": "; ".join([*typed, kept])}


def _snapshot(target: Target, response: Response) -> Snapshot:
    headers = {name.lower(): value for name, value in response.headers.itermerged()}
    return Snapshot(url=target.url, body=response.body, status=response.status, headers=headers)


def _is_plain(value: str) -> bool:
    return 0 < len(value) < 200 and value.isascii() and value.isprintable()
