"""A snapshot as it may be kept: with no secret, and only the headers that bear on reading it."""

import re
from contextlib import suppress
from dataclasses import replace

from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ScrapeError
from scrapline.domain.items import clean
from scrapline.domain.snapshots import SCREENSHOT, SERVED_AS, Snapshot
from scrapline.domain.spec.credentials import MASK
from scrapline.domain.spec.resolver import Resolver
from scrapline.page.documents.charsets import decode
from scrapline.page.documents.formats import as_text_format

_HEADERS_KEPT = ("content-type", "content-language", "link", SERVED_AS)
_STRING_OR_MASK = re.compile(rf'"(?:\\.|[^"\\])*+"|((?<![\d.])[-\d.]*+{re.escape(MASK)}[\d.eE+*]*)')


def masked(snapshot: Snapshot, resolver: Resolver, deadline: Deadline) -> Snapshot | None:
    """None if it cannot be looked into for secrets."""
    if resolver.spellings and snapshot.content_type != SCREENSHOT:
        readable = None
        with suppress(ScrapeError):
            readable = as_text_format(snapshot, deadline)
        if readable is None:
            return None
        text = decode(readable.body, readable.content_type)
        if resolver.reveals_secret(text):
            media = readable.content_type.partition(";")[0]
            snapshot = replace(
                snapshot,
                body=_still_json(resolver.mask(text)).encode(errors="replace"),
                headers={**snapshot.headers, "content-type": f"{media}; charset=utf-8"},
            )
    headers = {
        name: clean(resolver.mask_message(snapshot.headers[name]))
        for name in _HEADERS_KEPT
        if name in snapshot.headers
    }
    url = clean(resolver.mask(snapshot.url))
    return replace(snapshot, url=url, headers=headers)


def _still_json(text: str) -> str:
    """Where a masked secret was a number, it has to become a string."""
    if not re.match(r'\s*[\[{]\s*[\[{"\d*]', text):
        return text
    return _STRING_OR_MASK.sub(lambda found: f'"{MASK}"' if found[1] else found[0], text)
