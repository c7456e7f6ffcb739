"""robots.txt, by RFC 9309, with Crawl-delay."""

import re
import time
from collections.abc import Callable

from protego import Protego

from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.fetch.net.address import Target
from scrapline.fetch.net.http import Response

AGENT = "scrapline"
_BYTES_READ = 512 * 1024
_CACHE_SECONDS, _CACHE_SIZE = 24 * 3600, 256  # a day is the longest that the RFC allows
_LONGEST_REST_SECONDS = 60  # a tick lingers, and is billed, while a host rests
_USER_AGENT = re.compile(
    r"(?P<start>(?:^|(?<=[\r\n]))[ \t]*user[- ]?agent[ \t]*[: \t][ \t]*)"
    r"(?P<token>\*(?!\w)|[\w-]*)[^\r\n]*",
    re.I,
)

_cache: dict[str, tuple[float, Protego]] = {}


class Robots:
    """The rules of the sites that one run visits."""

    def __init__(
        self, fetch: Callable[[Target], Response], deadline: Deadline, *, obeyed: bool
    ) -> None:
        self._fetch, self._deadline, self._obeyed = fetch, deadline, obeyed
        self._last_fetch: dict[str, float] = {}
        self.rest = 0.0  # the seconds that the host should have before its next run

    def allow(self, target: Target) -> float:
        """Returns the crawl delay. Raises if the site forbids this page."""
        delay = _check(target, self._fetch) if self._obeyed else 0
        self.rest = max(self.rest, min(delay, _LONGEST_REST_SECONDS))
        return delay

    def wait_for_turn(self, target: Target) -> None:
        """Also waits out the crawl delay since this run's last page from that site."""
        delay = self.allow(target)
        wait = self._last_fetch.get(target.origin, -delay) + delay - time.monotonic()
        if wait >= self._deadline.remaining():
            raise self._deadline.error(f", as robots.txt asks for {delay:g} s between pages")
        if wait > 0:
            time.sleep(wait)
        self._last_fetch[target.origin] = time.monotonic()


def parse_robots(body: bytes, agent: str = AGENT) -> Protego:
    # Some files start with only part of a byte order mark.
    body = re.sub(rb"^\xef\xbb?\xbf?", b"", body[:_BYTES_READ])

    def by_product_token(line: re.Match[str]) -> str:
        """Protego alone would take `Scrap` for this robot, and `Scrapline/1.0` for another."""
        token = line["token"].lower()
        return line["start"] + (token if token in (agent.lower(), "*") else "another/robot")

    return Protego.parse(_USER_AGENT.sub(by_product_token, body.decode(errors="replace")))


def _check(target: Target, fetch: Callable[[Target], Response]) -> float:
    """Returns the delay that the site asks for between pages. Raises if it forbids this one."""
    fetched_at, rules = _cache.get(target.origin, (0, None))
    if rules is None or time.monotonic() - fetched_at > _CACHE_SECONDS:
        rules = _fetch_rules(target, fetch)
        if len(_cache) >= _CACHE_SIZE:
            _cache.clear()
        _cache[target.origin] = time.monotonic(), rules
    if not rules.can_fetch(target.url, AGENT):
        # A refusal ends the fire, so the next one should see a file that has been mended.
        _cache.pop(target.origin, None)
        raise ScrapeError(
            ErrorCode.ROBOTS,
            f"{target.origin}/robots.txt disallows {target.path}. "
            "If the site's owner has allowed you, set `robots: false`.",
            permanent=True,
        )
    return float(rules.crawl_delay(AGENT) or 0)


def _fetch_rules(target: Target, fetch: Callable[[Target], Response]) -> Protego:
    try:
        answer = fetch(Target(target.scheme, target.host, target.port, "/robots.txt"))
    except ScrapeError as error:
        if error.code == ErrorCode.REDIRECTS:  # the RFC counts this as having no file
            return parse_robots(b"")
        raise
    if answer.status >= 500:
        raise ScrapeError(
            ErrorCode.HTTP_STATUS,
            f"{target.origin}/robots.txt answered {answer.status}, so the site's rules are "
            "unknown and nothing was fetched. The site is having trouble.",
        )
    return parse_robots(answer.body if 200 <= answer.status < 300 else b"")
