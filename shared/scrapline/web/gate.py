"""What every request passes first: a known Host, the same origin for writes, and the token."""

import hmac
import socket
from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_address

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

TOKEN_COOKIE = "scrapline_token"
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


class Gate:
    def __init__(
        self,
        app: ASGIApp,
        token: str | None,
        hosts: list[str],
        refuse: Callable[[Request, int, str], Response],
    ) -> None:
        self._app, self._token, self._refuse = app, token, refuse
        self._hosts = {"localhost", *(host.lower() for host in hosts)}
        if token:
            self._hosts.add(socket.gethostname().lower())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        scope["path"] = scope["raw_path"].decode(errors="replace")
        request = Request(scope)
        refusal = self._refusal(request)
        await (self._refuse(request, *refusal) if refusal else self._app)(
            scope, receive, send_with_headers
        )

    def _refusal(self, request: Request) -> tuple[int, str] | None:
        host, path = request.headers.get("host", "").lower(), request.scope["path"]
        # Another site's name that resolves here would otherwise count as the same origin.
        if not self._is_known(host):
            return (
                400,
                "This Host is not known. Use the address that was printed, "
                "or add it to SCRAPLINE_UI_HOSTS.",
            )
        if request.method not in ("GET", "HEAD"):
            origin = request.headers.get("origin", f"http://{host}").lower()
            site = request.headers.get("sec-fetch-site", "same-origin")
            own = origin in (f"http://{host}", f"https://{host}")
            if not own or site not in ("same-origin", "none"):
                return 403, "A request from another origin cannot change anything or start a fetch."
        if self._token and path != "/login" and not path.startswith("/static/"):
            bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
            if not (
                same(bearer, self._token)
                or same(request.cookies.get(TOKEN_COOKIE, ""), cookie_for(self._token))
            ):
                return (
                    401,
                    "This needs the token in SCRAPLINE_UI_TOKEN. "
                    "Send it as `Authorization: Bearer TOKEN`.",
                )
        return None

    def _is_known(self, host: str) -> bool:
        name, colon, port = host.rpartition(":")
        name = name if colon and port.isdigit() else host
        with suppress(ValueError):
            return ip_address(name.strip("[]")).is_loopback or self._token is not None
        return name in self._hosts


def same(given: str, wanted: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), wanted.encode())


def cookie_for(token: str) -> str:
    return hmac.new(token.encode(), b"dashboard cookie", "sha256").hexdigest()
