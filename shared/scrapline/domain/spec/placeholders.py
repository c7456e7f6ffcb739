"""`${...}` in a scrap's text: values from `each`, secrets, a login's fields, the fire's time."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

PLACEHOLDER = re.compile(r"\$\{([^{}]{1,200})\}")
SECRET_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
SECRET = re.compile(rf"\$\{{secret:({SECRET_NAME.pattern})\}}")
LOGIN = re.compile(r"\$\{login:([^{}]{1,190})\}")
CONFIDENTIAL = re.compile(f"{SECRET.pattern}|{LOGIN.pattern}")
LOGIN_KEY = "_LOGIN_KEY"  # the secret with which saved logins are encrypted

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
