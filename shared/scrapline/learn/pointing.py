"""The element that was clicked on a picture, in the page as it has now been fetched."""

from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.pictures import Pointer
from scrapline.page.documents.html import FRAME
from scrapline.page.documents.visible import lineage
from scrapline.page.outline import Element, Outline
from scrapline.page.words import NOT_SHOWN

_LONGEST = 50_000  # characters of an element that could have been a spot, with its indentation


def element_at(outline: Outline | None, pointer: Pointer) -> Element:
    """Raises ScrapeError unless its twins are all there, since it could then be another."""
    if outline:
        twins = [node for node in outline.body.node.traverse() if _is_a_twin(node, pointer)]
        if len(twins) == pointer.twins and (found := outline.element_of(twins[pointer.position])):
            return found
    raise ScrapeError(
        ErrorCode.NO_MATCH,
        "The page no longer shows that as the picture does. Take a new picture, or type the value.",
    )


def link_at(element: Element) -> Element | None:
    """The link that it is part of, or else the only one that it holds."""
    inner = [one for one in element.outline.inside(element) if one.is_link]
    around = (one for one in element.lineage() if one.is_link)
    return next(around, inner[0] if len(inner) == 1 else None)


def _is_a_twin(node: LexborNode, pointer: Pointer) -> bool:
    if node.tag != pointer.tag:
        return False
    words = ""
    for text in _texts(node):
        if len(words := words + text) > _LONGEST:
            return False
    return Pointer.mark_of(words) == pointer.mark and not any(map(_is_left_out, lineage(node)))


def _texts(root: LexborNode) -> Iterator[str]:
    stack = [root.first_child]
    while stack:
        if (node := stack.pop()) is None:
            continue
        stack.append(node.next)
        if node.is_text_node:
            yield node.text_content or ""
        elif not _is_left_out(node):
            stack.append(node.first_child)


def _is_left_out(node: LexborNode) -> bool:
    return node.tag in NOT_SHOWN or node.tag == FRAME
