"""Following redirects, for pages and for robots.txt alike. A library would not check each hop."""

import re
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import quote

from scrapline.domain import limits
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.snapshots import Snapshot
from scrapline.fetch.net.address import Target
from scrapline.fetch.net.http import Response
from scrapline.page.documents.charsets import decode_as, encoding_of
from scrapline.page.documents.document import resolve
from scrapline.page.documents.html import HtmlDocument
from scrapline.page.documents.visible import lineage

_STATUSES = (301, 302, 303, 307, 308)
_ASCII = "".join(map(chr, range(128)))
_MAY_REFRESH = re.compile(rb"""http-equiv\s*=\s*["']?refresh""")
_REFRESH = re.compile(r"\s*(?P<wait>\d{1,9})[\d.]*[\s;,]+(url\s*=)?(?P<link>.*)", re.I | re.S)
_LONGEST_WAIT = 10


def follow(
    target: Target,
    fetch: Callable[[Target], Response],
    refresh: Callable[[Target, Response], str | None] = lambda _target, _response: None,
) -> tuple[Target, Response]:
    """`refresh` says where a page that is no redirect still sends its reader."""
    for _ in range(limits.REDIRECTS + 1):
        response = fetch(target)
        if response.status in _STATUSES and "Location" in response.headers:
            location, *others = dict.fromkeys(response.headers.getlist("Location"))
            if others:  # a browser takes a repeat of the same one, and refuses this
                problem = f"{target.url} redirects to several addresses at once. Give one as `url`."
                raise ScrapeError(ErrorCode.BAD_RESPONSE, problem)
            # Its bytes go back as they came, whatever their encoding.
            link = quote(location, safe=_ASCII, encoding="latin-1")
        elif onward := refresh(target, response):
            link = onward
        else:
            return target, response
        target = target_of(link, target.url)
    raise too_many_redirects(target)


def refresh_link(snapshot: Snapshot) -> str | None:
    """Where it sends a browser at once. A longer wait is a session's timeout, or a reload."""
    contents, base = [snapshot.headers.get("refresh", "")], snapshot.url
    encoding = "utf-8"
    is_html = "html" in (snapshot.content_type or "html")
    if is_html and _MAY_REFRESH.search(snapshot.body[: limits.MB].lower()):  # it is in the head
        encoding = encoding_of(snapshot.body, snapshot.content_type)
        page = HtmlDocument(snapshot.url, decode_as(snapshot.body, encoding))
        tags, base = page.tree.css('meta[http-equiv="refresh" i]'), page.base
        with_scripts = (t for t in tags if all(node.tag != "noscript" for node in lineage(t)))
        contents += [tag.attrs.sget("content") for tag in with_scripts]
    for found in filter(None, map(_REFRESH.fullmatch, contents)):
        if int(found["wait"]) <= _LONGEST_WAIT and (link := found["link"].strip("'\" ")):
            with suppress(ScrapeError):
                there = target_of(link, base, encoding)
                return None if there == Target.parse(snapshot.url) else there.url
    return None


def target_of(link: str, base: str, encoding: str = "utf-8") -> Target:
    try:
        return Target.parse(resolve(base, link, encoding))
    except ValueError:  # malformed, which parsing it alone reports by name
        return Target.parse(link)


def too_many_redirects(target: Target) -> ScrapeError:
    return ScrapeError(
        ErrorCode.REDIRECTS,
        f"{target.url} went past the limit of {limits.REDIRECTS} redirects. It may need a login.",
    )
