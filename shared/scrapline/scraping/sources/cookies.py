"""One run's cookies, which HTTP and the browser share."""

from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from scrapline.net.address import Target
from scrapline.net.http import Response

if TYPE_CHECKING:
    from http.cookiejar import CookieJar

Cookie = dict[str, Any]  # as the browser takes and gives one
_LATEST = 2**33  # Playwright refuses an expiry that is much further off


class Cookies:
    def __init__(self) -> None:
        self._jar: CookieJar | None = None  # slow to import, and most pages set none

    def header_for(self, target: Target) -> str | None:
        if self._jar is None:
            return None
        self._jar.add_cookie_header(request := _request(target))
        return str(request.get_header("Cookie", "")) or None

    def keep(self, target: Target, response: Response) -> None:
        if "Set-Cookie" in response.headers:
            answer: Any = SimpleNamespace(info=lambda: response.headers)
            self._opened().extract_cookies(answer, _request(target))

    def all(self) -> list[Cookie]:
        return [
            {
                "name": cookie.name,
                "value": cookie.value or "",
                # The jar puts ".local" after a host that has no dot.
                "domain": cookie.domain.replace("localhost.local", "localhost"),
                "path": cookie.path,
                "expires": -1 if cookie.expires is None else min(cookie.expires, _LATEST),
                "secure": cookie.secure,
                "httpOnly": any(map(cookie.has_nonstandard_attr, ("HttpOnly", "httponly"))),
            }
            for cookie in self._jar or ()
        ]

    def replace_with(self, cookies: list[Cookie]) -> None:
        self._jar = None
        for cookie in cookies:
            self._opened().set_cookie(_for_the_jar(cookie))

    def _opened(self) -> "CookieJar":
        from http.cookiejar import CookieJar, DefaultCookiePolicy

        if self._jar is None:
            # As in a browser, a cookie that names no domain is not for its host's subdomains.
            strict = DefaultCookiePolicy.DomainStrictNonDomain
            self._jar = CookieJar(DefaultCookiePolicy(strict_ns_domain=strict))
        return self._jar


def _for_the_jar(cookie: Cookie) -> Any:
    import http.cookiejar

    domain = cookie["domain"]
    return http.cookiejar.Cookie(
        version=0,
        name=cookie["name"],
        value=cookie["value"],
        port=None,
        port_specified=False,
        domain=domain if "." in domain else f"{domain}.local",
        domain_specified=domain.startswith("."),
        domain_initial_dot=domain.startswith("."),
        path=cookie["path"],
        path_specified=True,
        secure=cookie["secure"],
        expires=None if cookie["expires"] < 0 else int(cookie["expires"]),
        discard=False,
        comment=None,
        comment_url=None,
        rest={"HttpOnly": ""} if cookie["httpOnly"] else {},
    )


def _request(target: Target) -> Any:
    import urllib.request

    return urllib.request.Request(target.url)
