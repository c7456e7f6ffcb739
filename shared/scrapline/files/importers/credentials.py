"""Taking the credentials out of an imported scrap. Their values are never written or printed."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote_plus

from scrapline.domain.items import is_link
from scrapline.files.checks import names_a_credential

_PRIVATE_PARTS = re.compile(r"cookie|token|session|pwd|secret|signature|passphrase|appid", re.I)
_PRIVATE_WORDS = {"key", "sig", "auth", "pass", "pw", "pin"}
_USER = re.compile(r"^(\w+://)?([^/?]+)@")
_PARAMETER = re.compile(r"(^|[?&#])([^=&#?]+)=([^&#]+)")
# Each has what comes before a value, which holds its name, and then the value.
_JSON_MEMBER = re.compile(r'("([^"\\]+)"\s*:\s*\[?\s*"?)((?<=")(?:[^"\\]|\\.)+|\d+)')
_XML_ELEMENT = re.compile(r"(<([\w:.-]+)[^<>]*>)([^<>\s][^<>]*)")


class Credentials:
    """For one import, in which the same value is the same secret."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}  # by value
        self._stem = ""
        self._needed: dict[str, str] = {}

    def taken_out(self, stem: str, keys: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
        """The keys with references instead; and for each secret, what it is to hold."""
        self._stem, self._needed = stem, {}
        ways: dict[str, Callable[[Any], Any]] = {
            "url": self._address,
            "proxy": self._address,
            "headers": lambda headers: self._mapping(headers, "the header"),
            "body": self._body,
            "steps": lambda steps: list(map(self._step, steps)),
            "notify": lambda urls: list(map(self._channel, urls)),
        }
        clean = {key: ways[key](value) if key in ways else value for key, value in keys.items()}
        return clean, self._needed

    def _address(self, url: str) -> str:
        def user(found: re.Match[str]) -> str:
            name, colon, password = found[2].partition(":")
            if not colon:  # a token in the place of a name
                return f"{found[1] or ''}{self._secret('user', name, 'the user in its address')}@"
            secret = self._secret("password", password, "the password in its address")
            return f"{found[1] or ''}{name.replace('@', '%40')}:{secret}@"

        start, *rest = re.split(r"(?=[?#])", _USER.sub(user, url), maxsplit=1)
        return start + self._form("".join(rest))

    def _form(self, text: str) -> str:
        def parameter(found: re.Match[str]) -> str:
            if not _is_private(name := unquote_plus(found[2])):
                return found[0]
            secret = self._secret(name, found[3], f"the parameter {name}, not percent-encoded")
            return f"{found[1]}{found[2]}={secret}"

        return _PARAMETER.sub(parameter, text)

    def _body(self, body: Any) -> Any:
        def member(found: re.Match[str]) -> str:
            if not _is_private(name := found[2]):
                return found[0]
            return found[1] + self._secret(name, found[3], f"the field {name}")

        if not isinstance(body, str):
            return self._mapping(body, "the field")
        if body.lstrip().startswith("<"):
            return _XML_ELEMENT.sub(member, body)
        is_json = body.lstrip().startswith(("{", "["))
        return _JSON_MEMBER.sub(member, body) if is_json else self._form(body)

    def _mapping(self, value: Any, what: str, name: str = "") -> Any:
        if isinstance(value, list):
            return [self._mapping(member, what, name) for member in value]
        if isinstance(value, dict):
            return {key: self._mapping(member, what, key) for key, member in value.items()}
        if value and _is_private(name):
            return self._secret(name, str(value), f"{what} {name}")
        return self._address(value) if is_link(value) else value

    def _step(self, step: dict[str, Any]) -> dict[str, Any]:
        """A selector does not say whether its field is for a password, so each may be."""
        if "goto" in step:
            return {"goto": self._address(step["goto"])}
        if "fill" not in step:
            return step
        ((selector, typed),) = step["fill"].items()
        about = f"what it types into {selector}"
        return {"fill": {selector: typed and self._secret(selector, typed, about)}}

    def _channel(self, url: str) -> str:
        service = match[1] if (match := re.match(r"(\w+)://", url)) else "apprise"
        return self._secret("url", url, f"its {service}:// notification URL", stem=service)

    def _secret(self, what: str, value: str, about: str, stem: str | None = None) -> str:
        if value not in self._names:
            words = re.findall("[A-Z0-9]+", f"{(stem or self._stem)[:30]} {what[:30]}".upper())
            base = re.sub(r"^(?=\d|$)", "S_", "_".join(words))
            taken = set(self._names.values())
            names = (f"{base}_{n}" if n > 1 else base for n in range(1, len(taken) + 2))
            self._names[value] = next(name for name in names if name not in taken)
        self._needed[self._names[value]] = about
        return f"${{secret:{self._names[value]}}}"


def _is_private(name: str) -> bool:
    words = {word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", name)}
    return names_a_credential(name) or bool(_PRIVATE_PARTS.search(name) or words & _PRIVATE_WORDS)
