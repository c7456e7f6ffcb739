"""Filling in secrets and the fire's time at the moment of use, and hiding the secrets after."""

import base64
import html
import json
import re
from datetime import datetime
from typing import Any
from urllib.parse import quote, quote_plus

from scrapline.domain.money import Money
from scrapline.domain.ports import Secrets
from scrapline.domain.spec.placeholders import substitute

MASK = "***"
# Hiding anything shorter would shred the text around it, and so give it away.
_SHORTEST_MASKED = 4
# A PIN or a store's number, which any price or year may happen to hold.
_SHORT_NUMBER = re.compile("[0-9]{4,7}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(T[\d:.+Z-]+)?")


class Resolver:
    def __init__(self, secrets: Secrets, fire_at: datetime) -> None:
        self._secrets = secrets
        self._fire_at = fire_at
        self.spellings: list[str] = []  # each way that a secret may come back, longest first

    def text(self, template: str) -> str:
        return substitute(template, self.lookup)

    def url(self, template: str) -> str:
        return substitute(template, self.lookup, in_url=True)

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

    def hide(self, value: str) -> None:
        """Treat `value` as a secret from now on."""
        if len(value) < _SHORTEST_MASKED:
            return
        spellings = {
            *self.spellings,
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
        self.spellings = sorted(spellings, key=len, reverse=True)

    def reveals_secret(self, text: str) -> bool:
        return any(spelling in text for spelling in self.spellings)

    def mask(self, text: str) -> str:
        """For a page or an item. A short number is left where it is part of a longer one."""
        for spelling in self.spellings:
            if _SHORT_NUMBER.fullmatch(spelling):
                text = re.sub(rf"(?<!\d)(?<!\d[.,]){spelling}(?![.,]?\d)", MASK, text)
            else:
                text = text.replace(spelling, MASK)
        return text

    def mask_value(self, value: Any) -> Any:
        """A copy of a JSON value. A price or a date that equals a short number stays as it is."""
        if isinstance(value, list):
            return [self.mask_value(member) for member in value]
        is_typed = Money.of(value) or (isinstance(value, str) and _DATE.fullmatch(value))
        if is_typed and not any(s in str(value) for s in self._long_spellings):
            return value
        if isinstance(value, dict):
            return {self.mask(key): self.mask_value(member) for key, member in value.items()}
        return self.mask(value) if isinstance(value, str) else value

    def mask_everywhere(self, text: str) -> str:
        for spelling in self.spellings:
            text = text.replace(spelling, MASK)
        return text

    def mask_message(self, message: str) -> str:
        """Also the start of a secret that was cut short when the message quoted it."""
        message = self.mask_everywhere(message)
        for spelling in self.spellings if "…" in message else ():
            for length in range(min(len(spelling), len(message)), _SHORTEST_MASKED - 1, -1):
                message = message.replace(f"{spelling[:length]}…", f"{MASK}…")
        return message

    @property
    def _long_spellings(self) -> list[str]:
        return [spelling for spelling in self.spellings if not _SHORT_NUMBER.fullmatch(spelling)]
