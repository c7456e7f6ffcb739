"""The tags, and for each one table of its scraps' latest values."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from scrapline.domain.errors import NotFoundError, quoted
from scrapline.manage import catalogue
from scrapline.manage.lookup import stored_tag
from scrapline.web.renderer import render
from scrapline.web.services import page_number, path_value, runtime
from scrapline.web.tables import TableRow, table_of

_READ_AT_ONCE = 500  # scraps, by name. Searching and sorting are among those.
_ON_A_PAGE = 100


def every_tag(request: Request) -> Response:
    return render(request, "tags.html", tags=catalogue.tags(runtime(request).db))


def one_tag(request: Request) -> Response:
    tag, part = stored_tag(path_value(request, "tag")) or "", page_number(request, "part")
    skip = (part - 1) * _READ_AT_ONCE
    latest, total = catalogue.latest_of_tag(runtime(request).db, tag, skip, _READ_AT_ONCE)
    if not total:
        raise NotFoundError(f"No scrap has the tag {quoted(tag)}. Give it to one by editing it.")
    return render(
        request,
        "tag.html",
        tag=tag,
        table=table_of(
            request, [TableRow(item, scrap=scrap) for scrap, item in latest], _ON_A_PAGE
        ),
        total=total,
        part=part,
        first=skip + 1,
        last=min(skip + _READ_AT_ONCE, total),
    )


ROUTES = [Route("/tags", every_tag), Route("/tags/{tag}", one_tag)]
