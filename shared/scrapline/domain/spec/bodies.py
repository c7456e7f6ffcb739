"""A request's body that was written as text: its syntax, and values put safely into it."""

import html
import json
from collections.abc import Callable, Mapping
from urllib.parse import quote

from scrapline.domain.spec.placeholders import Lookup, substitute

JSON, XML = "application/json", "application/xml"
FORM, TEXT = "application/x-www-form-urlencoded", "text/plain; charset=utf-8"
_ESCAPES: dict[str, Callable[[str], str]] = {
    JSON: lambda value: json.dumps(value)[1:-1],
    XML: html.escape,
    FORM: lambda value: quote(value, safe=""),
    TEXT: str,
}


def named_type(headers: object) -> str:
    """The Content-Type among a scrap's headers, or nothing."""
    pairs = headers.items() if isinstance(headers, Mapping) else ()
    return next((str(value).lower() for name, value in pairs if name.lower() == "content-type"), "")


def syntax_of(template: str, named: str) -> str:
    start = template.lstrip()[:1]
    if start in ("{", "["):
        return JSON
    if start == "<":
        return XML
    return FORM if "=" in template and (not named or FORM in named) else TEXT


def fill_body(template: str, named: str, lookup: Lookup) -> str:
    """A value stays one value, whichever syntax it is put into."""
    escape = _ESCAPES[syntax_of(template, named)]
    return substitute(template, lambda key: (value := lookup(key)) and escape(value))
