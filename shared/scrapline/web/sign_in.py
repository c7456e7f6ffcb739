"""Browsers sign in with the token and get a session. Programs send it with each request."""

import re
from datetime import UTC, datetime
from urllib.parse import urlencode

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from scrapline.manage import access
from scrapline.web.renderer import render
from scrapline.web.services import Fields, posted, runtime, token

_CHALLENGE = 'Bearer realm="Scrapline"'
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


def require_token(request: Request) -> None:
    """Raises HTTPException unless the request has the token or a session."""
    cookie = request.cookies.get(_cookie_name(request))
    if cookie and access.is_signed_in(
        runtime(request).db, token(request), cookie, datetime.now(UTC)
    ):
        return
    given = re.sub(r"(?i)^bearer +", "", request.headers.get("authorization", ""))
    if given and _is_the_token(request, given):
        return
    raise HTTPException(
        401,
        "This needs the dashboard's token. Send it as `Authorization: Bearer TOKEN`.",
        {"WWW-Authenticate": f'{_CHALLENGE}, error="invalid_token"' if given else _CHALLENGE},
    )


def sign_in_by_link(request: Request) -> Response:
    """It leads on to the same page without the token, which so leaves the address bar."""
    return _sign_in(request, {"token": request.query_params["token"], "then": asked_for(request)})


def asked_for(request: Request) -> str:
    query = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
    return f"{request.scope['path']}?{query}" if query else request.scope["path"]


def sign_in_page(request: Request, status: int, then: str, problem: str | None = None) -> Response:
    response = render(request, "login.html", status, private=True, then=then, problem=problem)
    if status == 401:
        response.headers["WWW-Authenticate"] = _CHALLENGE
    return response


def _ask(request: Request) -> Response:
    return sign_in_page(request, 200, "/")


def _sign_in(request: Request, fields: Fields) -> Response:
    then = fields["then"] if _OWN_PATH.fullmatch(fields.get("then", "")) else "/"
    try:
        if not _is_the_token(request, fields.get("token", "").strip()):
            return sign_in_page(request, 401, then, "That is not the token.")
    except access.TooManyGuessesError as error:
        return sign_in_page(request, 429, then, str(error))
    response = RedirectResponse(then, 303)
    response.set_cookie(
        _cookie_name(request),
        access.sign_in(runtime(request).db, token(request), datetime.now(UTC)),
        max_age=int(access.SESSION_LENGTH.total_seconds()),
        httponly=True,
        samesite="lax",  # so that a link in a mail opens without asking again
        secure=request.scope["scheme"] == "https"
        or request.headers.get("origin", "").startswith("https:"),
    )
    return response


def _sign_out(request: Request, fields: Fields) -> Response:
    cookie, everywhere = request.cookies.get(_cookie_name(request), ""), "everywhere" in fields
    access.sign_out(runtime(request).db, token(request), cookie, everywhere=everywhere)
    response = RedirectResponse("/login", 303)
    response.delete_cookie(_cookie_name(request))
    return response


def _cookie_name(request: Request) -> str:
    """A browser shares cookies between ports, so the demo's dashboard would sign another out."""
    return f"scrapline_session_{request.url.port}" if request.url.port else "scrapline_session"


def _is_the_token(request: Request, given: str) -> bool:
    wanted = token(request)
    # Every account on a laptop has one address, so a wait would let another lock the owner out.
    if not request.app.state.is_guessable:
        return access.is_same_token(wanted, given)
    address = request.client.host if request.client else ""
    return access.is_the_token(runtime(request).db, wanted, given, address, datetime.now(UTC))


ROUTES = [Route("/login", _ask), posted("/login", _sign_in), posted("/logout", _sign_out)]
