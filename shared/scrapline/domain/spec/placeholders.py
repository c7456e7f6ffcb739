"""`${...}` in a scrap's text: values from `each`, secrets, and the fire's time."""

import base64
import html
import json
import re
from collections.abc import Callable
from datetime import datetime
from typing import Any
from urllib.parse import quote, quote_plus

from scrapline.domain.ports import Secrets

PLACEHOLDER = re.compile(r"\$\{([^{}]{1,200})\}")
SECRET_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
SECRET = re.compile(rf"\$\{{secret:({SECRET_NAME.pattern})\}}")
MASK = "***"
# Hiding anything shorter would shred the text around it, and so give it away.
_SHORTEST_MASKED = 4

Lookup = Callable[[str], str | None]


def substitute(text: str, lookup: Lookup, *, in_url: bool = False) -> str:
    """Replace each placeholder that `lookup` knows. In a URL, a value stays one value."""

    def replace(found: re.Match[str]) -> str:
        value = lookup(found[1])
        if value is None:
            return found[0]
        if not in_url:
            return value
        before, after = PLACEHOLDER.sub("x", text[: found.start()]), text[found.end() :]
        if "?" in before:
            return quote(value, safe="")
        if "/" in before.replace("://", "", 1):
            return quote(value, safe="/%:@+,=")
        return quote(value, safe="") if "@" in after.partition("/")[0] else value

    return PLACEHOLDER.sub(replace, text)


def map_text(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of a JSON value with `change` applied to each string and key."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [map_text(member, change) for member in value]
    if isinstance(value, dict):
        return {change(key): map_text(member, change) for key, member in value.items()}
    return value


class Resolver:
    """Fills in secrets and the fire's time at the moment of use, and can hide what it used."""

    def __init__(self, secrets: Secrets, fire_at: datetime) -> None:
        self._secrets = secrets
        self._fire_at = fire_at
        self._spellings: set[str] = set()

    @property
    def spellings(self) -> list[str]:
        """Each way that a secret used so far may come back, longest first."""
        return sorted(self._spellings, key=len, reverse=True)

    def text(self, template: str) -> str:
        return substitute(template, self.lookup)

    def url(self, template: str) -> str:
        return substitute(template, self.lookup, in_url=True)

    def mask(self, text: str) -> str:
        for spelling in self.spellings:
            text = text.replace(spelling, MASK)
        return text

    def mask_message(self, message: str) -> str:
        """Also the start of a secret that was cut short when the message quoted it."""
        message = self.mask(message)
        for spelling in self.spellings if "…" in message else ():
            for length in range(min(len(spelling), len(message)), _SHORTEST_MASKED - 1, -1):
                message = message.replace(f"{spelling[:length]}…", f"{MASK}…")
        return message

    def reveals_secret(self, text: str) -> bool:
        return any(spelling in text for spelling in self._spellings)

    def hide(self, value: str) -> None:
        """Treat `value` as a secret from now on."""
        if len(value) < _SHORTEST_MASKED:
            return
        self._spellings |= {
            value,
            " ".join(value.split()) or value,
            quote(value, safe=""),
            quote(value, safe="/%:@+,="),
            quote(value),
            quote_plus(value),
            html.escape(value),
            html.escape(value, quote=False),
            json.dumps(value)[1:-1],
            repr(value)[1:-1],
            base64.b64encode(value.encode()).decode(),
        }

    def lookup(self, placeholder: str) -> str | None:
        kind, _, argument = placeholder.partition(":")
        if kind == "fire":
            return self._fire_at.strftime(argument) if argument else self._fire_at.isoformat()
        if kind != "secret":
            return None
        value = self._secrets.get(argument)
        self.hide(value)
        # A secret that is a whole URL has a password which may come back alone.
        for password in re.findall(r"://[^/:@]*:([^/@]+)@", value):
            self.hide(password)
        return value
