"""The data that a page publishes for machines: JSON-LD, and microdata in the same shape."""

import json
import re
from collections.abc import Iterator
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from scrapline.page.documents.visible import price_text_of, text_of, unescape

Thing = dict[str, Any]

_DECODER = json.JSONDecoder(strict=False)
_WRAPPING = re.compile(r"(?:[\s;,]++|//\s*+(?=<!|]]>)|/\*\s*+|\s*\*/|<!\[CDATA\[|]]>|<!--|-->)*+")
_TRAILING_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+")|,(?=\s*+[]}])')


class Shown(str):
    """Microdata taken from an element's text: written for people, so in the page's locale."""

    __slots__ = ()


def json_ld(tree: LexborHTMLParser | LexborNode) -> list[Any]:
    """Every block that can be read. A broken one does not hide the others."""
    blocks = []
    for script in tree.css('script[type*="ld+json" i]'):
        source = script.text()
        blocks += _values(source) or _values(_TRAILING_COMMA.sub(r"\1", source))
    return blocks


def things(data: Any, kind: str, *, avoiding: frozenset[str] = frozenset()) -> Iterator[Thing]:
    """Each object of a type, outermost first, without looking under the `avoiding` properties."""
    level = [data]
    while level:
        below: list[Any] = []
        for value in level:
            if isinstance(value, list):
                below += value
            elif isinstance(value, dict):
                if kind.lower() in types_of(value):
                    yield value
                below += [member for key, member in value.items() if key not in avoiding]
        level = below


def types_of(thing: Thing) -> list[str]:
    return [
        re.split("[/:#]", t)[-1].lower() for t in members(thing.get("@type")) if isinstance(t, str)
    ]


def members(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def follow(start: list[Any], path: list[str]) -> list[Any]:
    """Walk properties, through lists. A number picks one member."""
    for step in path:
        if step.isascii() and step.isdigit():
            start = start[int(step[:9]) :][:1]
        else:
            start = [
                m for value in start if isinstance(value, dict) for m in members(value.get(step))
            ]
    return [unescape(value) if isinstance(value, str) else value for value in start]


def microdata(tree: LexborHTMLParser) -> list[tuple[LexborNode, Thing]]:
    """Each scope, with its element."""
    scopes: dict[int, tuple[LexborNode, Thing]] = {
        node.mem_id: (node, {"@type": node.attrs.sget("itemtype").split()})
        for node in tree.css("[itemscope], [itemtype]")
    }
    for node in tree.css("[itemprop]"):
        owner = node.parent
        while owner and owner.mem_id not in scopes:
            owner = owner.parent
        for name in node.attrs.sget("itemprop").split() if owner else ():
            value = scopes[node.mem_id][1] if node.mem_id in scopes else _property(node, name)
            if owner and value:
                scopes[owner.mem_id][1].setdefault(name, []).append(value)
    return list(scopes.values())


def _property(node: LexborNode, name: str) -> str | None:
    for attribute in ("content", "href", "value"):
        if value := node.attrs.sget(attribute).strip():
            return value
    if name in ("price", "lowPrice"):
        return Shown(price_text_of(node))
    return (
        Shown(text_of(node)) if name in ("name", "sku", "availability", "priceCurrency") else None
    )


def _values(source: str) -> list[Any]:
    values: list[Any] = []
    position = 0
    while (skipped := _WRAPPING.match(source, position)) and skipped.end() < len(source):
        try:
            value, position = _DECODER.raw_decode(source, skipped.end())
        except (ValueError, RecursionError):
            break
        if not isinstance(value, dict | list):
            break
        values.append(value)
    return values
