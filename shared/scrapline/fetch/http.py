"""Snapshots by plain HTTP."""

from scrapline.domain.snapshots import Snapshot
from scrapline.fetch.net.address import Target
from scrapline.fetch.net.http import Response
from scrapline.fetch.redirects import follow, refresh_link
from scrapline.fetch.source import PageRequest
from scrapline.fetch.validators import NotModified, Validator
from scrapline.fetch.visit import Visit

_ACCEPT = "text/html,application/xhtml+xml,application/json;q=0.9,application/xml;q=0.9,*/*;q=0.8"


class HttpSource:
    def __init__(self, visit: Visit, validator: Validator | None = None) -> None:
        self._visit, self._validator = visit, validator or Validator()

    def fetch(self, request: PageRequest) -> Snapshot:
        with self._visit.until(request.deadline):
            return self._fetch(request)

    def _fetch(self, request: PageRequest) -> Snapshot:
        visit, first = self._visit, request.target
        assert first  # a scrap that clicks is always read in the browser
        method, body = visit.recipe.http_method, visit.outbound.body(request.param)

        def hop(target: Target) -> Response:
            nonlocal method, body
            content = body[0] if body else None
            visit.outbound.refuse_leak(target, content)
            if target is first:
                visit.robots.wait_for_turn(target)
            else:
                visit.robots.allow(target)
            headers = {"Accept": _ACCEPT, **self._validator.conditions(target.url)}
            if body:
                headers["Content-Type"] = body[1]
            headers |= visit.outbound.headers_for(target)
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
                method, body = "GET", None
            return link

        final, response = follow(first, hop, refresh)
        if response.status == 304 and self._validator.conditions(final.url):
            raise NotModified
        snapshot = _snapshot(final, response)
        visit.check(snapshot, first)
        if self._validator.vouches_for(snapshot):
            raise NotModified
        return snapshot

    def _with_cookies(self, target: Target, headers: dict[str, str]) -> dict[str, str]:
        typed = [headers.pop(name) for name in list(headers) if name.lower() == "cookie"]
        cookies = self._visit.cookies.header_for(target, "; ".join(typed))
        return headers | ({"Cookie": cookies} if cookies else {})


def _snapshot(target: Target, response: Response) -> Snapshot:
    headers = {name.lower(): value for name, value in response.headers.itermerged()}
    return Snapshot(url=target.url, body=response.body, status=response.status, headers=headers)
