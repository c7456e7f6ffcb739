"""Reading pages by plain HTTP."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from scrapline.net.address import Target
from scrapline.net.http import Response
from scrapline.scraping.documents.decoding import decode
from scrapline.scraping.documents.page import Page
from scrapline.scraping.extraction.fields import Reading
from scrapline.scraping.sources.refusals import check_response
from scrapline.scraping.sources.visit import Visit

if TYPE_CHECKING:
    from http.cookiejar import CookieJar

_ACCEPT = "text/html,application/xhtml+xml,application/json;q=0.9,application/xml;q=0.9,*/*;q=0.8"


class NotModified(Exception):
    """The site says that the page is the one the baseline came from."""


class HttpSource:
    """One run's requests. Its cookies last from page to page, and end with it."""

    name = "http"

    def __init__(self, visit: Visit, conditions: dict[str, str] | None = None) -> None:
        self._visit, self._conditions = visit, conditions or {}
        self._jar: CookieJar | None = None

    def read(self, target: Target, extract: Callable[[Page], Reading]) -> Reading:
        visit = self._visit
        method, body = visit.job.spec.method, visit.body(target)

        def fetch(hop: Target) -> Response:
            nonlocal method, body
            visit.refuse_leak(hop, body and body[0])
            visit.ask_robots(hop, pace=hop is target)
            headers = {"Accept": _ACCEPT, **self._conditions}
            if body:
                headers["Content-Type"] = body[1]
            headers |= visit.headers_for(hop)
            response = visit.send(method, hop, self._with_cookies(hop, headers), body and body[0])
            self._keep_cookies(hop, response)
            if response.status == 303 or (response.status in (301, 302) and method == "POST"):
                method, body = "GET", None
            return response

        final, response = visit.follow(target, fetch)
        if response.status == 304 and self._conditions:
            raise NotModified
        text = decode(response.body, response.headers.get("Content-Type", ""))
        visit.page = page = Page(final.url, text, response.headers)
        check_response(page, response.status)
        return extract(page)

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
    from urllib.request import Request

    return Request(target.url)
