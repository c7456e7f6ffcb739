"""Add by URL: look at a page, adjust its YAML against a preview, and save."""

import re
from collections.abc import Callable
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.errors import (
    BadInputError,
    ErrorCode,
    InvalidScrapError,
    ScrapeError,
    UnavailableError,
)
from scrapline.domain.hints import Hints
from scrapline.domain.spec.spec import Spec
from scrapline.files.reader import read_keys, read_text
from scrapline.files.writer import starter
from scrapline.manage.apply import add
from scrapline.results import ScrapeResult, scrape_result
from scrapline.web.rendering import render, scrap_url
from scrapline.web.services import form, runtime

_SOURCE = "editor"


def blank(request: Request) -> Response:
    return render(request, "add.html", url="", text=None, answer=None, errors=[])


def look(request: Request, fields: dict[str, str]) -> Response:
    url = fields.get("url", "").strip()
    try:
        spec = read_keys({"url": url or None}, _SOURCE)[1]
    except BadInputError as error:
        return render(
            request, "add.html", 400, url=url, text=None, answer=None, errors=_by_line(error, "")
        )
    answer = _scrape(request, spec, hints=Hints())
    text = starter(answer.spec or spec.keys, _name_for(spec))
    return render(request, "add.html", url=url, text=text, answer=answer, errors=[])


def preview(request: Request, fields: dict[str, str]) -> Response:
    """The whole page for a form, and only the parts that change for the editor's script."""
    text, answer, errors = fields.get("yaml", ""), None, []
    try:
        answer = _scrape(request, read_text(text, _SOURCE)[0].spec)
    except BadInputError as error:
        errors = _by_line(error, text)
    template = "preview.html" if "live" in fields else "add.html"
    return render(
        request, template, url=fields.get("url", ""), text=text, answer=answer, errors=errors
    )


def save(request: Request, fields: dict[str, str]) -> Response:
    text = fields.get("yaml", "")
    try:
        scraps = read_text(text, _SOURCE)
        specs, parts = {scrap.name: scrap.spec for scrap in scraps}, runtime(request)
        add(parts.db, specs, parts.secrets, "dashboard")
    except (BadInputError, UnavailableError) as error:
        # The page comes back with the text in it, so that nothing typed is lost.
        code = 400 if isinstance(error, BadInputError) else 503
        return render(
            request,
            "add.html",
            code,
            url=fields.get("url", ""),
            text=text,
            answer=None,
            errors=_by_line(error, text),
        )
    return RedirectResponse(f"{scrap_url(scraps[0].name)}?done=add", 303)


def _scrape(request: Request, spec: Spec, hints: Hints | None = None) -> ScrapeResult:
    """In a worker process: a page is never parsed in the dashboard's own."""
    try:
        return runtime(request).dry_run("preview", spec, hints=hints)
    except UnavailableError as error:
        return scrape_result(
            "preview", Scraped(error=ScrapeError(ErrorCode.UNAVAILABLE, str(error)))
        )


def _name_for(spec: Spec) -> str:
    words = re.findall(
        r"[\w-]+", urlsplit(spec.url).path.rstrip("/").rpartition("/")[2].partition(".")[0]
    )
    return "-".join(words)[:60] or spec.host.removeprefix("www.")


def _by_line(error: Exception, text: str) -> list[tuple[int | None, str, str]]:
    """Each problem as its line's number, that line, and the message."""
    if not isinstance(error, InvalidScrapError):
        return [(None, "", str(error))]
    lines = dict(enumerate(text.splitlines(), 1))
    return [(one.line, lines.get(one.line or 0, ""), one.message) for one in error.problems]


def _posted(path: str, view: Callable[[Request, dict[str, str]], Response]) -> Route:
    async def endpoint(request: Request) -> Response:
        return await run_in_threadpool(view, request, await form(request))

    return Route(path, endpoint, methods=["POST"])


ROUTES = [
    Route("/add", blank),
    _posted("/add", look),
    _posted("/add/preview", preview),
    _posted("/add/save", save),
]
