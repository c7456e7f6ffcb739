"""XPath, on XML or on HTML. lxml is imported only by scraps that need it."""

import re
from functools import lru_cache
from typing import Any

from lxml import etree
from selectolax.lexbor import LexborHTMLParser, LexborNode

from scrapline.domain.errors import ErrorCode, ScrapeError, quoted
from scrapline.page.documents.queries import NOT_XML

Element = etree._Element

_NOT_IN_NAMES = re.compile(r"^[^A-Za-z_]|[^A-Za-z0-9_.-]")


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

    def select(self, scope: LexborNode, path: str) -> list[Any]:
        found = select(self._elements[scope.mem_id], path)
        return [self._nodes[match] if isinstance(match, Element) else match for match in found]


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


@lru_cache(maxsize=256)
def _compiled(path: str) -> etree.XPath:
    return etree.XPath(path, smart_strings=False)
