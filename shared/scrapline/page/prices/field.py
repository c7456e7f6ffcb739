"""The field scope: the price to pay, in or beside what a money field's selector matched.

It works on the parser's nodes, so that a listing of thousands needs no outline.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice, takewhile
from typing import Any

from selectolax.lexbor import LexborNode

from scrapline.page.documents import visible
from scrapline.page.documents.document import Node
from scrapline.page.documents.html import HtmlNode
from scrapline.page.prices.markup import signals_of_hint, signals_of_markup
from scrapline.page.values.prices import is_bare, signals_of_label, size_in, undercuts
from scrapline.page.weights import Scope, Verdict
from scrapline.page.words import FIGURE, words_of

_RIVALS, _LEVELS = 3, 4  # the matches that are looked at, and the ancestors of each


def price_value(node: Node) -> Any:
    """What a money field converts."""
    if isinstance(node, HtmlNode):
        return visible.element_text(node.element, amount_text)
    return node.value()


def number_value(node: Node) -> Any:
    """What a number field converts: a footnote's mark is not one of its digits."""
    if isinstance(node, HtmlNode) and node.element.css_first('sup, a[href^="#"]'):
        return visible.price_text_of(node.element, lambda _: False)
    return node.value()


def date_value(node: Node) -> Any:
    """What a date field converts: a date that is struck out gives way to the one beside it."""
    if isinstance(node, HtmlNode) and node.element.css_first("del, s, strike"):
        text = visible.text_of(node.element, visible.is_struck_out)
        return text if FIGURE.search(text) else node.value()
    return node.value()


def amount_text(node: LexborNode) -> str:
    """Its text, without the elements in it that hold a former price."""
    if (only := node.first_child) and only.is_text_node and only.next is None:
        return visible.text_of(node)
    listed = []

    def is_left_out(inner: LexborNode) -> bool:
        signals = signals_of_markup(inner)
        if not (any(signals.values()) and FIGURE.search(inner.text())):
            return False
        if Verdict.of(Scope.FIELD, signals).is_former:
            return True
        listed.append(inner)
        return False

    text = visible.price_text_of(node, is_left_out)
    if listed:
        rest = visible.price_text_of(node, lambda inner: is_left_out(inner) or inner in listed)
        text = rest if _is_lower(rest, visible.price_text_of(listed[0])) else text
    return visible.with_cents_apart(node, text)


@lru_cache(maxsize=256)
def names_former_price(selector: str) -> bool:
    """Whether the user asks for a former price on purpose, as with `del` or `.price-old`."""
    return any(
        name in ("del", "s") or any(signals_of_hint(words_of(name)).values())
        for name in re.findall(r"[\w-]+", re.sub(r":not\([^)]*\)|[\w-]*\bno-[\w-]+", "", selector))
    )


def price_in_force(node: Node, matches: Sequence[Node]) -> Node:
    """The node itself, unless it holds a former price and the present one stands near it."""
    if not isinstance(node, HtmlNode):
        return node
    own = node.element
    present = _present_sibling(own)
    if present is None and len(matches) > 1 and _verdict(own).score < 0:
        rivals = (m.element for m in matches[: _RIVALS + 1] if isinstance(m, HtmlNode))
        present = next((rival for rival in rivals if _replaces(rival, own)), None)
    return HtmlNode(node.document, present) if present else node


def is_former_price(node: LexborNode) -> bool:
    signals = signals_of_markup(node)
    return any(signals.values()) and Verdict.of(Scope.FIELD, signals).is_former


def _present_sibling(node: LexborNode) -> LexborNode | None:
    former = next(filter(is_former_price, islice(visible.lineage(node), 2)), None)
    siblings = list(islice(former.parent.iter(), 20)) if former and former.parent else []
    if former is None or former not in siblings:
        return None
    position = siblings.index(former)
    for other in (*siblings[position + 1 : position + 2], *siblings[position - 1 : position]):
        text = visible.text_of(other)
        is_an_amount = len(FIGURE.findall(text)) == 1 and is_bare(text) and not set(text) & {*"%+-"}
        if is_an_amount and not (visible.is_hidden(other) or is_former_price(other)):
            return other
    return None


def _verdict(node: LexborNode) -> Verdict:
    """Judges it by its own markup and its parent's, and by the words before its amount."""
    if len(sides := FIGURE.split(amount_text(node))) != 2:
        return Verdict.of(Scope.FIELD, {})
    near = list(islice(visible.lineage(node), 2))
    label = next(filter(None, map(visible.text_before, near)), "")
    found = (signals_of_label(*sides, label), *map(signals_of_markup, near))
    return Verdict.of(Scope.FIELD, {name: True for one in found for name in one if one[name]})


def _replaces(rival: LexborNode, former: LexborNode) -> bool:
    """The two must stand close with no link between, or the rival could be another product's."""
    around = list(islice(visible.lineage(former), _LEVELS))
    own = list(takewhile(lambda node: node not in around, visible.lineage(rival)))
    if not 0 < len(own) < _LEVELS or own[-1].css_first("a[href], img") or _verdict(rival).score < 0:
        return False
    return _verdict(former).has("side_label") or _is_lower(amount_text(rival), amount_text(former))


def _is_lower(text: str, than: str) -> bool:
    size, other = size_in(text), size_in(than)
    return bool(size and other and undercuts(size, other))
