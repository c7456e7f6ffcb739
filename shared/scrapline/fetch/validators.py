"""Telling, without reading a page, that it is the one that the baseline came from.

A site may say so with a 304. If it sends the page anyway, the same bytes say so too.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from scrapline.domain.hashes import fingerprint
from scrapline.domain.snapshots import Snapshot

_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
_BEAR_ON_READING = ("content-type", "content-language")


class NotModified(Exception):
    """The page is the one that the baseline came from."""


@dataclass(frozen=True, slots=True)
class Validator:
    """It vouches for one page, at one address, as read by one reader."""

    reader: str = ""
    stored: Mapping[str, str] = field(default_factory=dict)

    def conditions(self, url: str) -> dict[str, str]:
        """The headers that let the site answer 304."""
        # A redirect may now lead to another file, of which the old one's date says nothing.
        if self.stored.get("url") != self._mark_of_address(url):
            return {}
        return {ask: self.stored[name] for name, ask in _CONDITIONS.items() if name in self.stored}

    def vouches_for(self, page: Snapshot) -> bool:
        return "page" in self.stored and self.stored["page"] == self._mark_of_page(page)

    def to_store(self, page: Snapshot) -> dict[str, str]:
        headers = page.headers
        found = {name: headers[name] for name in _CONDITIONS if _is_plain(headers.get(name, ""))}
        if found:
            found["url"] = self._mark_of_address(page.url)
        return found | {"page": self._mark_of_page(page)}

    def _mark_of_address(self, url: str) -> str:
        return fingerprint(f"{self.reader} {url}")

    def _mark_of_page(self, page: Snapshot) -> str:
        headers = [page.headers.get(name) for name in _BEAR_ON_READING]
        return fingerprint(
            f"{self._mark_of_address(page.url)} {headers!a} {fingerprint(page.body)}"
        )


def _is_plain(value: str) -> bool:
    return 0 < len(value) < 200 and value.isascii() and value.isprintable()
