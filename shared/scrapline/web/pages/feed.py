"""Changes across scraps, newest first."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from scrapline.domain.errors import BadInputError, quoted
from scrapline.manage import catalogue, feed
from scrapline.web.renderer import render
from scrapline.web.services import page_number, runtime, search_text, whole_number

_KINDS = ("added", "changed", "removed")


def changes(request: Request) -> Response:
    db = runtime(request).db
    name, tag, kind = (search_text(request, key) or None for key in ("scraps", "tag", "kind"))
    if kind not in (None, *_KINDS):
        raise BadInputError(f"A change is added, changed or removed, and not {quoted(kind)}.")
    start = whole_number(request, "from", (page_number(request) - 1) * feed.ON_A_PAGE, 0, 10**7)
    search = search_text(request)
    return render(
        request,
        "changes.html",
        feed=feed.page(db, start, name=name, tag=tag, kind=kind, search=search),
        start=start,
        is_filtered=bool(name or tag or kind or search),
        tags=[one.tag for one in catalogue.tags(db)],
        kinds=_KINDS,
    )


ROUTES = [Route("/changes", changes)]
