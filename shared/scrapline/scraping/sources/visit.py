"""What one run knows about its request, by HTTP and in the browser alike.

It decides where secrets may go, and keeps the site's rules.
"""

import json
import re
import time
from collections.abc import Callable
from urllib.parse import parse_qs, urlencode, urlsplit

from scrapline.domain import limits
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.spec import bodies
from scrapline.domain.spec.placeholders import SECRET, Resolver, map_text
from scrapline.net.address import Guard, Target
from scrapline.net.http import USER_AGENT, Response, basic_credentials, exchange
from scrapline.scraping.documents.page import Page
from scrapline.scraping.job import Job
from scrapline.scraping.sources.robots import check_robots

REDIRECT_STATUSES = (301, 302, 303, 307, 308)
_CREDENTIAL_HEADERS = ("authorization", "cookie", "host")
_LONGEST_REST_SECONDS = 60  # between runs; a tick lingers, and is billed, while a host rests


class Visit:
    def __init__(self, job: Job, resolver: Resolver) -> None:
        keys = job.spec.keys
        self.job, self.resolver, self.deadline = job, resolver, job.deadline
        self.home = Target.parse(resolver.url(job.spec.url))
        self.proxy = Target.parse(resolver.url(keys["proxy"])) if "proxy" in keys else None
        if self.proxy and self.proxy.scheme != "http":
            raise ScrapeError(
                ErrorCode.BAD_REQUEST,
                "The proxy's secret must hold an http:// address.",
                permanent=True,
            )
        self.guard = Guard.trusting(self.home, self.proxy)
        self.page: Page | None = None  # the last one seen, as evidence
        self.screenshot: bytes | None = None
        self.crawl_delay = 0.0
        self._headers: dict[str, str] = {}
        self._home_headers: dict[str, str] = {}
        self._last_fetch: dict[str, float] = {}
        for name, template in keys.get("headers", {}).items():
            private = SECRET.search(template) or name.lower() in _CREDENTIAL_HEADERS
            headers = self._home_headers if private else self._headers
            headers[name] = resolver.text(template).strip()
        if self.home.auth:
            self._home_headers["Authorization"] = basic_credentials(self.home.auth)
            resolver.hide(self._home_headers["Authorization"].removeprefix("Basic "))

    def headers_for(self, target: Target) -> dict[str, str]:
        return self._headers | (self._home_headers if target.is_within(self.home) else {})

    def public_header(self, wanted: str) -> str:
        """One of the scrap's headers that any origin may see, or nothing."""
        return next((value for name, value in self._headers.items() if name.lower() == wanted), "")

    def page_param(self, target: Target) -> str | None:
        """The value of `pages.param` in an address, or else as written in the body."""
        pages, body = self.job.spec.pages, self.job.spec.keys.get("body")
        if not (pages and pages.param):
            return None
        written = body.get(pages.param) if isinstance(body, dict) else None
        values = parse_qs(urlsplit(target.url).query).get(pages.param, [written])
        return None if values[0] is None else str(values[0])

    def body(self, target: Target) -> tuple[bytes, str] | None:
        """The request's body and its default media type."""
        template, pages = self.job.spec.keys.get("body"), self.job.spec.pages
        if template is None:
            return None
        named = bodies.named_type(self._headers)
        if isinstance(template, str):
            text = bodies.fill_body(template, named, self.resolver.lookup)
            return text.encode(), bodies.syntax_of(template, named)
        data = map_text(template, self.resolver.text)
        if not isinstance(data, dict):
            return json.dumps(data).encode(), bodies.JSON
        if pages and pages.param in data and target != self.home:
            value = self.page_param(target) or ""
            as_number = isinstance(data[pages.param], int) and re.fullmatch("[0-9]{1,18}", value)
            data[pages.param] = int(value) if as_number else value
        if bodies.FORM in named:
            fields = {name: "" if value is None else value for name, value in data.items()}
            return urlencode(fields, doseq=True).encode(), bodies.FORM
        return json.dumps(data).encode(), bodies.JSON

    def refuse_leak(self, target: Target, body: bytes | None = None) -> None:
        """For a redirect or a next link, which the site chose and the user did not."""
        carried = target.url + (body or b"").decode(errors="replace")
        if not target.is_within(self.home) and self.resolver.reveals_secret(carried):
            raise ScrapeError(
                ErrorCode.SECRET_LEAK,
                f"The site points to {target.origin} in a way that would send it a secret. "
                "If you trust that origin, use it as the scrap's `url`.",
                permanent=True,
            )

    def ask_robots(self, target: Target, *, pace: bool) -> None:
        """With `pace`, also wait out the site's crawl delay since this run's last page."""
        if not self.job.spec.keys.get("robots", True):
            return
        delay = check_robots(target, self._fetch_robots)
        self.crawl_delay = max(self.crawl_delay, min(delay, _LONGEST_REST_SECONDS))
        if pace:
            wait = self._last_fetch.get(target.origin, -delay) + delay - time.monotonic()
            if wait >= self.deadline.remaining():
                raise self.deadline.error(f", as robots.txt asks for {delay:g} s between pages")
            time.sleep(max(0, wait))
            self._last_fetch[target.origin] = time.monotonic()

    def follow(
        self, target: Target, fetch: Callable[[Target], Response]
    ) -> tuple[Target, Response]:
        for _ in range(limits.REDIRECTS + 1):
            response = fetch(target)
            if response.status not in REDIRECT_STATUSES or "Location" not in response.headers:
                return target, response
            location = response.headers["Location"].encode("latin-1").decode(errors="replace")
            target = target_of(location, Page(target.url, ""))
        raise too_many_redirects(target)

    def send(
        self, method: str, target: Target, headers: dict[str, str], body: bytes | None = None
    ) -> Response:
        return exchange(
            method,
            target,
            headers,
            body,
            guard=self.guard,
            deadline=self.deadline,
            proxy=self.proxy,
        )

    def _fetch_robots(self, target: Target) -> Response:
        agent = {"User-Agent": self.public_header("user-agent") or USER_AGENT}
        return self.follow(target, lambda hop: self.send("GET", hop, agent))[1]


def target_of(link: str, page: Page) -> Target:
    try:
        return Target.parse(page.absolute(link))
    except ValueError:  # malformed, which parsing it alone reports by name
        return Target.parse(link)


def too_many_redirects(target: Target) -> ScrapeError:
    return ScrapeError(
        ErrorCode.REDIRECTS,
        f"{target.url} went past the limit of {limits.REDIRECTS} redirects. It may need a login.",
    )
