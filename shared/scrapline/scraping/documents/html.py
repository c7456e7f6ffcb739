"""HTML documents, as the tree that a browser builds; and plain text, which selectors read alike."""

import re
from collections.abc import Hashable, Iterator
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode

from scrapline.scraping.documents import structured, visible
from scrapline.scraping.documents.contains import TextIndex
from scrapline.scraping.documents.document import Document, Node, TextNode
from scrapline.scraping.documents.json import JsonNode
from scrapline.scraping.documents.nearest import nearest_elements
from scrapline.scraping.documents.nesting import refuse_deep_nesting
from scrapline.scraping.documents.selectors import SCOPE, Selector, contained_texts, for_lexbor

if TYPE_CHECKING:
    from scrapline.scraping.documents.xpath import Mirror

_ANCESTORS_CHECKED = 12


class HtmlNode(Node):
    __slots__ = ("_document", "element")

    def __init__(self, document: "HtmlDocument", element: LexborNode) -> None:
        self._document, self.element = document, element

    def select(self, selector: Selector) -> list[Node]:
        if selector.kind == "json":
            return JsonNode(self._document.data).select(selector)
        if selector.kind == "ld":
            return JsonNode(self._json_ld()).select(selector)
        if selector.kind == "xpath":
            return [
                HtmlNode(self._document, found)
                if isinstance(found, LexborNode)
                else TextNode(found)
                for found in self._document.mirror.select(self.element, selector.query)
            ]
        elements = self._select_css(selector.query)
        if selector.attribute is None:
            return [HtmlNode(self._document, element) for element in elements]
        name = selector.attribute.lower()
        return [
            TextNode(element.attrs.sget(name), for_machines=name == "content")
            for element in elements
            if name in element.attrs
        ]

    def text(self, *, price: bool = False) -> str:
        return visible.element_text(self.element, price=price)

    def lines(self, without: set[Hashable]) -> Iterator[str]:
        if self.identity not in without:
            yield from visible.lines_of(self.element, lambda node: node.mem_id in without)

    @property
    def identity(self) -> Hashable:
        return self.element.mem_id

    @property
    def is_for_machines(self) -> bool:
        return self.element.tag == "meta"

    def is_shown(self, *, price: bool) -> bool:
        return not any(
            visible.is_hidden(node) or (price and visible.is_struck_out(node))
            for node in islice(visible.lineage(self.element), _ANCESTORS_CHECKED)
        )

    def pointer(self) -> str | None:
        # The selector may pick the link, an icon inside it, or the box around it.
        around = (node for node in visible.lineage(self.element) if "href" in node.attrs)
        link = next(around, None) or self.element.css_first("a[href]")
        return link.attrs.sget("href").strip() if link else self.element.attrs.get("value")

    def nearest(self, selector: Selector) -> str:
        within = self._document.tree.body if self._is_root else self.element
        return nearest_elements(within, selector) if within else ""

    @property
    def _is_root(self) -> bool:
        return self is self._document.root

    def _json_ld(self) -> list[Any]:
        # In an item, the page's data would give every item the first one's value.
        return self._document.json_ld if self._is_root else structured.json_ld(self.element)

    def _select_css(self, query: str) -> list[LexborNode]:
        node = self.element
        if not query:
            return [node]
        css = for_lexbor(query)
        for attribute, wanted in contained_texts(query).items():
            self._document.text_index.mark(attribute, wanted)
        if SCOPE in css:
            node.attrs[SCOPE] = ""
            siblings = re.match(rf"\[{SCOPE}]\s*[+~]", css)
            found = (node.parent if siblings and node.parent else node).css(css)
            del node.attrs[SCOPE]
        else:
            found = node.css(css)
        if "," in css:  # lexbor gives a node once for each alternative that matches it
            found = list({match.mem_id: match for match in found}.values())
        # lexbor also matches the item itself, which is meant only if nothing inside it matches.
        if len(found) > 1 and found[0].mem_id == node.mem_id and not self._is_root:
            return found[1:]
        return found


class HtmlDocument(Document):
    @classmethod
    def of(cls, document: Document) -> "HtmlDocument":
        """Any document's text, read as HTML."""
        if isinstance(document, HtmlDocument):
            return document
        return cls(document.url, document.text, document.headers)

    @cached_property
    def tree(self) -> LexborHTMLParser:
        refuse_deep_nesting(self.text)
        return LexborHTMLParser(self.text.encode(errors="replace"))

    @cached_property
    def root(self) -> HtmlNode:
        assert self.tree.root  # the parser makes one, whatever it is given
        return HtmlNode(self, self.tree.root)

    def content(self) -> list[Node]:
        return [HtmlNode(self, self.tree.body) if self.tree.body else self.root]

    @property
    def title(self) -> str:
        title = self.tree.css_first("title")
        return visible.fold(title.text()) if title else ""

    @property
    def visible_text(self) -> str:
        return self.content()[0].text()

    @property
    def has_scripts(self) -> bool:
        return any("json" not in s.attrs.sget("type").lower() for s in self.tree.css("script"))

    @cached_property
    def json_ld(self) -> list[Any]:
        return structured.json_ld(self.tree)

    @cached_property
    def mirror(self) -> "Mirror":
        from scrapline.scraping.documents.xpath import Mirror

        return Mirror(self.tree)

    @cached_property
    def text_index(self) -> TextIndex:
        return TextIndex(self.tree)

    @cached_property
    def base(self) -> str:
        base = self.tree.css_first("base[href]")
        try:
            return urljoin(self.url, base.attrs.sget("href").strip()) if base else self.url
        except ValueError:
            return self.url

    def _declared_locales(self) -> list[str | None]:
        tags = 'meta[property="og:locale"], meta[http-equiv="content-language" i]'
        stated = self.tree.head.css(tags) if self.tree.head else []
        return [self.root.element.attrs.get("lang"), *(tag.attrs.get("content") for tag in stated)]


class PlainDocument(HtmlDocument):
    """Its lines are kept as they are. Selectors still work, since some sites mislabel HTML."""

    def content(self) -> list[Node]:
        return [TextNode(self.text)]

    @property
    def has_scripts(self) -> bool:
        return False
