"""Downloading the items, changes or history of a scrap or of a tag."""

from collections.abc import Iterator
from itertools import islice
from typing import Any
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from scrapline.domain.errors import NotFoundError
from scrapline.domain.items import Item
from scrapline.domain.scheduling.scrap import iso
from scrapline.manage import history
from scrapline.manage.export import of_items, of_rows
from scrapline.manage.lookup import find_scraps
from scrapline.web.pages import rows
from scrapline.web.services import client, named_scrap, path_value, runtime
from scrapline.web.tables import TableRow, as_asked

_MEDIA = {"csv": "text/csv", "jsonl": "application/jsonl"}
_LINES_AT_ONCE = 1000


def of_scrap(request: Request) -> Response:
    name = path_value(request, "name")
    if not _is_of_a_table(request):
        return _download(request, name, _whole(request, name=name))
    scrap = named_scrap(request)
    found = rows.of_listing(request, scrap, history.items(runtime(request).db, scrap))
    items = [row.item | _when_removed(row) for row in as_asked(request, found)]
    return _download(request, name, of_items(items, _asked(request)[1]))


def of_tag(request: Request) -> Response:
    tag = path_value(request, "tag")
    if not _is_of_a_table(request):
        return _download(request, tag, _whole(request, tag=tag))
    found = list(rows.of_scraps(request, find_scraps(runtime(request).db, None, tag)))
    named = [history.item_row(row.scrap, row.item) for row in as_asked(request, found) if row.scrap]
    return _download(request, tag, of_rows(named, _asked(request)[1]))


def saved_as(file: str) -> dict[str, str]:
    name = quote(file.replace("/", "-"), safe="")
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}


def _asked(request: Request) -> tuple[Any, Any]:
    subject, _, form = request.path_params["file"].partition(".")
    if subject not in ("items", "changes", "history") or form not in _MEDIA:
        raise NotFoundError("Export items, changes or history, as .csv or .jsonl.")
    return subject, form


def _is_of_a_table(request: Request) -> bool:
    """Items come as their page shows them: searched, sorted, or the removed ones."""
    is_narrowed = any(request.query_params.get(name) for name in ("q", "sort", "removed"))
    return is_narrowed and _asked(request)[0] == "items"


def _when_removed(row: TableRow) -> Item:
    return {"removed_at": iso(row.removed_at)} if row.removed_at else {}


def _whole(request: Request, *, name: str | None = None, tag: str | None = None) -> Iterator[str]:
    subject, form = _asked(request)
    return client(request).export(name, form, tag=tag, of=subject)


def _download(request: Request, title: str, lines: Iterator[str]) -> Response:
    headers = saved_as(f"{title}-{request.path_params['file']}")
    return StreamingResponse(chunks(lines), 200, headers, _MEDIA[_asked(request)[1]])


def chunks(lines: Iterator[str]) -> Iterator[str]:
    """Each costs a hop between threads, which is far more than a line does."""
    while chunk := "".join(islice(lines, _LINES_AT_ONCE)):
        yield chunk


ROUTES = [
    Route("/scraps/{name}/export/{file}", of_scrap),
    Route("/tags/{tag}/export/{file}", of_tag),
]
