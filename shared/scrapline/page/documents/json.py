"""JSON documents, and the JSON values that a JSONPath or `ld:` finds in any document."""

import json
import re
from collections.abc import Hashable, Iterator
from copy import deepcopy
from functools import cached_property, reduce
from operator import getitem
from typing import TYPE_CHECKING, Any

from scrapline.domain import limits
from scrapline.domain.errors import ErrorCode, ScrapeError, quoted
from scrapline.domain.items import Item, as_text
from scrapline.page.documents import structured
from scrapline.page.documents.document import Document, Node
from scrapline.page.documents.queries import Selector
from scrapline.page.documents.table import Cell, TableRow, as_cells
from scrapline.page.documents.visible import fold

if TYPE_CHECKING:
    from jsonpath_rfc9535 import JSONPathNode

_KEYS_SHOWN = 12


class JsonNode(Node):
    __slots__ = ("_value",)
    is_data = True

    def __init__(self, value: Any) -> None:
        self._value = value

    def source(self) -> str:
        return as_text(self._value)

    def _select(self, selector: Selector) -> list[Node]:
        if selector.kind == "ld":
            kind, *path = re.sub(r"\[(\d+)]", r".\1", selector.query).split(".")
            found = structured.follow(list(structured.things(self._value, kind)), path)
            return [JsonNode(value) for value in found]
        if selector.kind != "json":
            raise ScrapeError(
                ErrorCode.NO_MATCH,
                f"{quoted(selector.text)} is for markup, but this is JSON. "
                "Use JSONPath, such as $.name.",
            )
        if re.fullmatch(r"\$\.\w+", selector.query):  # the usual field, without the machinery
            name, value = selector.query[2:], self._value
            try:
                return [JsonNode(value[name])] if isinstance(value, dict) else []
            except KeyError:
                return []
        return [JsonNode(node.value) for node in find_json(selector.query, self._value)]

    def text(self) -> str:
        return fold(as_text(self._value))

    def lines(self, without: set[Hashable]) -> Iterator[str]:
        if isinstance(self._value, str):
            yield self._value
        else:
            yield json.dumps(self._value, indent=0, sort_keys=True, ensure_ascii=False)

    def rest(self, without: set[Hashable]) -> Iterator[str]:
        return _named_values("", self._value, 0)

    def value(self) -> Any:
        return self._value

    @property
    def is_for_machines(self) -> bool:
        return not isinstance(self._value, Cell)

    @property
    def locale(self) -> str | None:
        return self._value.locale if isinstance(self._value, Cell) else None

    def pointer(self) -> str | None:
        return None if self._value is None or self._value is False else as_text(self._value)

    def members(self) -> list[Node]:
        """`$.items` is taken to mean `$.items[*]`."""
        return list(map(JsonNode, self._value)) if isinstance(self._value, list) else [self]

    def as_item(self) -> Item:
        return self._value if isinstance(self._value, dict) else {"value": self._value}

    def nearest(self, selector: Selector) -> str:
        if selector.then or selector.kind != "json":
            return ""
        if not isinstance(self._value, dict) or not self._value:
            return ""
        keys = (quoted(key, 40) for key in list(self._value)[:_KEYS_SHOWN])
        return f" The keys here are: {', '.join(keys)}."


def _named_values(path: str, value: Any, depth: int) -> Iterator[str]:
    """A member of a list has no number in its path, or one new member would rename the others."""
    if isinstance(value, dict) and depth < limits.NESTING:
        for name in sorted(value):
            own = re.sub(r"\s+", "_", name)
            yield from _named_values(f"{path}.{own}" if path else own, value[name], depth + 1)
    elif isinstance(value, list) and depth < limits.NESTING:
        for member in value:
            yield from _named_values(path, member, depth + 1)
    elif value is not None:
        yield f"{path or 'value'} = {fold(as_text(value))}"


class JsonDocument(Document):
    @property
    def root(self) -> Node:
        return JsonNode(self.data)

    def content(self) -> list[Node]:
        return [self.root]


class WorkbookDocument(JsonDocument):
    """A sheet's rows. Its numbers are numbers, and its texts are as people type them."""

    MEDIA = "application/x-workbook+json"

    @cached_property
    def data(self) -> Any:
        return as_cells(json.loads(self.text, object_hook=TableRow))


def without_paths(document: Document, paths: list[str]) -> JsonDocument:
    data = deepcopy(document.data)
    locations = {node.location for path in paths for node in find_json(path, data)} - {()}
    # Last first, so that a deletion moves nothing that is still to go.
    for *parents, last in sorted(locations, reverse=True):
        del reduce(getitem, parents, data)[last]
    return JsonDocument(document.url, json.dumps(data))


def find_json(path: str, value: Any) -> "list[JSONPathNode]":
    import jsonpath_rfc9535 as jsonpath

    try:
        return list(jsonpath.finditer(path, value))
    except (jsonpath.JSONPathError, RecursionError, OverflowError) as error:
        raise ScrapeError(
            ErrorCode.BAD_SELECTOR, f"The JSONPath {quoted(path)} failed: {error}."
        ) from None
