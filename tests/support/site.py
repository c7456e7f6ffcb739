"""A web site on loopback that serves what a test tells it to, and logs what it was asked."""

import json
import ssl
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Reply:
    body: Any = ""  # text, bytes, a JSON value, or an iterator of raw bytes for the whole answer
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    body: bytes
    began: float
    ended: float = float("inf")
    port: int = 0  # the client's, which tells its connections apart

    @property
    def path(self) -> str:
        return urlsplit(self.target).path

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.target).query))


def redirect(location: str, status: int = 302) -> Reply:
    return Reply("", status, {"Location": location})


def most_at_once(requests: Iterable[Request]) -> int:
    edges = sorted(edge for r in requests for edge in ((r.began, 1), (r.ended, -1)))
    level = most = 0
    for _, step in edges:
        level += step
        most = max(most, level)
    return most


class Site(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, address: str = "127.0.0.1", tls: ssl.SSLContext | None = None) -> None:
        super().__init__((address, 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://{address}:{self.server_port}"
        self.pages: dict[str, Any] = {}  # by path: a body, a Reply, or a function of the Request
        self.log: list[Request] = []
        self.arrived, self.released = threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __setitem__(self, path: str, page: Any) -> None:
        self.pages[path] = page

    def held(self, page: Any) -> Callable[[Request], Any]:
        """A page that sets `arrived`, and is answered only once `released` is set."""

        def hold(_request: Request) -> Any:
            self.arrived.set()
            self.released.wait(120)
            return page

        return hold

    def hits(self, path: str = "/") -> list[Request]:
        return [request for request in self.log if request.path == path]

    def close(self) -> None:
        self.released.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_: Any) -> None:
        """Clients are killed on purpose."""


class _Handler(BaseHTTPRequestHandler):
    server: Site
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self) -> None:
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, sent, time.monotonic())
        request.port = self.client_address[1]
        self.server.log.append(request)
        page = self.server.pages.get(request.path, Reply("Not found", 404))
        page = page(request) if callable(page) else page
        request.ended = min(request.ended, time.monotonic())
        reply = page if isinstance(page, Reply) else Reply(page)
        body, media = reply.body, "text/html; charset=utf-8"
        if isinstance(body, dict | list):
            body, media = json.dumps(body), "application/json"
        if not isinstance(body, str | bytes):
            self.close_connection = True
            with suppress(OSError):
                for chunk in body:
                    self.wfile.write(chunk)
            return
        content = body.encode() if isinstance(body, str) else body
        self.send_response(reply.status)
        for name, value in (
            {"Content-Type": media, "Content-Length": str(len(content))} | reply.headers
        ).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *_: Any) -> None:
        pass
