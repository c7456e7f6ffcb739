"""Finding the credentials that are typed out in a scrap's keys, by their names and their looks.

`check` refuses them, an import turns them into secrets, and those already stored are masked.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from urllib.parse import unquote, unquote_plus

from scrapline.domain.spec.placeholders import PLACEHOLDER

MASK = "***"

# Each is tried on a name's words in lower case, joined by "_": X-ApiKey is x_api_key.
_ALWAYS = re.compile(
    r"passw(or)?d|passphrase|passcode|secret(_?key)?$|api_?key|authorization$|authentication$"
    r"|(access|private|auth|license|licence|subscription|consumer|app)_?key$|(access|auth)_?code$"
    r"|(access|auth|private|api|bearer|refresh|session|secret|security|oauth|user|bot)_?token"
    r"|(^|_)(jwt|pwd|credentials?)$|^(pass|user_pass)$|^(j|php)sess(ion)?id$"
)
# These are settings too, as in key=price, session=2027 or token=ETH. The value decides.
_LIKELY = re.compile(r"token$|sess(ion)?_?id$")
_PERHAPS = re.compile(r"(signature|session|appid)$|(^|_)(key|sig|auth|pass|pw|pin|sid)$|^code$")
_OF_A_LOGIN = re.compile(
    r"(session|sess|token|login)$|(^|_)(auth|remember|sid)(_|$)"
)  # of a cookie
_SWITCHES = {*"true false yes no on off 0 1 null none include omit same-origin".split()}
_PUBLIC = re.compile(r"page_?token|next_?token|continuation|cursor|(sort|public)_?key")
_AN_ID = re.compile(r"(id|ids|sku|hash|sha|commit|ref|etag|slug)$|^(q|v|query|user_agent|utm_.*)$")

# What the issuers of tokens make them look like, wherever they stand.
_ISSUED = re.compile(
    r"(?<![A-Za-z0-9])(?:eyJ[\w-]{8,}\.[\w-]{4,}\.[\w-]*|(?:gh[pousr]|github_pat|shp(?:at|ss))_\w{20,}"
    r"|glpat-[\w-]{16,}|xox[abprs]-[\w-]{10,}|[sr]k_(?:live|test)_\w{10,}|AKIA[A-Z0-9]{16}"
    r"|AIza[\w-]{35}|private-[0-9a-f]{32})"
    r"|(?<=/bot)\d{6,}:[\w-]{30,}|(?<=hooks\.slack\.com/services/)[\w/]+"
    r"|(?:(?<=discord\.com/api/webhooks/)|(?<=discordapp\.com/api/webhooks/))[\w/-]+",
    re.ASCII,
)
_ARGUMENT = re.compile(r'(\b(\w+)\s*:\s*\\?")([^"\\]+)')  # in GraphQL, which a body holds as text
_SCHEME = re.compile(r"(?:bearer|basic|token) +([\w.~+/=-]+)", re.I | re.ASCII)
_RANDOM = re.compile(r"[A-Za-z0-9]{16,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[\w+/-]{20,}")

_USER = re.compile(r"^(\w+://)?([^/?]+)@")
_PARAMETER = re.compile(r"(^|[?&#;])([^=&#?;]+)=([^&#]+)")
_PREFERENCES = re.compile(
    r"(?i)((lang(uage)?|locale|currency|country|region)=[a-z_-]{2,5}(; *|$))+"
)
_COOKIE = re.compile(r"(^|; *)([^=;]+)=([^;]+)")
# Each has what comes before a value, which holds its name, and then the value.
_JSON_MEMBER = re.compile(r'("([^"\\]+)"\s*:\s*\[?\s*"?)((?<=")(?:[^"\\]|\\.)+|\d+)')
_XML_ELEMENT = re.compile(r"(<([\w:.-]+)[^<>]*>)([^<>\s][^<>]*)")

KeyPath = tuple[str | int, ...]


@dataclass(frozen=True, slots=True)
class Credential:
    path: KeyPath  # of the key that holds it
    name: str
    value: str  # what a secret in its place has to hold
    about: str  # for a person, and without the value


def credentials_in(keys: Mapping[str, Any]) -> list[Credential]:
    found: list[Credential] = []

    def note(credential: Credential) -> str:
        found.append(credential)
        return MASK

    with_credentials_replaced(keys, note)
    return found


def masked(keys: Mapping[str, Any]) -> dict[str, Any]:
    return with_credentials_replaced(keys, lambda _: MASK)


def masked_address(url: str) -> str:
    return _Finder(lambda _: MASK, is_eager=False).address((), url)


def with_credentials_replaced(
    keys: Mapping[str, Any], replace: Callable[[Credential], str], *, is_eager: bool = False
) -> dict[str, Any]:
    """`is_eager` also takes what only may be one, for where a needless secret costs little."""
    return _Finder(replace, is_eager=is_eager).request((), keys)


class SecretNames:
    """Names for the secrets that take the place of credentials. One value gets one name."""

    def __init__(self) -> None:
        self.values: dict[str, str] = {}  # by name
        self._names: dict[str, str] = {}

    def name_for(self, stem: str, what: str, value: str) -> str:
        if value not in self._names:
            words = re.findall("[A-Z0-9]+", f"{stem[:30]} {what[:30]}".upper())
            name = base = re.sub(r"^(?=\d|$)", "S_", "_".join(words))
            for number in range(2, len(self.values) + 2):
                name = f"{base}_{number}" if name in self.values else name
            self._names[value], self.values[name] = name, value
        return self._names[value]


class _Finder:
    def __init__(self, replace: Callable[[Credential], str], *, is_eager: bool) -> None:
        self._replace, self._is_eager = replace, is_eager

    def request(self, path: KeyPath, keys: Mapping[str, Any]) -> dict[str, Any]:
        """Of a scrap, or of its login."""
        ways: dict[str, Callable[[KeyPath, Any], Any]] = {
            "url": self.address,
            "proxy": self.address,
            "headers": lambda at, headers: self._named(at, "the header", "", headers),
            "body": self._body,
            "login": self.request,
            "steps": lambda at, steps: [self._step((*at, n), s) for n, s in enumerate(steps)],
            "notify": lambda at, all_: [self._channel((*at, n), c) for n, c in enumerate(all_)],
        }
        return {k: ways[k]((*path, k), value) if k in ways else value for k, value in keys.items()}

    def address(self, path: KeyPath, url: str) -> str:
        def user(found: re.Match[str]) -> str:
            # A placeholder has a colon of its own, which does not part a name from a password.
            colon = PLACEHOLDER.sub(lambda one: "x" * len(one[0]), found[2]).find(":")
            name, secret = found[2][: colon + 1], found[2][colon + 1 :]
            if PLACEHOLDER.search(secret) or not (name or self._is_eager or _is_random(secret)):
                return found[0]
            what = "password" if name else "user"
            credential = Credential(path, what, unquote(secret), f"the {what} in its address")
            return f"{found[1] or ''}{name.replace('@', '%40')}{self._replace(credential)}@"

        start, *rest = re.split(r"(?=[?#;])", _USER.sub(user, url), maxsplit=1)
        return self._issued(path, start) + self._form(path, "".join(rest))

    def _form(self, path: KeyPath, text: str) -> str:
        def parameter(found: re.Match[str]) -> str:
            name, value = unquote_plus(found[2]), unquote_plus(found[3])
            if not self._is_private(name, value):
                return found[0]
            about = f"the parameter {name}, not percent-encoded"
            return f"{found[1]}{found[2]}={self._replace(Credential(path, name, value, about))}"

        return _PARAMETER.sub(parameter, text)

    def _body(self, path: KeyPath, body: Any) -> Any:
        def member(found: re.Match[str]) -> str:
            return found[1] + str(self._named(path, "the field", found[2], found[3]))

        if not isinstance(body, str):
            return self._named(path, "the field", "", body)
        if body.lstrip().startswith("<"):
            return _XML_ELEMENT.sub(member, body)
        is_json = body.lstrip().startswith(("{", "["))
        return (
            _JSON_MEMBER.sub(member, body)
            if is_json
            else self._issued(path, self._form(path, body))
        )

    def _named(self, path: KeyPath, what: str, name: str, value: Any) -> Any:
        if isinstance(value, list):
            return [self._named(path, what, name, member) for member in value]
        if isinstance(value, dict):
            return {k: self._named((*path, k), what, k, member) for k, member in value.items()}
        is_a_cookie = name.lower() == "cookie" and isinstance(value, str)
        if is_a_cookie and (not self._is_eager or _PREFERENCES.fullmatch(value)):
            return _COOKIE.sub(lambda found: self._cookie(path, found), value)
        if value and value is not True and self._is_private(name, str(value)):
            return self._replace(Credential(path, name, str(value), f"{what} {name}"))
        if not isinstance(value, str):
            return value
        value = _ARGUMENT.sub(
            lambda one: one[1] + self._named(path, "the argument", one[2], one[3]), value
        )
        return (
            self.address(path, value) if re.match("https?://", value) else self._issued(path, value)
        )

    def _cookie(self, path: KeyPath, found: re.Match[str]) -> str:
        name, value = found[2], found[3]
        is_private = _OF_A_LOGIN.search(_words(name)) or _is_random(value)
        if not (self._is_private(name, value) or (is_private and _could_be_one(value))):
            return found[0]
        return (
            f"{found[1]}{name}={self._replace(Credential(path, name, value, f'the cookie {name}'))}"
        )

    def _step(self, path: KeyPath, step: dict[str, Any]) -> dict[str, Any]:
        def typed(selector: str, text: str) -> str:
            # A selector need not say that its field is for a password, so eagerly each is.
            if not (text and (self._is_eager or self._is_private(selector, text))):
                return text
            about = f"what it types into {selector}"
            return self._replace(Credential((*path, "fill", selector), selector, text, about))

        if "goto" in step:
            return step | {"goto": self.address((*path, "goto"), step["goto"])}
        if "fill" in step:
            return step | {
                "fill": {where: typed(where, text) for where, text in step["fill"].items()}
            }
        return step

    def _channel(self, path: KeyPath, channel: Any) -> Any:
        if isinstance(channel, str):
            return self.address(path, channel) if not self._is_eager else channel
        addresses = channel.keys() & {"webhook", "to"}
        return {**channel, **{key: self.address((*path, key), channel[key]) for key in addresses}}

    def _issued(self, path: KeyPath, text: str) -> str:
        about = "the token that it holds"
        return _ISSUED.sub(
            lambda one: self._replace(Credential(path, "token", one[0], about)), text
        )

    def _is_private(self, name: str, value: str) -> bool:
        words = _words(name)
        if PLACEHOLDER.search(value) or _PUBLIC.search(words):
            return False
        scheme = _SCHEME.fullmatch(value)
        if _ISSUED.fullmatch(value) or (scheme and is_unlike_a_setting(scheme[1])):
            return True
        if _ALWAYS.search(words):
            return value.lower() not in _SWITCHES
        if _LIKELY.search(words):
            return len(value) >= 12 or is_unlike_a_setting(value)
        if self._is_eager:
            is_named = _PERHAPS.search(words) or re.search("cookie|token|secret|session", words)
            is_opaque = re.fullmatch(r"[\w+/=-]{24,}", value) and not _AN_ID.search(words)
            return bool(
                (is_named and is_unlike_a_setting(value)) or (is_opaque and _is_random(value))
            )
        return bool(_PERHAPS.search(words)) and _is_random(value)


@lru_cache(maxsize=1024)
def _words(name: str) -> str:
    return "_".join(re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)).lower()


def _is_random(value: str) -> bool:
    """Whether it has a long run in which digits, capitals and small letters keep taking turns."""
    turns = r"(?=\d[A-Za-z]|[A-Za-z]\d|[a-z][A-Z]{2}|[A-Z]{2}[a-z]|[a-z][A-Z][a-z][A-Z])"
    return any(len(re.findall(turns, run)) >= 3 for run in _RANDOM.findall(value))


def is_unlike_a_setting(value: str) -> bool:
    """Not a word, as in `price` or `Basic`, and not a short number, as in `2027`."""
    is_word = value.isalpha() and (value[1:].islower() or value.isupper()) and len(value) < 16
    return len(value) >= (7 if value.isdigit() else 6) and not is_word


def _could_be_one(value: str) -> bool:
    """`logged_in=yes` and `session=1` are settings."""
    return len(value) > 5 and not PLACEHOLDER.search(value)
