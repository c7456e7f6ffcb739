"""Whether the product on one card of a listing can be bought."""

import re

from selectolax.lexbor import LexborNode

from scrapline.page.documents import visible
from scrapline.page.words import hint_of, words

_GONE = words("sold ?out|out ?of ?stock|unavailable|oos|ausverkauft|epuise|agotado")
_MARKED = '[class*="sold" i], [class*="stock" i], [class*="unavail" i]'
_STATED = "[itemprop=availability], [data-availability], [data-available], [data-in-stock]"
_OF_A_PLACEHOLDER = re.compile("imag|photo|foto|picture|bild", re.I)
_LONGEST_NOTICE, _LONGEST_BADGE = 40, 20


def is_marked_sold_out(card: LexborNode) -> bool:
    """By its own class."""
    return "class" in card.attrs and _GONE.search(hint_of(card.attributes)) is not None


def stock_of(card: LexborNode) -> bool | None:
    """None if nothing on it speaks of stock."""
    from scrapline.page.values.stock import in_stock, invites_buying  # slow to compile

    # A badge that has words speaks through them, since a shop may keep an empty one on each card.
    wrappers = (n for n in card.css(_MARKED) if n.css_first("a[href], img") and _is_shown(n, card))
    if is_marked_sold_out(card) or any(map(is_marked_sold_out, wrappers)):
        return False
    for node in card.css(_STATED):
        stated = " ".join(v or "" for n, v in node.attributes.items() if n != "class")
        if in_stock(stated.replace("availability", "")) is False or re.search(r"\bfalse\b", stated):
            return False
    for button in card.css("button[disabled], input[disabled], [aria-disabled=true]"):
        if invites_buying(visible.element_text(button)):
            return False
    said = set(map(in_stock, [*notices_on(card), *_badges_on(card)]))
    is_marked = card.css_first(f'[class*="stock" i], [class*="cart" i], {_STATED}')
    return False if False in said else True if True in said or is_marked else None


def notices_on(card: LexborNode) -> list[str]:
    """Its short texts, apart from its title: a book may be called "Sold Out"."""
    return [
        text
        for node in card.traverse(include_text=True, skip_empty=True)
        if node.is_text_node
        and 3 < len(text := visible.fold(node.text_content or "")) <= _LONGEST_NOTICE
        and _may_be_a_notice(node.parent, card)
    ]


def _badges_on(card: LexborNode) -> list[str]:
    """The words of its pictures, apart from the product's own, which repeats its title."""
    return [
        label
        for picture in card.css("img[alt]")
        if 3 < len(label := visible.fold(picture.attrs.sget("alt"))) <= _LONGEST_BADGE
        if not _OF_A_PLACEHOLDER.search(label) and label not in card.text()
        if _is_shown(picture, card)
    ]


def _may_be_a_notice(holder: LexborNode | None, card: LexborNode) -> bool:
    if holder is None or not _is_shown(holder, card):
        return False
    tags = (holder.tag or "", (holder.parent.tag or "") if holder.parent else "")
    return not any(re.fullmatch("h[1-6]|option|script|style", tag) for tag in tags)


def _is_shown(node: LexborNode, card: LexborNode) -> bool:
    for outer in visible.lineage(node):
        if outer.mem_id == card.mem_id:
            break
        if visible.is_hidden(outer) or {"hidden", "hide"} & set(outer.attrs.sget("class").split()):
            return False
    return True
