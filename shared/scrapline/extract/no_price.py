"""The zero that a shop shows in place of a price while the thing cannot be bought."""

import re
from typing import Any

from scrapline.domain.items import as_text
from scrapline.page.cards import stock_of
from scrapline.page.documents.document import Document, Node
from scrapline.page.documents.html import HtmlNode
from scrapline.page.words import SIDE_HINT, words, words_of

_SIDE = words(SIDE_HINT, "discount|tax|balance")
_OF_STOCK = re.compile("stock|availab|inventory|status", re.I)


def stands_for_no_price(name: str, value: Any, node: Node, scope: Node, page: Document) -> bool:
    """`value` is money. A fee may well be zero, and so may the price of what can be had."""
    if not value or value["amount"].strip("0.") or _SIDE.search(words_of(name)):
        return False
    if not re.search(r"\d", node.text()):  # "Free" is meant
        return False
    if not isinstance(scope, HtmlNode):
        return _is_unavailable_in_data(scope.value())
    if scope is not page.root:
        return stock_of(scope.element) is False
    return is_sold_out(page)


def is_sold_out(page: Document) -> bool:
    """Of a page that is about one thing."""
    from scrapline.extract.product import find_product

    if not isinstance(root := page.root, HtmlNode):
        return False
    in_stock = find_product(root.document, None).item["in_stock"]
    return (stock_of(root.element) if in_stock is None else in_stock) is False


def _is_unavailable_in_data(record: Any) -> bool:
    from scrapline.page.values.stock import in_stock  # whose patterns are slow to compile

    if not isinstance(record, dict):
        return False
    if len(record) == 1:
        return _is_unavailable_in_data(*record.values())
    return any(
        value is True
        if in_stock(words_of(key)) is False
        else _OF_STOCK.search(key) and (value in (False, 0) or in_stock(as_text(value)) is False)
        for key, value in record.items()
        if not isinstance(value, dict | list)
    )
