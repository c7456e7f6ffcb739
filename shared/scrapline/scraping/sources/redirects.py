"""Following redirects, for pages and for robots.txt alike."""

from collections.abc import Callable

from scrapline.domain import limits
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.net.address import Target
from scrapline.net.http import Response
from scrapline.scraping.documents.document import resolve

_STATUSES = (301, 302, 303, 307, 308)


def follow(target: Target, fetch: Callable[[Target], Response]) -> tuple[Target, Response]:
    for _ in range(limits.REDIRECTS + 1):
        response = fetch(target)
        if response.status not in _STATUSES or "Location" not in response.headers:
            return target, response
        location = response.headers["Location"].encode("latin-1").decode(errors="replace")
        target = target_of(location, target.url)
    raise too_many_redirects(target)


def target_of(link: str, base: str) -> Target:
    try:
        return Target.parse(resolve(base, link))
    except ValueError:  # malformed, which parsing it alone reports by name
        return Target.parse(link)


def too_many_redirects(target: Target) -> ScrapeError:
    return ScrapeError(
        ErrorCode.REDIRECTS,
        f"{target.url} went past the limit of {limits.REDIRECTS} redirects. It may need a login.",
    )
