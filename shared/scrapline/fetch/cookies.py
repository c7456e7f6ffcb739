"""One run's cookies, which HTTP and the browser share. They are read as Chromium reads them.

`http.cookiejar` is not used: it drops cookies that browsers keep, and has no SameSite.
"""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from scrapline.fetch.net.address import Target
from scrapline.fetch.net.http import Response
from scrapline.fetch.sites import is_same_site

Cookie = dict[str, Any]  # as the browser takes and gives one, with all its attributes

_SESSION = -1  # as an expiry
_LONGEST_SECONDS = 400 * 86400
_BLANK = " \t"
_NOT_UTF8 = re.compile("[\udc80-\udcff]")


class Cookies:
    def __init__(self) -> None:
        self._jar: dict[tuple[Any, ...], Cookie] = {}

    def header_for(self, target: Target, typed: str = "") -> str | None:
        """`typed` is the scrap's own Cookie header, whose values the site may have replaced."""
        own = sorted(
            (cookie for cookie in self._unexpired() if _is_for(cookie, target)),
            key=lambda cookie: -len(cookie["path"]),
        )
        names = {cookie["name"] for cookie in own}
        pairs = [pair.strip() for pair in typed.split(";")]
        pairs = [pair for pair in pairs if pair and pair.partition("=")[0] not in names]
        pairs += [f"{c['name']}={c['value']}" if c["name"] else c["value"] for c in own]
        return "; ".join(pairs) or None

    def keep(self, target: Target, response: Response) -> None:
        for header in response.headers.getlist("Set-Cookie"):
            # Headers arrive as Latin-1, and a cookie's bytes must go back as they came.
            text = header.encode("latin-1").decode(errors="surrogateescape")
            if cookie := _parsed(text, target):
                self._jar[_identity(cookie)] = cookie

    def all(self) -> list[Cookie]:
        """Without any that is not text, which a browser cannot be given."""
        return [c for c in self._unexpired() if not _NOT_UTF8.search(c["name"] + c["value"])]

    def replace_with(self, cookies: list[Cookie]) -> None:
        self._jar = {_identity(cookie): {"sameSite": "Lax", **cookie} for cookie in cookies}

    def _unexpired(self) -> list[Cookie]:
        now = time.time()
        return [c for c in self._jar.values() if c["expires"] == _SESSION or c["expires"] > now]


def _identity(cookie: Cookie) -> tuple[Any, ...]:
    return cookie["name"], cookie["domain"], cookie["path"], cookie.get("partitionKey")


def _parsed(header: str, target: Target) -> Cookie | None:
    pair, *rest = header.split(";")
    name, value = (
        part.strip(_BLANK) for part in (pair if "=" in pair else f"={pair}").split("=", 1)
    )
    attributes = {
        key.strip(_BLANK).lower(): given.strip(_BLANK)
        for key, _, given in (attribute.partition("=") for attribute in rest)
    }
    domain = _domain(attributes.get("domain", "").lower().removeprefix("."), target.host)
    if domain is None or not (name or value):
        return None
    path, is_secure = attributes.get("path", ""), "secure" in attributes
    same_site = attributes.get("samesite", "").title()
    return {
        "name": name,
        "value": value,
        "domain": domain,
        "path": path if path.startswith("/") else _path_of(target).rpartition("/")[0] or "/",
        "expires": _expiry(attributes),
        "secure": is_secure,
        "httpOnly": "httponly" in attributes,
        "sameSite": same_site if same_site in ("Strict", "None" if is_secure else "Lax") else "Lax",
    }


def _domain(named: str, host: str) -> str | None:
    """With a dot before it if it is for subdomains too. None if the host may not set it."""
    if not named or (named == host and ("." not in host or host[-1].isdigit())):
        return host
    return f".{named}" if f".{host}".endswith(f".{named}") and is_same_site(named, host) else None


def _expiry(attributes: Mapping[str, str]) -> float:
    from http.cookiejar import http2time  # type: ignore[attr-defined]

    now = time.time()
    if re.fullmatch(r"[+-]?[0-9]{1,30}", age := attributes.get("max-age", "")):
        return max(0, now + min(int(age), _LONGEST_SECONDS))
    with suppress(ValueError, OverflowError):
        if (at := http2time(attributes.get("expires", ""))) is not None:
            return float(max(0, min(at, now + _LONGEST_SECONDS)))
    return _SESSION


def _is_for(cookie: Cookie, target: Target) -> bool:
    domain, path = cookie["domain"], _path_of(target)
    is_its_host = f".{target.host}".endswith(domain) if domain[0] == "." else target.host == domain
    is_its_path = path == cookie["path"] or path.startswith(cookie["path"].removesuffix("/") + "/")
    # A browser counts loopback as secure.
    is_secure = target.scheme == "https" or re.fullmatch(r"localhost|127[\d.]+|::1", target.host)
    return is_its_host and is_its_path and bool(is_secure or not cookie["secure"])


def _path_of(target: Target) -> str:
    return target.path.partition("?")[0]
