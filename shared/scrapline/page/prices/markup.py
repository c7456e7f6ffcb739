"""What an element's own markup says of whether its amount still applies."""

import re
from functools import lru_cache

from selectolax.lexbor import LexborNode

from scrapline.page.documents.visible import is_struck_price
from scrapline.page.words import FORMER_PRICE, LIST_PRICE, STRUCK_HINT, as_hint, hint_of, words

_STRUCK = words(STRUCK_HINT)
# `currency-before` places a sign, and `price-before-tax` is today's price.
_FORMER = words(f"(?<!currency )(?<!symbol )(?:{as_hint(FORMER_PRICE)})(?! tax| vat)")
# These words name much else, as in `product-list`, so they count only by "price" or alone.
_LISTED = re.compile(
    rf"\b({as_hint(LIST_PRICE)}) price\b|(^|\bprice (item )?)({as_hint(LIST_PRICE)})( price|$)"
)


@lru_cache(maxsize=4096)
def signals_of_hint(hint: str) -> dict[str, bool]:
    return {
        "struck_out": bool(_STRUCK.search(hint)),
        "called_former": bool(_FORMER.search(hint)),
        "called_list_price": bool(_LISTED.search(hint)),
    }


def signals_of_markup(node: LexborNode) -> dict[str, bool]:
    signals = signals_of_hint(hint_of(node.attributes, node.tag or ""))
    return signals | {"struck_out": True} if is_struck_price(node) else signals
