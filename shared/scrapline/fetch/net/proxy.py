"""The guard for a browser: a proxy on loopback that resolves, checks and only then connects.

Playwright's own routing misses redirects, shared workers and their WebSockets. A proxy sees
every connection.
"""

import selectors
import socket
import threading
from contextlib import suppress
from types import TracebackType

from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.fetch.net.address import Guard, Target
from scrapline.fetch.net.http import basic_credentials

FAILED_HEADER = "x-scrapline-guard"
_LONGEST_HEAD = 256 * 1024
_CONNECT_SECONDS = 10
_HOP_BY_HOP = (b"connection:", b"proxy-connection:", b"proxy-authorization:")


class GuardProxy:
    def __init__(self, guard: Guard, upstream: Target | None = None) -> None:
        self._guard, self._upstream = guard, upstream
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=128)
        self._sockets: set[socket.socket] = set()
        self._threads: list[threading.Thread] = []
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._closing = False
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.failures: dict[tuple[str, int], ScrapeError] = {}  # by host and port

    def __enter__(self) -> "GuardProxy":
        self._acceptor.start()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        self._closing = True
        # Closing a listener does not wake its accept on every system; a connection does.
        socket.create_connection(self._listener.getsockname()).close()
        self._acceptor.join()
        self._listener.close()
        for open_socket in list(self._sockets):
            with suppress(OSError):
                open_socket.shutdown(socket.SHUT_RDWR)
        for thread in self._threads:
            thread.join(0.05)

    def _accept(self) -> None:
        while True:
            client, _ = self._listener.accept()
            if self._closing:
                client.close()
                return
            self._sockets.add(client)
            self._threads.append(threading.Thread(target=self._serve, args=(client,), daemon=True))
            self._threads[-1].start()

    def _serve(self, client: socket.socket) -> None:
        with client, suppress(OSError, ValueError, ScrapeError):
            head, rest = _read_head(client)
            request, *headers = head.split(b"\r\n")
            method, address, _ = request.decode("latin-1").split(" ")
            tunnel = method == "CONNECT"
            target = Target.parse(f"https://{address}" if tunnel else address)
            try:
                server = self._connect(target)
            except ScrapeError as error:
                self.failures[target.host, target.port] = error
                reply = f"HTTP/1.1 502 Guard\r\n{FAILED_HEADER}: 1\r\nContent-Length: 1\r\n\r\n-"
                client.sendall(reply.encode())
                return
            with server:
                if tunnel and not self._upstream:
                    client.sendall(b"HTTP/1.1 200 Connected\r\n\r\n")
                else:
                    server.sendall(self._forwarded(method, address, headers) + rest)
                if not tunnel:
                    self._close_after_answer(client, server)
                _relay(client, server)
        self._sockets.discard(client)

    def _connect(self, target: Target) -> socket.socket:
        if self._upstream:
            self._guard.check_behind_proxy(target.host, target.port)
        peer = self._upstream or target
        for address in self._guard.resolve(peer.host, peer.port):
            with suppress(OSError):
                server = socket.create_connection((address, peer.port), _CONNECT_SECONDS)
                server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                return server
        raise ScrapeError(
            ErrorCode.CONNECTION, f"Cannot connect to {peer.authority}. Check that it is up."
        )

    def _forwarded(self, method: str, address: str, headers: list[bytes]) -> bytes:
        lines = [header for header in headers if not header.lower().startswith(_HOP_BY_HOP)]
        if method != "CONNECT":
            lines.append(b"Connection: close")
        if not self._upstream:
            address = "/" + address.partition("://")[2].partition("/")[2]
        elif self._upstream.auth:
            lines.append(f"Proxy-Authorization: {basic_credentials(self._upstream.auth)}".encode())
        return b"\r\n".join([f"{method} {address} HTTP/1.1".encode("latin-1"), *lines, b"", b""])

    def _close_after_answer(self, client: socket.socket, server: socket.socket) -> None:
        """Or the browser would reuse this connection, and so this server, for another site."""
        _relay(client, server, until_answer=True)
        head, rest = _read_head(server)
        lines = [line for line in head.split(b"\r\n") if not line.lower().startswith(_HOP_BY_HOP)]
        client.sendall(b"\r\n".join([*lines, b"Connection: close", b"", rest]))


def _read_head(source: socket.socket) -> tuple[bytes, bytes]:
    received = b""
    while b"\r\n\r\n" not in received:
        chunk = source.recv(65536)
        if not chunk or len(received) > _LONGEST_HEAD:
            raise ConnectionError("no complete head")
        received += chunk
    head, _, rest = received.partition(b"\r\n\r\n")
    return head, rest


def _relay(client: socket.socket, server: socket.socket, *, until_answer: bool = False) -> None:
    with selectors.DefaultSelector() as selector:
        selector.register(client, selectors.EVENT_READ, (client, server))
        selector.register(server, selectors.EVENT_READ, (server, client))
        while True:
            for key, _ in selector.select():
                source, sink = key.data
                if until_answer and source is server:
                    return
                if not (chunk := source.recv(65536)):
                    raise ConnectionError("one side is done")
                sink.sendall(chunk)
