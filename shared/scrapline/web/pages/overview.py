"""Every scrap, the broken ones first."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from scrapline.manage import status
from scrapline.web.renderer import render
from scrapline.web.services import client, page_number, runtime, search_text

_ON_A_PAGE = 50


def overview(request: Request) -> Response:
    db, page, search = runtime(request).db, page_number(request), search_text(request)
    scraps, total = status.search(db, search, (page - 1) * _ON_A_PAGE, _ON_A_PAGE)
    now = status.now(db)
    start = now.replace(minute=0, second=0, microsecond=0)
    fires = status.timeline(db, start) if page == 1 and not search else []
    return render(
        request,
        "overview.html",
        scraps=scraps,
        total=total,
        page=page,
        more=page * _ON_A_PAGE < total,
        search=search,
        status=client(request).status(),
        timeline=[(start + step * status.TIMELINE_STEP, n) for step, n in enumerate(fires)],
        now=now,
    )


def removed(request: Request) -> Response:
    db, page = runtime(request).db, page_number(request)
    found = status.removed(db, (page - 1) * _ON_A_PAGE, _ON_A_PAGE + 1)
    scraps, more = found[:_ON_A_PAGE], len(found) > _ON_A_PAGE
    return render(request, "removed_scraps.html", scraps=scraps, page=page, more=more)


ROUTES = [Route("/", overview), Route("/removed", removed)]
