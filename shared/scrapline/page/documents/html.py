"""HTML documents, as the tree that a browser builds; and plain text, which selectors read alike."""

import re
from collections.abc import Hashable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode

from scrapline.domain.errors import ScrapeError
from scrapline.page.documents import structured, styles, visible
from scrapline.page.documents.contains import TextIndex
from scrapline.page.documents.depth import refuse_deep_nesting
from scrapline.page.documents.document import Document, Node, TextNode
from scrapline.page.documents.grids import Grids
from scrapline.page.documents.json import JsonNode
from scrapline.page.documents.nearest import nearest_elements
from scrapline.page.documents.prose import Prose
from scrapline.page.documents.queries import SCOPE, Selector, contained_texts, for_lexbor

if TYPE_CHECKING:
    from scrapline.page.documents.xpath import Mirror

FRAME = "iframe-content"  # the element in which the browser's snapshots hold a frame's page
_ANCESTORS_CHECKED = 12
_NESTS = ("<iframe", "<frame", "shadowrootmode", "attachshadow")
# Until a script loads an image, `src` holds a stand-in and another attribute its address.
_STAND_IN = re.compile(
    r"^\s*(data:|about:|#?$)|(blank|spacer|pixel|placeholder|lazy|loading|1x1)[^/]*$", re.I
)
_LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original", "data-lazy", "data-srcset", "srcset")
_DECLARED_CURRENCY = re.compile(r'"priceCurrency"\s*:\s*"([A-Z]{3})"')
_NESTED_PAGES = 'iframe:not([width="0"], [width="1"]), frame, template[shadowrootmode]'


class HtmlNode(Node):
    __slots__ = ("document", "element")

    def __init__(self, document: "HtmlDocument", element: LexborNode) -> None:
        self.document, self.element = document, element

    def source(self) -> str:
        if self.element.tag in ("template", "noscript"):  # whose content is markup already
            return (self.element.html or "").partition(">")[2].rpartition("<")[0]
        return (
            self.element.attrs.get("content")
            or self.element.attrs.get("value")
            or self.element.text()
        )

    def _select(self, selector: Selector) -> list[Node]:
        if selector.kind == "json":
            return JsonNode(self._data(selector))._select(selector)
        if selector.kind == "ld":
            return JsonNode(self._json_ld())._select(selector)
        if selector.kind == "xpath":
            return [
                HtmlNode(self.document, found) if isinstance(found, LexborNode) else TextNode(found)
                for found in self.document.mirror.select(self.element, selector.query)
            ]
        scope = self if selector.column is None else self._cell(selector.column)
        elements = self._own_first(scope._select_css(selector.query)) if scope else []
        if selector.attribute is None:
            return [HtmlNode(self.document, element) for element in elements]
        name = selector.attribute.lower()
        values = (self.document.attribute(element, name) for element in elements)
        return [TextNode(v, for_machines=name == "content") for v in values if v is not None]

    def text(self) -> str:
        return visible.element_text(self.element)

    def lines(self, without: set[Hashable]) -> Iterator[str]:
        return self._lines(without, apart=False)

    def rest(self, without: set[Hashable]) -> Iterator[str]:
        return self._lines(without, apart=True)

    def _lines(self, without: set[Hashable], *, apart: bool) -> Iterator[str]:
        prose, unwatched = self.document.prose, self.document.prose.unwatched

        def skip(node: LexborNode) -> bool:
            return (identity := node.mem_id) in without or identity in unwatched

        return iter(
            () if self.identity in without else prose.lines(self.element, skip, apart=apart)
        )

    @property
    def identity(self) -> Hashable:
        return self.element.mem_id

    @property
    def is_for_machines(self) -> bool:
        return self.element.tag == "meta"

    @property
    def has_nested_pages(self) -> bool:
        return "attachShadow(" in self.document.text or any(
            not any(
                node.tag == "noscript" or visible.is_hidden(node) for node in visible.lineage(e)
            )
            for e in self.element.css(_NESTED_PAGES)
        )

    def is_shown(self, *, price: bool) -> bool:
        return not any(
            visible.is_hidden(node) or (price and visible.is_struck_out(node))
            for node in islice(visible.lineage(self.element), _ANCESTORS_CHECKED)
        )

    @property
    def is_switched_off(self) -> bool:
        around = islice(visible.lineage(self.element), _ANCESTORS_CHECKED)
        hidden = next((node for node in around if visible.STYLED_AWAY in node.attrs), None)
        return hidden is not None and visible.text_of(hidden) == self.text()

    def pointer(self) -> str | None:
        # The selector may pick the link, an icon inside it, or the box around it.
        around = (node for node in visible.lineage(self.element) if "href" in node.attrs)
        link = next(around, None) or self.element.css_first("a[href]")
        return link.attrs.sget("href").strip() if link else self.element.attrs.get("value")

    def nearest(self, selector: Selector) -> str:
        within = self.document.tree.body if self._is_root else self.element
        if selector.then and (outer := self._select(selector)):
            if root := outer[0].opened(selector.then):
                return root.nearest(selector.then)
            return " What stands before >> was found, but holds no JSON."
        return nearest_elements(within, selector) if within else ""

    @property
    def _is_root(self) -> bool:
        return self is self.document.root

    def _data(self, selector: Selector) -> Any:
        try:
            return self.document.data
        except ScrapeError as error:
            from scrapline.page.documents.scripts import where_json_is

            if advice := where_json_is(self.document.tree, selector):
                raise error.reworded(f"The response is HTML, not JSON. {advice}") from None
            raise

    def _cell(self, column: int) -> "HtmlNode | None":
        cells = self.document.grids.cells_of(self.element)
        cell = cells[column - 1] if column <= len(cells) else None
        return HtmlNode(self.document, cell) if cell else None

    def _own_first(self, elements: list[LexborNode]) -> list[LexborNode]:
        """A frame, which may be an advertisement, counts only if its page has no match."""
        if len(elements) < 2 or not self.document.has_frame_content:
            return elements
        depths = [sum(node.tag == FRAME for node in visible.lineage(e)) for e in elements]
        least = min(depths)
        return [element for element, depth in zip(elements, depths, strict=True) if depth == least]

    def _json_ld(self) -> list[Any]:
        # In an item, the page's data would give every item the first one's value.
        return self.document.json_ld if self._is_root else structured.json_ld(self.element)

    def _select_css(self, query: str) -> list[LexborNode]:
        node = self.element
        if not query:
            return [node]
        css = for_lexbor(query)
        for attribute, (wanted, is_whole) in contained_texts(query).items():
            self.document.text_index.mark(attribute, wanted, is_whole=is_whole)
        if SCOPE in css:
            node.attrs[SCOPE] = ""
            found = [match for within in _within_reach(node, css) for match in within.css(css)]
            del node.attrs[SCOPE]
        else:
            found = node.css(css)
        if "," in css:  # lexbor gives a node once for each alternative that matches it
            found = list({match.mem_id: match for match in found}.values())
        # lexbor also matches the item itself, which is meant only if nothing inside it matches.
        if len(found) > 1 and found[0].mem_id == node.mem_id and not self._is_root:
            return found[1:]
        return found


def _within_reach(scope: LexborNode, css: str) -> list[LexborNode]:
    """Where a selector can match. Searching the whole parent for each item would be quadratic."""
    if not (scope.parent and re.match(rf"\[{SCOPE}]\s*[+~]", css)):
        return [scope]
    if "~" in css or "," in css:
        return [scope.parent]
    following: list[LexborNode] = []
    node = scope.next
    while node and len(following) < css.count("+"):
        if node.is_element_node:
            following.append(node)
        node = node.next
    return following


def _unveil(node: LexborNode) -> None:
    """Cloudflare hides whatever looks like a mail address, `otter@2.1.0` too, under a new key."""
    with suppress(ValueError):
        key, *hidden = bytes.fromhex(node.attrs.sget("data-cfemail"))
        node.replace_with(bytes(byte ^ key for byte in hidden).decode())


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
        tree = LexborHTMLParser(self.text.encode(errors="replace"))
        for veiled in tree.css("[data-cfemail]") if "data-cfemail" in self.text else ():
            _unveil(veiled)
        self._is_styled = self.is_rendered or styles.mark_hidden(tree)
        return tree

    @property
    def hides_by_style(self) -> bool:
        return self.tree is not None and self._is_styled

    @cached_property
    def prose(self) -> Prose:
        return Prose(self.tree)

    @cached_property
    def root(self) -> HtmlNode:
        assert self.tree.root  # the parser makes one, whatever it is given
        return HtmlNode(self, self.tree.root)

    def content(self) -> list[Node]:
        return [HtmlNode(self, self.tree.body) if self.tree.body else self.root]

    def attribute(self, element: LexborNode, name: str) -> str | None:
        written = element.attrs.sget(name) if name in element.attrs else None
        if name == "src" and _STAND_IN.search(written or ""):
            lazy = (element.attrs.sget(other).strip() for other in _LAZY_SOURCES)
            if real := next((one for one in lazy if not _STAND_IN.search(one)), None):
                return real.split()[0].rstrip(",")
        return written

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

    @property
    def has_nested_pages(self) -> bool:
        markup = self.text.lower()
        return any(sign in markup for sign in _NESTS) and self.root.has_nested_pages

    @cached_property
    def has_frame_content(self) -> bool:
        return f"<{FRAME}>" in self.text

    @cached_property
    def currency(self) -> str | None:
        tags = self.tree.css('[itemprop=priceCurrency], meta[property$="price:currency"]')
        codes = {(tag.attrs.get("content") or tag.text()).strip().upper() for tag in tags}
        codes |= set(_DECLARED_CURRENCY.findall(self.text))
        return codes.pop() if len(codes) == 1 else None

    @cached_property
    def json_ld(self) -> list[Any]:
        return structured.json_ld(self.tree)

    @cached_property
    def mirror(self) -> "Mirror":
        from scrapline.page.documents.xpath import Mirror

        return Mirror(self.tree)

    @cached_property
    def grids(self) -> Grids:
        return Grids()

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
