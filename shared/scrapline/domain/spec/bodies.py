"""A request's body: its syntax, where its page is named, and values put safely into it."""

import html
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from scrapline.domain.spec.placeholders import Lookup, substitute
from scrapline.domain.spec.recipe import Recipe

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


def as_data(body: object) -> object:
    """JSON that was written as text is still JSON."""
    with suppress(ValueError):
        return json.loads(body) if isinstance(body, str) else body
    return None


def place_of_param(recipe: Recipe) -> tuple[str, ...]:
    """The keys that lead to `pages.param` in the body. None, if it is only for the query."""
    name, body = recipe.pages.param if recipe.pages else None, as_data(recipe.body)
    if name is None or not isinstance(body, dict):
        return ()
    if name in body:
        return (name,)
    *parents, _ = dotted = tuple(name.split("."))
    holders = dict(_mappings_in(body, ()))
    if parents:
        return dotted if tuple(parents) in holders else ()
    places = [(*path, name) for path, holder in holders.items() if name in holder]
    return places[0] if len(places) == 1 else ()


def _mappings_in(
    mapping: dict[str, Any], path: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], dict[str, Any]]]:
    yield path, mapping
    for key, value in mapping.items():
        if isinstance(value, dict):
            yield from _mappings_in(value, (*path, key))
