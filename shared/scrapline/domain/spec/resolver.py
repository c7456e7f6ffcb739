"""Filling in secrets and the fire's time at the moment of use, and hiding the secrets after."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from scrapline.domain.money import Money
from scrapline.domain.ports import Secrets
from scrapline.domain.spec.credentials import MASK, Credential, is_unlike_a_setting
from scrapline.domain.spec.placeholders import substitute
from scrapline.domain.spec.spellings import SHORT_NUMBER, escaped_anyhow, usual_spellings

# Hiding anything shorter would shred the text around it, and so give it away.
_SHORTEST_MASKED = 4
_DATE = re.compile(r"\d{4}-\d\d-\d\d(T[\d:.+Z-]+)?")


class Resolver:
    def __init__(self, secrets: Secrets, fire_at: datetime) -> None:
        self._secrets = secrets
        self._fire_at = fire_at
        self.spellings: list[str] = []  # each way that a secret may come back, longest first
        self.login_fields: Mapping[str, str] = {}
        self._hidden: dict[str, bool] = {}  # each value, and whether it must stay at its origin
        self._any: re.Pattern[str] | None = None  # finds any of them, in one pass

    def text(self, template: str) -> str:
        return substitute(template, self.lookup)

    def url(self, template: str) -> str:
        return substitute(template, self.lookup, in_url=True)

    def lookup(self, placeholder: str) -> str | None:
        kind, _, argument = placeholder.partition(":")
        if kind == "fire":
            return self._fire_at.strftime(argument) if argument else self._fire_at.isoformat()
        if kind == "login":
            return self.login_fields.get(argument, "")
        if kind != "secret":
            return None
        value = self._secrets.get(argument)
        self.hide(value)
        # A secret that is a whole URL has a password which may come back alone.
        for password in re.findall(r"://[^/:@]*:([^/@]+)@", value):
            self.hide(password)
        return value

    def hide(self, value: str, *, confined: bool = True) -> None:
        """Treat `value` as a secret from now on. A site may send its own cookies where it likes."""
        if len(value) >= _SHORTEST_MASKED:
            self._hidden[value] = confined or self._hidden.get(value, False)
            spellings = {*self.spellings, *usual_spellings(value)}
            self.spellings, self._any = sorted(spellings, key=len, reverse=True), None
        if re.fullmatch(r"0+[1-9][0-9]{7,}", value):  # as a number, it comes back without its zeros
            self.hide(value.lstrip("0"), confined=confined)

    def hide_all(self, credentials: Iterable[Credential]) -> None:
        """Of a stored scrap. They go where they always went, so that it still runs."""
        for credential in credentials:
            # A word or a short number may be on the page by chance, so it is hidden only by name.
            for value in {credential.value, credential.value.rpartition(" ")[2]}:
                named = f"{credential.name}={value}"
                self.hide(value if is_unlike_a_setting(value) else named, confined=False)

    def reveals_secret(self, text: str) -> bool:
        return any(_is_in(text, value) for value in self._hidden)

    def would_leak(self, text: str) -> bool:
        """Whether it holds what must not reach another origin."""
        return any(_is_in(text, value) for value, confined in self._hidden.items() if confined)

    def mask(self, text: str) -> str:
        """For a page or an item. A short number is left where it is part of a longer one."""
        if self._any is None:
            forms = [escaped_anyhow(value).pattern for value in self._hidden]
            self._any = re.compile("|".join([*forms, *map(re.escape, self.spellings)]))
        if not self._any.search(text):
            return text
        for value in sorted(self._hidden, key=len, reverse=True):
            if not SHORT_NUMBER.fullmatch(value):
                text = escaped_anyhow(value).sub(MASK, text)
        for spelling in self.spellings:
            if SHORT_NUMBER.fullmatch(spelling):
                text = re.sub(rf"(?<!\d)(?<!\d[.,]){spelling}(?![.,]?\d)", MASK, text)
            else:
                text = text.replace(spelling, MASK)
        return text

    def mask_value(self, value: Any) -> Any:
        """A copy of a JSON value. A price or a date that equals a short number stays as it is."""
        if isinstance(value, list):
            return [self.mask_value(member) for member in value]
        if isinstance(value, int | float) and not isinstance(value, bool):
            digits = (
                f"{value:.0f}" if isinstance(value, float) and value.is_integer() else str(value)
            )
            return MASK if any(s in digits for s in self._long_spellings) else value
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
        message = self.mask_everywhere(self.mask(message))
        for spelling in self.spellings if "…" in message else ():
            for length in range(min(len(spelling), len(message)), _SHORTEST_MASKED - 1, -1):
                message = message.replace(f"{spelling[:length]}…", f"{MASK}…")
        return message

    @property
    def _long_spellings(self) -> list[str]:
        return [spelling for spelling in self.spellings if not SHORT_NUMBER.fullmatch(spelling)]


def _is_in(text: str, value: str) -> bool:
    usual = any(spelling in text for spelling in usual_spellings(value))
    return usual or bool(escaped_anyhow(value).search(text))
