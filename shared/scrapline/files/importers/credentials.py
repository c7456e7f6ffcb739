"""Taking the credentials out of an imported scrap. Their values are never written or printed."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote_plus

from scrapline.files.checks import names_a_credential

_ALSO_PRIVATE = re.compile(
    r"cookie|token|session|pwd|secret|signature|\b(key|sig|auth|pass)\b", re.I
)
_USER_AND_PASSWORD = re.compile(r"(?<=//)([^/?#:@]*):([^/?#]+)@")
_PARAMETER = re.compile(r"(^|[?&])([^=&#?]+)=([^&#]+)")
_JSON_MEMBER = re.compile(r'("([^"\\]+)"\s*:\s*")((?:[^"\\]|\\.)+)(?=")')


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
        def password(found: re.Match[str]) -> str:
            secret = self._secret("password", found[2], "the password in its address")
            return f"{found[1]}:{secret}@"

        start, mark, query = _USER_AND_PASSWORD.sub(password, url, count=1).partition("?")
        return start + mark + self._form(query)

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
        is_json = body.lstrip().startswith(("{", "["))
        return _JSON_MEMBER.sub(member, body) if is_json else self._form(body)

    def _mapping(self, values: Any, what: str) -> Any:
        if isinstance(values, list):
            return [self._mapping(value, what) for value in values]
        if not isinstance(values, dict):
            return values
        return {
            name: self._secret(name, value, f"{what} {name}")
            if _is_private(name) and value and isinstance(value, str)
            else self._mapping(value, what)
            for name, value in values.items()
        }

    def _step(self, step: dict[str, Any]) -> dict[str, Any]:
        if "goto" in step:
            return {"goto": self._address(step["goto"])}
        if "fill" in step:
            return {"fill": self._mapping(step["fill"], "what is typed into")}
        return step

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
    return names_a_credential(name) or bool(_ALSO_PRIVATE.search(name))
