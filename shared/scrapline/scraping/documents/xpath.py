"""XPath, and XML documents. lxml is imported only by scraps that need one of them."""

import re
from functools import lru_cache
from typing import Any

from cssselect import GenericTranslator, SelectorError
from lxml import etree
from selectolax.lexbor import LexborHTMLParser, LexborNode

from scrapline.domain.errors import ErrorCode, ScrapeError, quoted
from scrapline.scraping.documents.selectors import NOT_XML

Element = etree._Element

_NOT_IN_NAMES = re.compile(r"^[^A-Za-z_]|[^A-Za-z0-9_.-]")
_PREFIX = re.compile(r"(?<![\w-])([\w-]+)(?:\\:|\|)([\w-]+)")
_PREFIXED = "scrapline-prefix"


class Mirror:
    """A browser's tree copied node for node into lxml, which would parse the page differently."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self._elements: dict[int, Element] = {}
        self._nodes: dict[Element, LexborNode] = {}
        self._root = etree.Element("html")
        stack = [(tree.root, self._root)] if tree.root else []
        while stack:
            node, element = stack.pop()
            self._elements[node.mem_id], self._nodes[element] = element, node
            for name, value in node.attributes.items():
                element.set(_NOT_IN_NAMES.sub("_", name), NOT_XML.sub(" ", value or ""))
            last = None
            for child in node.iter(include_text=True):
                if child.is_element_node:
                    last = etree.SubElement(element, _NOT_IN_NAMES.sub("_", child.tag or "_"))
                    stack.append((child, last))
                elif child.is_text_node:
                    text = NOT_XML.sub(" ", child.text_content or "")
                    if last is None:
                        element.text = (element.text or "") + text
                    else:
                        last.tail = (last.tail or "") + text

    def select(self, scope: LexborNode | None, path: str) -> list[Any]:
        found = select(self._elements[scope.mem_id] if scope else self._root, path)
        return [self._nodes[match] if isinstance(match, Element) else match for match in found]


def parse_xml(text: str) -> Element:
    """Without namespaces, so that `entry` and `creator` match whatever their prefix."""
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, remove_comments=True)
    # Feeds often hold a bare & or an HTML entity. Other damage could hide items, so it is an error.
    mended = re.sub(
        r"(<!\[CDATA\[.*?(?:]]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\w+);)",
        lambda m: m[1] or "&amp;",
        text,
        flags=re.S,
    )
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


def select(scope: Element, path: str) -> list[Any]:
    try:
        found = _compiled(path)(scope)
    except (etree.XPathError, ValueError) as error:
        raise ScrapeError(
            ErrorCode.BAD_SELECTOR, f"The XPath {quoted(path)} failed: {error}.", permanent=True
        ) from None
    if isinstance(found, float) and found.is_integer():
        return [int(found)]
    return found if isinstance(found, list) else [found]


def select_css(scope: Element, css: str, *, with_self: bool) -> list[Any]:
    found = select(scope, _as_xpath(css, with_self))
    # `title` means media:title only where there is no plain one.
    return [element for element in found if not element.get(_PREFIXED)] or found


@lru_cache(maxsize=256)
def _compiled(path: str) -> etree.XPath:
    return etree.XPath(path, smart_strings=False)


@lru_cache(maxsize=256)
def _as_xpath(css: str, with_self: bool) -> str:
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
