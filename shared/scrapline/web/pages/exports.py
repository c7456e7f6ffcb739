"""Downloading the items, changes or history of a scrap or of a tag."""

from collections.abc import Iterator
from itertools import islice
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from scrapline.domain.errors import NotFoundError
from scrapline.web.services import client, path_value

_MEDIA = {"csv": "text/csv", "jsonl": "application/jsonl"}
_LINES_AT_ONCE = 1000


def of_scrap(request: Request) -> Response:
    name = path_value(request, "name")
    return _download(request, name, name=name)


def of_tag(request: Request) -> Response:
    tag = path_value(request, "tag")
    return _download(request, tag, tag=tag)


def _download(
    request: Request, title: str, *, name: str | None = None, tag: str | None = None
) -> Response:
    file = request.path_params["file"]
    subject, _, form = file.partition(".")
    if subject not in ("items", "changes", "history") or form not in _MEDIA:
        raise NotFoundError("Export items, changes or history, as .csv or .jsonl.")
    lines = client(request).export(name, form, tag=tag, of=subject)
    saved_as = quote(f"{title.replace('/', '-')}-{file}", safe="")
    return StreamingResponse(
        chunks(lines),
        media_type=_MEDIA[form],
        headers={"Content-Disposition": f"attachment; filename*=UTF-8''{saved_as}"},
    )


def chunks(lines: Iterator[str]) -> Iterator[str]:
    """Each costs a hop between threads, which is far more than a line does."""
    while chunk := "".join(islice(lines, _LINES_AT_ONCE)):
        yield chunk


ROUTES = [
    Route("/scraps/{name}/export/{file}", of_scrap),
    Route("/tags/{tag}/export/{file}", of_tag),
]
