"""The address guard: http and https only, and public addresses only unless allowed.

A caller connects to the very addresses that were checked, so DNS cannot change its answer
between the check and the connection.
"""

import os
import socket
from collections.abc import Mapping
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from urllib3.exceptions import LocationParseError
from urllib3.util import parse_url

from scrapline.domain.errors import ErrorCode, ScrapeError, quoted

Address = IPv4Address | IPv6Address

_LOCALHOST = frozenset({ip_address("127.0.0.1"), ip_address("::1")})
_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
# Not public, although some versions of Python say so.
_SPECIAL = (IPv4Network("192.0.0.0/24"), IPv4Network("192.88.99.0/24"), IPv6Network("2001::/23"))


@dataclass(frozen=True, slots=True)
class Target:
    """An http or https URL in the form that goes on the wire."""

    scheme: str
    host: str
    port: int
    path: str
    auth: str | None = None

    @classmethod
    def parse(cls, url: str) -> "Target":
        try:
            parts = parse_url(url)
        except (LocationParseError, ValueError):
            parts = None
        if not parts or parts.scheme not in ("http", "https") or not parts.host:
            raise ScrapeError(
                ErrorCode.REFUSED_ADDRESS,
                f"{quoted(url, 500)} is refused: only http and https addresses are fetched.",
                permanent=True,
            )
        port = parts.port or (443 if parts.scheme == "https" else 80)
        return cls(parts.scheme, parts.host.strip("[]"), port, parts.request_uri, parts.auth)

    @property
    def authority(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        usual = self.port == (443 if self.scheme == "https" else 80)
        return host if usual else f"{host}:{self.port}"

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.authority}"

    @property
    def url(self) -> str:
        return self.origin + self.path

    def is_within(self, home: "Target") -> bool:
        """The same origin, or its upgrade from http to https."""
        upgraded = (home.scheme, home.port, self.scheme, self.port) == ("http", 80, "https", 443)
        return self.origin == home.origin or (upgraded and self.host == home.host)


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        inner = IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
        if inner := inner or address.ipv4_mapped or address.sixtofour:
            return is_public(inner)
        if address not in _GLOBAL_UNICAST:
            return False
    return (
        address.is_global and not address.is_multicast and not any(address in n for n in _SPECIAL)
    )


@dataclass(frozen=True, slots=True)
class Guard:
    networks: tuple[IPv4Network | IPv6Network, ...] = ()
    typed: frozenset[Address] = frozenset()

    @classmethod
    def trusting(cls, *typed: Target | None, environ: Mapping[str, str] = os.environ) -> "Guard":
        """`typed` are the addresses that the user wrote; off Lambda, a literal one is allowed."""
        setting = environ.get("SCRAPLINE_ALLOW_NETWORKS", "")
        try:
            networks = tuple(ip_network(n, strict=False) for n in setting.replace(",", " ").split())
        except ValueError:
            raise ScrapeError(
                ErrorCode.BAD_SETTING,
                f"SCRAPLINE_ALLOW_NETWORKS is {quoted(setting)}. Write ranges such as 10.0.0.0/8.",
            ) from None
        if "AWS_LAMBDA_FUNCTION_NAME" in environ:
            return cls(networks)
        return cls(networks, frozenset(a for t in typed if t for a in _literal(t.host)))

    def allows(self, host: str, address: Address) -> bool:
        # A name that merely resolves to a typed address is not what the user typed.
        if address in self.typed and address in _literal(host):
            return True
        return is_public(address) or any(address in network for network in self.networks)

    def resolve(self, host: str, port: int) -> list[str]:
        """The addresses that may be connected to. Raises ScrapeError if there are none."""
        try:
            answers = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            raise ScrapeError(
                ErrorCode.DNS, f"The name {quoted(host)} does not resolve. Check its spelling."
            ) from None
        # IPv4 first: Lambda has no route for IPv6.
        found = list(dict.fromkeys(str(answer[4][0]) for answer in sorted(answers, key=_family)))
        if allowed := [address for address in found if self.allows(host, ip_address(address))]:
            return allowed
        raise ScrapeError(
            ErrorCode.REFUSED_ADDRESS,
            f"{host} is refused: {found[0]} is not a public address. "
            "To allow it, add its range to SCRAPLINE_ALLOW_NETWORKS.",
            permanent=True,
        )

    def check_behind_proxy(self, host: str, port: int) -> None:
        """A proxy resolves names for itself, so one that is unknown here is left to it."""
        try:
            self.resolve(host, port)
        except ScrapeError as error:
            if error.code != ErrorCode.DNS:
                raise


def _family(answer: tuple[object, ...]) -> bool:
    return answer[0] != socket.AF_INET


def _literal(host: str) -> frozenset[Address]:
    try:
        return _LOCALHOST if host == "localhost" else frozenset({ip_address(host)})
    except ValueError:
        return frozenset()
