"""One HTTP exchange, through the guard and within a deadline. Redirects are the caller's.

No HTTP library checks each address as it connects, or holds a whole exchange to one deadline.
Connections are kept between runs, for speed. Nothing else is: cookies belong to a session.
"""

import http.client
import socket
import ssl
import threading
from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import cache, lru_cache
from typing import Any
from urllib.parse import unquote

import certifi
import urllib3
from urllib3 import HTTPHeaderDict, exceptions
from urllib3.connection import HTTPConnection, HTTPSConnection

from scrapline import __version__, codings
from scrapline.domain import limits
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.fetch.net.address import Guard, Target

USER_AGENT = f"Scrapline/{__version__} (scheduled page watcher)"
_CONNECT_SECONDS = 10
_CHUNK = 256 * 1024
_UNKNOWN_ISSUER = (2, 18, 19, 20, 21)  # OpenSSL's codes

# There is no other way to raise it from 100, which a site's cookies alone can pass.
http.client._MAXHEADERS = limits.RESPONSE_HEADERS  # type: ignore[attr-defined]

# The sockets that this thread's exchange is waiting on, for the deadline to cut.
_waiting = threading.local()


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: HTTPHeaderDict
    body: bytes


@dataclass(frozen=True, slots=True)
class _Route:
    addresses: list[str]  # that the guard has checked
    proxy: Target | None
    certificate: str | None


def exchange(
    method: str,
    target: Target,
    headers: Mapping[str, str],
    body: bytes | None,
    *,
    guard: Guard,
    deadline: Deadline,
    proxy: Target | None = None,
    certificate: str | None = None,  # to trust besides the usual ones
    reads_body: bool = True,  # without it, the status counts however garbled the rest is
) -> Response:
    sent = HTTPHeaderDict({"Host": target.authority, "User-Agent": USER_AGENT})
    sent["Accept-Encoding"] = codings.ACCEPTED
    for name, value in headers.items():
        # http.client writes Latin-1, and this makes that come out as UTF-8.
        sent[name] = value.encode(errors="surrogateescape").decode("latin-1")
    if proxy:
        guard.check_behind_proxy(target.host, target.port)
    peer = proxy or target
    sockets: list[socket.socket] = []
    _waiting.sockets = sockets
    # A socket's own timeout restarts with each byte, so it cannot stop a trickle.
    with deadline.enforced_by(lambda: _cut(sockets)):
        try:
            route = _Route(guard.resolve(peer.host, peer.port), proxy, certificate)
            response = _send(method, target, sent, body, route, deadline)
            if not reads_body:
                return Response(response.status, response.headers, _discard(response))
            raw = _read(response)
        except (exceptions.HTTPError, OSError, ValueError) as error:
            raise _failure(peer, error, deadline) from None
    if deadline.passed:
        raise deadline.error(f" while reading from {peer.authority}")
    plain = codings.decompress(raw, response.headers.get("Content-Encoding", ""))
    return Response(response.status, response.headers, plain)


def basic_credentials(auth: str) -> str:
    """The value of an Authorization header, from a URL's user:password."""
    return "Basic " + b64encode(unquote(auth if ":" in auth else f"{auth}:").encode()).decode()


def retry_after(header: str, server_date: str) -> timedelta | None:
    """The wait that a Retry-After header asks for, by the server's own clock."""
    if not (header := header.strip()):
        return None
    if header.isascii() and header.isdigit():
        return timedelta(seconds=int(header[:9]))
    try:
        now = parsedate_to_datetime(server_date) if server_date else datetime.now(UTC)
        return max(parsedate_to_datetime(header) - now, timedelta(0))
    except (ValueError, TypeError, OverflowError):
        return None


def _send(
    method: str,
    target: Target,
    headers: HTTPHeaderDict,
    body: bytes | None,
    route: _Route,
    deadline: Deadline,
) -> urllib3.BaseHTTPResponse:
    addresses, proxy = route.addresses, route.proxy
    # Twice for the last address: a kept connection may have been closed as it was reused.
    for address, may_move_on in [*((a, True) for a in addresses), (addresses[-1], False)]:
        left = deadline.remaining()
        pool = _pool(target, address, route)
        opened = pool.num_connections
        try:
            return pool.urlopen(
                method,
                target.url if proxy and target.scheme == "http" else target.path,
                body,
                {**headers, **(pool.proxy_headers if target.scheme == "http" else {})},
                retries=False,
                redirect=False,
                assert_same_host=False,
                timeout=urllib3.Timeout(connect=min(left, _CONNECT_SECONDS), read=left),
                preload_content=False,
                decode_content=False,
            )
        except (exceptions.ConnectTimeoutError, exceptions.ProxyError):
            if address == addresses[-1]:
                raise
        except exceptions.ProtocolError:
            if not may_move_on or pool.num_connections > opened or method != "GET":
                raise
    raise AssertionError("the last try raises")


def _read(response: urllib3.BaseHTTPResponse) -> bytes:
    raw = bytearray()
    try:
        codings.check_size(response.length_remaining or 0)
        while chunk := response.read(_CHUNK, decode_content=False):
            raw += chunk
            codings.check_size(len(raw))
    except BaseException:
        response.close()
        raise
    finally:
        response.release_conn()
    return bytes(raw)


def _discard(response: urllib3.BaseHTTPResponse) -> bytes:
    if response.length_remaining != 0:  # the connection cannot be reused with a body left in it
        response.close()
    else:
        response.drain_conn()
    response.release_conn()
    return b""


def _failure(peer: Target, error: Exception, deadline: Deadline) -> ScrapeError:
    if deadline.passed or isinstance(error, exceptions.ReadTimeoutError):
        return deadline.error(f" while waiting for {peer.authority}")
    if isinstance(error, exceptions.SSLError | ssl.SSLError):
        problem = f"The TLS handshake with {peer.authority} failed: {_tls_cause(error)}"
        return ScrapeError(ErrorCode.TLS, problem)
    if isinstance(error, exceptions.ConnectTimeoutError | exceptions.ProxyError):
        cause = getattr(error.__cause__, "strerror", None) or error.__cause__ or "no answer"
        return ScrapeError(
            ErrorCode.CONNECTION,
            f"Cannot connect to {peer.authority} ({cause}). Check that it is up.",
        )
    if isinstance(error, ValueError) and not isinstance(error, exceptions.HTTPError):
        return ScrapeError(
            ErrorCode.BAD_REQUEST, "A header holds a line break. Check its secret.", permanent=True
        )
    if any(map(_is_past_a_limit, error.args)):
        return limits.too_large(
            f"The answer from {peer.authority} is over the limit of "
            f"{limits.RESPONSE_HEADERS:,} headers, or of 64 KB for one",
            "Ask the site to send less",
        )
    return ScrapeError(
        ErrorCode.BAD_RESPONSE, f"The answer from {peer.authority} was cut short or garbled."
    )


def _is_past_a_limit(cause: object) -> bool:
    return isinstance(cause, http.client.HTTPException) and str(cause).startswith("got more than")


def _tls_cause(error: Exception) -> str:
    cause = next((arg for arg in error.args if isinstance(arg, ssl.SSLError)), error)
    if not isinstance(cause, ssl.SSLCertVerificationError):
        reason = str(getattr(cause, "reason", None) or cause).lower().replace("_", " ")
        return f"{reason}. Check that it speaks https on that port, with TLS 1.2 or newer."
    if cause.verify_code in _UNKNOWN_ISSUER:
        return (
            "its certificate's issuer is unknown. The site leaves out an intermediate certificate, "
            "or signs its own. If you trust the issuer, give its certificate as `certificate`."
        )
    return f"its certificate is not valid ({cause.verify_message}). Check the address."


def _cut(sockets: list[socket.socket]) -> None:
    for waiting in sockets:
        with suppress(OSError):
            waiting.shutdown(socket.SHUT_RDWR)


class _FinalResponse(http.client.HTTPResponse):
    def _read_status(self) -> tuple[str, int, str]:
        """http.client reads past `100 Continue`, and not past others such as `103 Early Hints`."""
        version, status, reason = super()._read_status()  # type: ignore[misc]
        return version, 100 if 102 <= status < 200 else status, reason


class _Plain(HTTPConnection):
    response_class = _FinalResponse

    def getresponse(self) -> Any:
        _waiting.sockets.append(self.sock)
        return super().getresponse()


class _Secure(_Plain, HTTPSConnection):
    pass


class _PlainPool(urllib3.HTTPConnectionPool):
    ConnectionCls = _Plain


class _SecurePool(urllib3.HTTPSConnectionPool):
    ConnectionCls = _Secure


def _pool(target: Target, address: str, route: _Route) -> urllib3.HTTPConnectionPool:
    proxy = route.proxy
    options: dict[str, Any] = {}
    if target.scheme == "https":
        options = {"ssl_context": _trusted(route.certificate), "server_hostname": target.host}
    host = target.host if proxy else address
    manager = _manager(proxy, address if proxy else None)
    return manager.connection_from_host(host, target.port, target.scheme, options)


@cache
def _manager(proxy: Target | None, address: str | None) -> urllib3.PoolManager:
    manager = urllib3.PoolManager(num_pools=32, maxsize=4)
    if proxy and address:
        login = {"Proxy-Authorization": basic_credentials(proxy.auth)} if proxy.auth else {}
        checked = Target("http", address, proxy.port, "")
        manager = urllib3.ProxyManager(checked.origin, proxy_headers=login)
    manager.pool_classes_by_scheme = {"http": _PlainPool, "https": _SecurePool}
    return manager


@lru_cache(maxsize=16)
def _trusted(certificate: str | None) -> ssl.SSLContext:
    context = ssl.create_default_context()
    # Python leaves out RSA key exchange, which browsers still offer last and old servers need.
    context.set_ciphers("@SECLEVEL=2:ECDHE+AESGCM:ECDHE+CHACHA20:DHE+AES:ECDHE+AES:kRSA+AES:!aNULL")
    # Some builds of Python come with no certificates of their own.
    if not context.cert_store_stats()["x509_ca"]:
        context.load_verify_locations(certifi.where())
    if certificate:
        context.load_verify_locations(cadata=certificate)
    # Python 3.13, which Lambda runs, has other defaults than 3.11. Its strict checks refuse
    # certificates that browsers take, such as those of a plain `openssl req -x509`.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
