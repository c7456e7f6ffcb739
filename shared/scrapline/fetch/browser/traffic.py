"""A tab's requests: which are in flight, and what each may carry."""

import re
import time
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from playwright.sync_api import Error, Page, Request, Response, WebSocketRoute

from scrapline.domain.errors import ScrapeError
from scrapline.domain.spec.placeholders import SECRET
from scrapline.fetch.net.address import Target
from scrapline.fetch.sites import is_same_site
from scrapline.fetch.visit import Visit

_BRINGS_DATA = ("xhr", "fetch")
_BRINGS_CONTENT = ("document", "script", *_BRINGS_DATA)
_ONLY_LOOKS = ("Image", "Font", "Media")
# A clear pixel, and not an error, on which a page's script would put another image in its place.
_BLANK = {
    "responseCode": 200,
    "responseHeaders": [
        {"name": "Content-Type", "value": "image/gif"},
        {"name": "Access-Control-Allow-Origin", "value": "*"},
    ],
    "body": "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7",
}


class Traffic:
    def __init__(self, tab: Page, visit: Visit, *, with_looks: bool) -> None:
        self._tab, self._visit = tab, visit
        self._skipped = () if with_looks else _ONLY_LOOKS
        self.in_flight: set[Request] = set()
        self.moved_at = time.monotonic()
        self.data_came_at = 0.0
        self.failed: str | None = None  # the last request for data that went wrong
        self.outage: str | None = None  # likewise, but not one that was only refused
        self.navigation: str | None = None  # the address that the tab last asked for
        self.navigations = 0  # not counting redirects
        self.document: Response | None = None
        self.refusal: ScrapeError | None = None
        self.trusted = [visit.outbound.home]  # the origins that the user typed
        tab.on("request", self._began)
        tab.on("response", self._answered)
        tab.on("requestfinished", self._ended)
        tab.on("requestfailed", self._ended)
        # Playwright's routes keep their headers across a redirect; DevTools asks at every hop.
        self._devtools = tab.context.new_cdp_session(tab)
        self._frame = self._devtools.send("Page.getFrameTree")["frameTree"]["frame"]["id"]
        has_secrets = bool(visit.resolver.spellings or SECRET.search(repr(visit.recipe)))
        if has_secrets and tab.context.browser:
            # The whole browser's, or a popup, a worker or another site's frame would go round it.
            self._devtools = tab.context.browser.new_browser_cdp_session()
            tab.context.route_web_socket(re.compile(""), self._watch_socket)
        self._devtools.on("Fetch.requestPaused", self._paused)
        everything = has_secrets or visit.outbound.headers_for(visit.outbound.home)
        kinds = [{}] if everything else [{"resourceType": k} for k in ("Document", *self._skipped)]
        patterns = [{"urlPattern": "*"} | kind for kind in kinds]
        self._devtools.send("Fetch.enable", {"patterns": patterns})

    @property
    def is_navigating(self) -> bool:
        """Whether the tab has asked for a page that has not yet answered."""
        answered = self.document.request if self.document else None
        return any(self._is_main(request) and request != answered for request in self.in_flight)

    def _watch_socket(self, socket: WebSocketRoute) -> None:
        def leaks(message: str | bytes) -> bool:
            try:
                carried = (
                    message if isinstance(message, bytes) else message.encode(errors="replace")
                )
                self._refuse_leak(Target.parse(socket.url.replace("ws", "http", 1)), carried)
            except ScrapeError:
                return True
            return False

        # One that is never connected stays a stand-in, which sends nothing.
        if not leaks(" ".join(socket.protocols)):
            server = socket.connect_to_server()
            socket.on_message(lambda message: None if leaks(message) else server.send(message))

    def _refuse_leak(self, target: Target, carried: bytes) -> None:
        if not any(map(target.is_within, self.trusted)):
            self._visit.outbound.refuse_leak(target, carried)

    def _began(self, request: Request) -> None:
        if request.resource_type in _BRINGS_CONTENT:
            self.moved_at = time.monotonic()
            if self._is_main(request):
                self.in_flight.clear()
                self.navigation = request.url
                self.navigations += request.redirected_from is None
            self.in_flight.add(request)

    def _answered(self, response: Response) -> None:
        if self._is_main(response.request):
            self.document = response
        elif response.status >= 400 and response.status != 404:
            self._note_failure(response.request, f"answered {response.status}", response.status)

    def _ended(self, request: Request) -> None:
        if request in self.in_flight:
            self.in_flight.discard(request)
            self.moved_at = time.monotonic()
            if request.resource_type in _BRINGS_DATA:
                self.data_came_at = self.moved_at
            if request.failure and "ABORTED" not in request.failure:
                self._note_failure(request, "failed")

    def _note_failure(self, request: Request, what: str, status: int = 500) -> None:
        # Only the site's own: a tracker that fails says nothing about the page.
        if request.resource_type in _BRINGS_DATA and is_same_site(
            self._visit.outbound.home.host, urlsplit(request.url).hostname or ""
        ):
            self.failed = f"The page's request to {request.url} {what}."
            self.outage = self.failed if status >= 500 or status == 429 else self.outage

    def _is_main(self, request: Request) -> bool:
        return request.is_navigation_request() and request.frame == self._tab.main_frame

    def _paused(self, event: dict[str, Any]) -> None:
        request, answer = event["request"], {"requestId": event["requestId"]}
        is_main = event["resourceType"] == "Document" and event.get("frameId") == self._frame
        with suppress(Error):  # the tab may have closed meanwhile
            if event["resourceType"] in self._skipped:
                self._devtools.send("Fetch.fulfillRequest", answer | _BLANK)
                return
            try:
                target = Target.parse(request["url"])
                carried = f"{request.get('postData', '')} {request['headers']}"
                self._refuse_leak(target, carried.encode(errors="replace"))
                if is_main:
                    self._visit.robots.allow(target)
            except ScrapeError as error:
                self.refusal = error if is_main else self.refusal
                self._devtools.send(
                    "Fetch.failRequest", answer | {"errorReason": "BlockedByClient"}
                )
                return
            own = (
                self._visit.outbound.headers_for(target)
                if is_main or target.is_within(self._visit.outbound.home)
                else {}
            )
            if own:
                merged = {name.lower(): value for name, value in (request["headers"] | own).items()}
                answer["headers"] = [
                    {"name": name, "value": value} for name, value in merged.items()
                ]
            self._devtools.send("Fetch.continueRequest", answer)
