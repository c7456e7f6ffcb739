"""XML documents and feeds. Namespaces are dropped, so `entry` matches whatever its prefix."""

import re
from collections.abc import Hashable, Iterator
from functools import cached_property, lru_cache

from cssselect import GenericTranslator, SelectorError
from lxml import etree

from scrapline.domain.errors import ErrorCode, ScrapeError, quoted
from scrapline.page.documents import xpath
from scrapline.page.documents.document import Document, Node, TextNode
from scrapline.page.documents.html import HtmlDocument
from scrapline.page.documents.json import JsonNode
from scrapline.page.documents.queries import NOT_XML, Selector
from scrapline.page.documents.visible import fold, unescape
from scrapline.page.documents.xpath import Element

_PREFIX = re.compile(r"(?<![\w-])([\w-]+)(?:\\:|\|)([\w-]+)")
_PREFIXED = "scrapline-prefix"
_LAST_TAGS = ("</rss>", "</feed>", "</rdf:RDF>", "</urlset>", "</sitemapindex>")
_STARTS_A_FEED = re.compile(r"(^|[?-]>)\s*<(rss|feed|rdf:RDF|urlset|sitemapindex)\b")
_BARE_AMPERSAND = re.compile(r"(<!\[CDATA\[.*?(?:]]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\w+);)", re.S)


class XmlNode(Node):
    __slots__ = ("_document", "_element")

    def __init__(self, document: "XmlDocument", element: Element) -> None:
        self._document, self._element = document, element

    def source(self) -> str:
        return "".join(self._element.itertext())

    def _select(self, selector: Selector) -> list[Node]:
        if selector.kind == "json":
            return JsonNode(self._document.data)._select(selector)
        if selector.kind == "ld":
            return HtmlDocument.of(self._document).root._select(selector)
        if selector.kind == "xpath":
            return [
                XmlNode(self._document, found) if isinstance(found, Element) else TextNode(found)
                for found in xpath.select(self._element, selector.query)
            ]
        elements = [] if selector.column else self._select_css(selector.query)
        if selector.attribute is None:
            return [XmlNode(self._document, element) for element in elements]
        name = selector.attribute.rpartition(":")[2]
        values = (dict(element.attrib).get(name) for element in elements)
        return [TextNode(v, for_machines=name == "content") for v in values if v is not None]

    def text(self) -> str:
        return _readable(" ".join(self._element.itertext()))

    def lines(self, without: set[Hashable]) -> Iterator[str]:
        if without.isdisjoint(self._element.iterancestors()):
            yield from _lines(self._element, without)

    def rest(self, without: set[Hashable]) -> Iterator[str]:
        return _named_values(self._element, "", without)

    @property
    def identity(self) -> Hashable:
        return self._element

    @property
    def is_for_machines(self) -> bool:
        return self._element.tag == "meta"

    def pointer(self) -> str | None:
        return self._element.get("href") or self.text()

    def _select_css(self, query: str) -> list[Element]:
        if query in ("", ":scope"):
            return [self._element]
        found = xpath.select(self._element, _as_xpath(query, with_self=self is self._document.root))
        # `title` means media:title only where there is no plain one.
        return [element for element in found if not element.get(_PREFIXED)] or found


class XmlDocument(Document):
    @cached_property
    def root(self) -> XmlNode:
        return XmlNode(self, self.tree)

    def content(self) -> list[Node]:
        return [self.root]

    def _declared_locales(self) -> list[str | None]:
        return [self.tree.get("lang"), self.tree.findtext("channel/language")]

    @cached_property
    def tree(self) -> Element:
        parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, remove_comments=True)
        # Feeds often hold a bare & or an HTML entity. Other damage could hide items: an error.
        mended = _BARE_AMPERSAND.sub(lambda found: found[1] or "&amp;", _to_its_end(self.text))
        try:
            root = etree.fromstring(NOT_XML.sub(" ", mended).strip().encode(), parser)
        except etree.XMLSyntaxError as error:
            raise ScrapeError(
                ErrorCode.BAD_RESPONSE, f"The response is not well-formed XML: {error.msg}."
            ) from None
        for element in root.iter(etree.Element):
            if element.prefix:
                element.set(_PREFIXED, element.prefix)
            element.tag = str(element.tag).rpartition("}")[2]
            for name in [str(name) for name in element.attrib if "}" in str(name)]:
                element.set(name.rpartition("}")[2], element.attrib.pop(name))
        return root


def _to_its_end(text: str) -> str:
    """Without the notice that a server may add after a whole feed."""
    ends = (text.rfind(tag) + len(tag) for tag in _LAST_TAGS if tag in text)
    return text[: max(ends, default=len(text))] if _STARTS_A_FEED.search(text, 0, 2000) else text


def _readable(text: str) -> str:
    # Feeds carry HTML as text, in their descriptions.
    if re.search(r"</\w+>|<(br|img|p)\b", text):
        return HtmlDocument("", text).visible_text
    return fold(unescape(text))


def _lines(element: Element, without: set[Hashable]) -> Iterator[str]:
    """Its attributes too, where XML often keeps its values. The parser limits the depth."""
    if element in without:
        return
    attributes = sorted(pair for pair in element.attrib.items() if pair[0] != _PREFIXED)
    if attributes or not (len(element) or (element.text or "").strip()):
        yield " ".join([str(element.tag), *(f"{name}={value}" for name, value in attributes)])
    yield _readable(element.text or "")
    for child in element:
        if isinstance(child.tag, str):
            yield from _lines(child, without)
        yield _readable(child.tail or "")


def _named_values(element: Element, path: str, without: set[Hashable]) -> Iterator[str]:
    if element in without:
        return
    for name, value in sorted(element.attrib.items()):
        if name != _PREFIXED and path:
            yield f"{path}.{name!s} = {fold(str(value))}"
    if text := _readable(" ".join([element.text or "", *(child.tail or "" for child in element)])):
        yield f"{path or element.tag!s} = {text}"
    for child in element.iterchildren(etree.Element):
        yield from _named_values(child, f"{path}.{child.tag!s}".lstrip("."), without)


@lru_cache(maxsize=256)
def _as_xpath(css: str, *, with_self: bool) -> str:
    axis = "descendant-or-self::" if with_self else "descendant::"
    if css.startswith(">"):
        axis, css = "child::", css[1:]
    try:
        return GenericTranslator().css_to_xpath(
            _PREFIX.sub(rf'\2[{_PREFIXED}="\1"]', css), prefix=axis
        )
    except SelectorError as error:
        raise ScrapeError(
            ErrorCode.BAD_SELECTOR,
            f"{quoted(css)} cannot be used on XML: {error}. Use xpath: instead.",
            permanent=True,
        ) from None
