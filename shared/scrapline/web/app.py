"""Putting the dashboard together. `server.py` serves it on this machine, `hosted.py` on Lambda."""

import math
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from scrapline.domain.errors import (
    BadInputError,
    BusyError,
    ConflictError,
    NotFoundError,
    ScraplineError,
)
from scrapline.manage.access import TooManyGuessesError
from scrapline.runtime import Runtime
from scrapline.web import api, openapi, shared, sign_in
from scrapline.web.editor import views as editor
from scrapline.web.gate import Gate
from scrapline.web.pages import (
    decisions,
    exports,
    feed,
    ignoring,
    links,
    overview,
    repair,
    revisions,
    run,
    scrap,
    tags,
    versions,
)
from scrapline.web.renderer import render

SHORTEST_TOKEN = 16  # for a dashboard that other machines can reach

_CAUSES = {404: "There is nothing at this address.", 405: "This address does not take that method."}
_STATUSES = {
    NotFoundError: 404,
    ConflictError: 409,
    BusyError: 409,
    TooManyGuessesError: 429,
    BadInputError: 400,
}
# `scrap` is last, since its routes take whatever follows /scraps/ for a name.
_PARTS = (api, openapi, shared, sign_in, editor, overview, feed, tags, links, run)
_OF_A_SCRAP = (decisions, exports, ignoring, repair, revisions, versions, scrap)


def dashboard(
    runtime: Runtime, token: str, hosts: list[str], *, is_guessable: bool = True
) -> Starlette:
    """A token that a person chose `is_guessable`, and wrong guesses at it are slowed."""
    app = Starlette(
        routes=[
            *(route for part in (*_PARTS, *_OF_A_SCRAP) for route in part.ROUTES),
            Mount("/static", StaticFiles(directory=Path(__file__).parent / "static")),
        ],
        middleware=[Middleware(Gate, hosts=hosts, refuse=_problem)],
        exception_handlers={ScraplineError: _problem, HTTPException: _problem},
    )
    app.state.runtime, app.state.token, app.state.is_guessable = runtime, token, is_guessable
    return app


def _problem(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        code, headers = error.status_code, dict(error.headers or {})
        message = _CAUSES.get(code, error.detail)
    else:
        code = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 503)
        message, headers = str(error), {}
    if isinstance(error, TooManyGuessesError):
        headers["Retry-After"] = str(math.ceil(error.wait.total_seconds()))
    response = _page_of(request, code, message)
    response.headers.update(headers)
    return response


def _page_of(request: Request, code: int, message: str) -> Response:
    if request.scope["path"].startswith("/api"):
        return JSONResponse({"error": message}, code)
    if code == 401:
        asked_for = sign_in.asked_for(request)
        return sign_in.sign_in_page(request, 401, asked_for if request.method == "GET" else "/")
    return render(request, "problem.html", code, private=True, code=code, message=message)
