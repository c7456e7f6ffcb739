"""A snapshot as it may be kept: with no secret, and only the headers that bear on reading it."""

from dataclasses import replace

from scrapline.domain.items import clean
from scrapline.domain.snapshots import SCREENSHOT, Snapshot
from scrapline.domain.spec.resolver import Resolver
from scrapline.scraping.documents.decoding import decode

_HEADERS_KEPT = ("content-type", "content-language")


def masked(snapshot: Snapshot, resolver: Resolver) -> Snapshot:
    body = snapshot.body
    headers = {
        name: clean(resolver.mask_message(snapshot.headers[name]))
        for name in _HEADERS_KEPT
        if name in snapshot.headers
    }
    if resolver.spellings and snapshot.content_type != SCREENSHOT:
        text = decode(body, snapshot.content_type)
        if resolver.reveals_secret(text):
            body = resolver.mask(text).encode(errors="replace")
            media = headers.get("content-type", "").partition(";")[0]
            headers["content-type"] = f"{media}; charset=utf-8"
    url = clean(resolver.mask(snapshot.url))
    return replace(snapshot, url=url, body=body, headers=headers)
