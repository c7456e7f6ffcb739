"""Putting the dashboard together, and serving it."""

import os
import socket
import threading
from ipaddress import ip_address
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from scrapline.domain.errors import BadInputError, NotFoundError, ScraplineError, UnavailableError
from scrapline.local.runtime import Runtime
from scrapline.web import adding, api, openapi, pages
from scrapline.web.gate import TOKEN_COOKIE, Gate, cookie_for, same
from scrapline.web.rendering import render
from scrapline.web.services import form

_SHORTEST_TOKEN = 16
_CAUSES = {404: "There is nothing at this address.", 405: "This address does not take that method."}


def listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        if not ip_address(address[0]).is_loopback and len(_token() or "") < _SHORTEST_TOKEN:
            raise BadInputError(
                f"Binding to {host} opens the dashboard to other machines, so it needs a token. "
                f"Set SCRAPLINE_UI_TOKEN to {_SHORTEST_TOKEN} or more random characters."
            )
        return socket.create_server((str(address[0]), port), family=family)
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise UnavailableError(
            f"Cannot listen on {host}:{port} ({cause}). Pass another --port or --host."
        ) from None


class Server:
    """Serves in the background until it is closed."""

    def __init__(self, runtime: Runtime, listener: socket.socket) -> None:
        config = uvicorn.Config(
            _app(runtime),
            log_level="error",
            lifespan="off",
            ws="none",
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        host, port = listener.getsockname()[:2]
        self.address = f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()

    def check(self) -> None:
        if not self._thread.is_alive():
            raise UnavailableError("The dashboard stopped on an error. Start it again.")

    def close(self) -> None:
        self._server.should_exit = True
        self._thread.join()


def _app(runtime: Runtime) -> Starlette:
    hosts = os.environ.get("SCRAPLINE_UI_HOSTS", "").replace(",", " ").split()
    app = Starlette(
        routes=[
            *api.ROUTES,
            *openapi.ROUTES,
            *adding.ROUTES,
            *pages.ROUTES,
            Route("/login", _login, methods=["POST"]),
            Mount("/static", StaticFiles(directory=Path(__file__).parent / "static")),
        ],
        middleware=[Middleware(Gate, token=_token(), hosts=hosts, refuse=_problem)],
        exception_handlers={ScraplineError: _handle, HTTPException: _handle},
    )
    app.state.runtime = runtime
    return app


def _token() -> str | None:
    return os.environ.get("SCRAPLINE_UI_TOKEN") or None


async def _login(request: Request) -> Response:
    token = _token()
    if not token or not same((await form(request)).get("token", "").strip(), token):
        return render(request, "login.html", 401, private=True, wrong=True)
    response = RedirectResponse("/", 303)
    response.set_cookie(TOKEN_COOKIE, cookie_for(token), httponly=True, samesite="strict")
    return response


def _handle(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _problem(request, error.status_code, _CAUSES.get(error.status_code, error.detail))
    if isinstance(error, NotFoundError):
        return _problem(request, 404, str(error))
    return _problem(request, 400 if isinstance(error, BadInputError) else 503, str(error))


def _problem(request: Request, code: int, message: str) -> Response:
    if request.scope["path"].startswith("/api"):
        return JSONResponse({"error": message}, code)
    return render(
        request,
        "login.html" if code == 401 else "problem.html",
        code,
        private=True,
        code=code,
        message=message,
    )
