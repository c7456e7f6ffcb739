"""What every request passes first: a known Host, the same origin for writes, and the token."""

import socket
from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_address

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from scrapline.domain.errors import ScraplineError
from scrapline.manage import shares
from scrapline.web.sign_in import require_token, sign_in_by_link

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


_SIGN_IN_PAGE = {"/login", "/static/style.css", "/static/icon.svg", "/static/page.js"}


class Gate:
    def __init__(
        self, app: ASGIApp, hosts: list[str], refuse: Callable[[Request, Exception], Response]
    ) -> None:
        self._app, self._refuse = app, refuse
        self._hosts = {host.lower() for host in ("localhost", socket.gethostname(), *hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        path = scope["path"] = scope["raw_path"].decode(errors="replace")
        request, answer = Request(scope), self._app
        try:
            self._check_origin(request)
            if path.startswith(shares.ROOT):
                pass  # its own token is in its path
            elif request.method == "GET" and "token" in request.query_params:
                answer = await run_in_threadpool(sign_in_by_link, request)
            elif path not in _SIGN_IN_PAGE:
                await run_in_threadpool(require_token, request)
        except (HTTPException, ScraplineError) as error:
            answer = self._refuse(request, error)
        await answer(scope, receive, send_with_headers)

    def _check_origin(self, request: Request) -> None:
        host = request.headers.get("host", "").lower()
        # Another site's name that resolves here would otherwise count as the same origin.
        if not self._is_known(host):
            raise HTTPException(
                400,
                "This Host is not known. Use the address that was printed, "
                "or add it to SCRAPLINE_UI_HOSTS.",
            )
        if request.method not in ("GET", "HEAD"):
            origin = request.headers.get("origin", f"http://{host}").lower()
            site = request.headers.get("sec-fetch-site", "same-origin")
            is_own = origin in (f"http://{host}", f"https://{host}")
            if not is_own or site not in ("same-origin", "none"):
                raise HTTPException(
                    403, "A request from another origin cannot change anything or start a fetch."
                )

    def _is_known(self, host: str) -> bool:
        name, colon, port = host.rpartition(":")
        name = name if colon and port.isdigit() else host
        with suppress(ValueError):
            ip_address(name.strip("[]"))
            return True
        return name in self._hosts
