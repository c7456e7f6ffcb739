"""Reading pages as reader 1 did, for the first run after an upgrade from it.

Only what that reader sees move is then reported, so better reading raises no alert.
"""

import json
import re
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from selectolax.lexbor import LexborNode

from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ScrapeError
from scrapline.domain.items import Item, clean
from scrapline.domain.snapshots import Snapshot
from scrapline.domain.spec import bodies
from scrapline.domain.spec.placeholders import map_text
from scrapline.domain.spec.recipe import Recipe
from scrapline.domain.spec.resolver import Resolver
from scrapline.extract.earlier_reader import values
from scrapline.extract.earlier_reader.product import product_as_before
from scrapline.extract.fields import FieldReader
from scrapline.extract.page import extract
from scrapline.page.documents import xpath
from scrapline.page.documents.charsets import decode
from scrapline.page.documents.document import Document, Node
from scrapline.page.documents.html import HtmlDocument, PlainDocument
from scrapline.page.documents.json import JsonDocument
from scrapline.page.documents.selectors import Selector
from scrapline.page.documents.visible import price_text_of
from scrapline.page.documents.xml import XmlDocument, XmlNode


def as_read_before(
    recipe: Recipe, snapshots: Sequence[Snapshot], resolver: Resolver, deadline: Deadline
) -> list[Item] | None:
    if len(bodies.place_of_param(recipe)) > 1:  # it never put the parameter there
        snapshots = snapshots[:1]
    items: list[Item] = []
    last: list[Item] = []
    try:
        for snapshot in snapshots:
            found = _items(recipe, _document(snapshot.as_read_before or snapshot), deadline)
            items += found[len(last) :] if found[: len(last)] == last else found  # "load more"
            last = found
    except ScrapeError:
        return None
    # It masked only the usual spellings, and a short number even inside a price.
    return list(map_text(clean(items), resolver.mask_everywhere))


def _items(recipe: Recipe, document: Document, deadline: Deadline) -> list[Item]:
    if not recipe.product:
        return extract(recipe, document, deadline, reader_type=_Fields).items
    product = product_as_before(HtmlDocument.of(document), recipe.locale)
    return [product | _Fields(recipe.fields, document, recipe.locale).item(document.root)]


def _document(snapshot: Snapshot) -> Document:
    url, headers = snapshot.url, snapshot.headers
    text, media = decode(snapshot.body, snapshot.content_type), snapshot.content_type.lower()
    start = text[:1000].lstrip().lower()
    if re.match("(?=<).*<html", start, re.S):
        return _Html(url, text, headers)
    with suppress(ValueError, RecursionError):
        if "json" in media or (start.startswith(("{", "[")) and json.loads(text) is not None):
            return JsonDocument(url, text, headers)
    if start.startswith(("<?xml", "<rss", "<feed")) or ("xml" in media and "html" not in media):
        return _LeavesOnly(url, text, headers)
    is_plain = media.startswith("text/") and "html" not in media
    return (PlainDocument if is_plain else _Html)(url, text, headers)


class _Fields(FieldReader):
    convert = staticmethod(values.convert)


class _Html(HtmlDocument):
    def price_text(self, element: LexborNode) -> str:
        return price_text_of(element)

    def price_beside(self, element: LexborNode) -> None:
        return None

    def attribute(self, element: LexborNode, name: str) -> str | None:
        return element.attrs.sget(name) if name in element.attrs else None


class _OneLine(XmlNode):
    """An element was one line, without its attributes."""

    def _select(self, selector: Selector) -> list[Node]:
        return [
            _OneLine(self._document, node._element) if isinstance(node, XmlNode) else node
            for node in super()._select(selector)
        ]

    def lines(self, without: set[Hashable]) -> Iterator[str]:
        if without.isdisjoint([self._element, *self._element.iterancestors()]):
            yield self.text()


class _LeavesOnly(XmlDocument):
    @cached_property
    def root(self) -> XmlNode:
        return _OneLine(self, self.tree)

    def content(self) -> list[Node]:
        return [_OneLine(self, leaf) for leaf in xpath.select(self.tree, "//*[not(*)]")]
