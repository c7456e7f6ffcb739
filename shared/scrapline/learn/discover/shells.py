"""Telling that a page's main content has yet to be filled in, whatever menus stand around it."""

import re

from scrapline.learn.discover.discovery import Discovery
from scrapline.page.documents.document import Document
from scrapline.page.documents.html import HtmlDocument
from scrapline.page.outline import Element, Outline
from scrapline.page.words import PRICE, words

_MOUNT = words("app|root|next|nuxt|main|content|results?|products?|list(ing)?s?|grid|catalog[ue]*")
_WAITING = words("skeleton|spinner|loading|loader|shimmer")
_SAYS_WAIT = re.compile(
    r"(loading|please wait|chargement|wird geladen|cargando)\b.{0,30}|.*\{\{.*}}.*", re.I
)
_BARE, _THIN = 100, 1000  # characters of content
_GOOD_CASE = 7


def awaits_scripts(document: Document, found: Discovery | None = None) -> bool:
    """`found` is what was made of it as it is, which may be good enough."""
    if not (isinstance(document, HtmlDocument) and document.has_scripts):
        return False
    outline = Outline.of(document)
    content = [e for e in outline.elements if not (e.is_furniture or e.is_hidden)]
    prices = [e for e in content if e.attributes and PRICE.search(e.hint) and not e.is_beside]
    if prices and not any(element.size or "content" in element.attributes for element in prices):
        return not (found and found.best.kind == "product")
    if found and found.best.kind != "text" and found.best.score >= _GOOD_CASE and not found.doubts:
        return False
    unlinked = sum(element.own_size for element in content if element.tag != "a")
    if any(_holds_a_place(element) for element in content) and unlinked < _THIN:
        return True
    # While rendering there is no reading yet, and a small page may simply be small.
    return found is not None and (unlinked < _BARE or found.best.score < _GOOD_CASE)


def _holds_a_place(element: Element) -> bool:
    if element.own_size and element.size < 60 and _SAYS_WAIT.fullmatch(element.text):
        return True
    if (
        element.size
        or element.images
        or (element.tag not in ("main", "div", "section", "ul", "tbody") and "-" not in element.tag)
    ):
        return False
    is_a_mount = not element.children and (
        element.tag in ("main", "tbody") or _MOUNT.search(element.hint)
    )
    return bool(is_a_mount or _WAITING.search(element.hint))
