"""The lists and values in data: JSON, a table, XML, and the JSON in a page's scripts."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from scrapline.domain.errors import ScrapeError
from scrapline.domain.items import encode
from scrapline.learn.discover.columns import Column, Value, spread
from scrapline.learn.discover.rows import Rows
from scrapline.page.documents.document import Document, Node
from scrapline.page.documents.html import HtmlDocument, PlainDocument
from scrapline.page.documents.json import JsonDocument, JsonNode
from scrapline.page.documents.literals import first_literal
from scrapline.page.documents.scripts import selector_of_script
from scrapline.page.documents.selectors import parse_selector
from scrapline.page.documents.xml import XmlDocument
from scrapline.page.words import words_of

_DEEPEST_LIST, _DEEPEST_VALUE = 10, 4
_MOST_LISTS, _MOST_COLUMNS, _MOST_VALUES = 12, 150, 5000
_MOST_SCRIPTS, _LONGEST_LITERAL = 6, 300_000
_OF_AN_EDGE = {"node", "cursor", "__typename"}


def lists_in_data(document: Document) -> list[Rows]:
    """The largest first."""
    if isinstance(document, XmlDocument):
        return _in_xml(document)
    found = []
    for prefix, data in _data_in(document):
        whole = len(encode(data))
        lists = [(len(encode(members)), path, members) for path, members in _lists(data, "$", 0)]
        found += [(size, whole, prefix + path, members) for size, path, members in lists]
    found.sort(key=lambda one: -one[0])
    return [
        Rows(
            count=len(members),
            find_selector=partial(str, selector),
            find_columns=partial(_json_columns, document, selector),
            share=size / whole,
        )
        for size, whole, path, members in found[:_MOST_LISTS]
        for selector in [_records_at(path, members)]
    ]


def _records_at(path: str, members: list[Any]) -> str:
    """GraphQL wraps each record in an edge, whose cursor is only its place in the list."""
    are_edges = all(
        one.keys() <= _OF_AN_EDGE and isinstance(one.get("node"), dict) for one in members
    )
    return f"{path}[*].node" if are_edges else f"{path}[*]"


def values_in_data(document: Document) -> list[Column]:
    """For a single item: each value, as a column of one row."""
    if isinstance(document, XmlDocument):
        return _columns(document, [document.root], _xml_sources([document.tree]))
    return [
        _column(document, prefix + path, [JsonNode(value)])
        for prefix, data in _data_in(document)
        for path, value in islice(_values(data, "$", _DEEPEST_LIST, members=3), _MOST_VALUES)
    ]


def _data_in(document: Document) -> Iterator[tuple[str, Any]]:
    """Each with what a selector must say before its path."""
    if isinstance(document, JsonDocument | PlainDocument):
        with suppress(ScrapeError):
            yield "", document.data
    elif isinstance(document, HtmlDocument):
        scripts = sorted(document.tree.css("script"), key=lambda script: -len(script.text()))
        for script in scripts[:_MOST_SCRIPTS]:
            if data := _parsed(script.text()):
                yield f"{selector_of_script(script)} >> ", data


def _parsed(script: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(script)
    is_assignment = re.match(r"[^(){}\[\]]{1,200}=\s*([\[{]|JSON\.parse)", script.lstrip())
    return first_literal(script) if is_assignment and len(script) < _LONGEST_LITERAL else None


def _lists(value: Any, path: str, depth: int) -> Iterator[tuple[str, list[Any]]]:
    if depth > _DEEPEST_LIST:
        return
    if isinstance(value, dict):
        if _is_keyed_by_id(value):
            yield path, list(value.values())
            return
        for key, member in value.items():
            yield from _lists(member, path + _member(key), depth + 1)
    elif isinstance(value, list) and value and all(isinstance(one, dict) for one in value):
        yield path, value
        for position, member in enumerate(value if len(value) < 4 else ()):
            yield from _lists(member, f"{path}[{position}]", depth + 1)


def _is_keyed_by_id(value: dict[str, Any]) -> bool:
    members = list(value.values())
    if len(members) < 3 or not all(isinstance(member, dict) and member for member in members):
        return False
    return all(member.keys() == members[0].keys() for member in members)


def _values(value: Any, path: str, depth: int, members: int = 1) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, member in value.items() if depth else ():
            yield from _values(member, path + _member(key), depth - 1, members)
    elif isinstance(value, list):
        for position, member in enumerate(value[:members] if depth else ()):
            yield from _values(member, f"{path}[{position}]", depth - 1, members)
    elif value not in (None, ""):
        yield path, value


def _member(key: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII)
    return f".{key}" if is_plain else f"[{json.dumps(key, ensure_ascii=False)}]"


def _json_columns(document: Document, items: str) -> list[Column]:
    scopes = spread(document.root.select(parse_selector(items)))
    paths = Counter(p for one in scopes for p, _ in _values(one.value(), "$", _DEEPEST_VALUE))
    return _columns(document, scopes, [path for path, _ in paths.most_common(_MOST_COLUMNS)])


def _in_xml(document: XmlDocument) -> list[Rows]:
    by_name: dict[str, list[Any]] = {}
    for element in document.tree.iter("*"):
        if element is not document.tree and (len(element) or len(element.attrib) > 1):
            by_name.setdefault(str(element.tag), []).append(element)
    for name, its in by_name.items():  # a wrapper may have the name of its records
        by_name[name] = [one for one in its if next(one.iterdescendants(name), None) is None]
    whole = sum(1 for _ in document.tree.iter("*"))
    sizes = {name: sum(1 for e in its for _ in e.iter("*")) for name, its in by_name.items()}
    # A feed may have a single entry today.
    names = [name for name, its in by_name.items() if len(its) > 1 or name in ("item", "entry")]
    return [
        Rows(
            count=len(by_name[name]),
            find_selector=partial(_innermost, document, name),
            find_columns=partial(_xml_columns, document, name, by_name[name]),
            share=1 if name in ("item", "entry") else sizes[name] / whole,
        )
        for name in sorted(names, key=lambda name: -sizes[name])[:_MOST_LISTS]
        if re.fullmatch(r"[A-Za-z_][\w-]*", name)
    ]


def _innermost(document: XmlDocument, name: str) -> str:
    is_nested = document.tree.find(f".//{name}//{name}") is not None
    return f"xpath://{name}[not(.//{name})]" if is_nested else name


def _xml_columns(document: XmlDocument, name: str, elements: list[Any]) -> list[Column]:
    scopes = spread(document.root.select(parse_selector(_innermost(document, name))))
    return _columns(document, scopes, _xml_sources(spread(elements)))


def _xml_sources(scopes: list[Any]) -> list[str]:
    sources: Counter[str] = Counter()
    for scope in scopes:
        for element in islice(scope.iter("*"), _MOST_VALUES):
            outer = [*reversed([*element.iterancestors()]), element]
            path = "".join(f"> {one.tag} " for one in outer[outer.index(scope) + 1 :])
            if element.get("rel", "alternate") != "alternate" or re.search(r"[^\w >-]", path):
                continue
            if element.tag == "link" and "href" in element.attrib:  # Atom has several
                sources["xpath:link[not(@rel) or @rel='alternate']/@href"] += 1
                continue
            sources.update(f"{path}@{name}" for name in element.attrib if "scrapline" not in name)
            if path and not len(element):
                sources[path.strip()] += 1
    return [source for source, _ in sources.most_common(_MOST_COLUMNS)]


def _columns(document: Document, scopes: list[Node], sources: list[str]) -> list[Column]:
    columns = []
    for source in sources:
        selector = parse_selector(source)
        firsts = [next(iter(scope.select(selector)), None) for scope in scopes]
        columns.append(replace(_column(document, source, firsts), scopes=scopes))
    return [column for column in columns if column.texts]


def _column(document: Document, source: str, nodes: list[Node | None]) -> Column:
    path = source.rpartition(">> ")[2]
    return Column(
        document=document,
        cells=[Value(n, n.text()) if n and n.value() not in (None, "") else None for n in nodes],
        cost=1 + 0.5 * len(re.findall(r"[.\[>]", path)),
        hint=words_of(path),
        find_source=lambda _: source,
    )
