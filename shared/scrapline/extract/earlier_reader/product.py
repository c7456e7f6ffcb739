"""Where reader 1 read a product otherwise. None of this is to be improved."""

import re
from urllib.parse import urlsplit

from selectolax.lexbor import LexborNode

from scrapline.domain.items import Item
from scrapline.domain.money import Money
from scrapline.extract.earlier_reader.stock import in_stock, invites_buying, says_sold_out
from scrapline.extract.product.declared import (
    Declared,
    Offer,
    declarations,
    first_of,
    is_here,
)
from scrapline.extract.product.layout import Layout, is_concealed
from scrapline.extract.product.shown import Amount, ShownPrices
from scrapline.page.documents.html import HtmlDocument
from scrapline.page.documents.visible import price_text_of
from scrapline.page.values.currencies import currency_in
from scrapline.page.words import words

_STOCK = words("stock|availability|inventory")


def product_as_before(page: HtmlDocument, locale: str | None) -> Item:
    sources = declarations(page)
    offers = [_first_offer(page, source) for source in sources]
    name = first_of(source.name for source in sources)
    layout = Layout(page, name)
    price = _Shown(layout, locale, page.locale).weighed(first_of(one.price for one in offers))
    pairs = list(zip(offers, sources, strict=True))
    stock = first_of(in_stock(said.availability) for pair in pairs for said in pair)
    return {
        "name": name or layout.name,
        "price": price.to_json() if price else None,
        "in_stock": _shown_stock(layout, priced=bool(price)) if stock is None else stock,
        "sku": first_of(offer.owner_sku or source.sku or offer.sku for offer, source in pairs)
        or layout.sku(),
    }


def _first_offer(page: HtmlDocument, source: Declared) -> Offer:
    """The one that the whole address names, else the first that can be bought."""
    query = urlsplit(page.url).query

    def rank(offer: Offer) -> tuple[bool, ...]:
        named = is_here(page, offer.url) or {offer.sku, offer.owner_sku} & {
            *re.split("[=&]", query)
        }
        return not (query and named), in_stock(offer.availability) is False

    own = [offer for offer in source.offers if not offer.is_namesakes]
    return min((one for one in own if one.price), key=rank, default=own[0] if own else Offer())


class _Shown(ShownPrices):
    def weighed(self, declared: Money | None) -> Money | None:
        if self._best is None:
            return declared
        size = self._best.amount.size
        currency = currency_in(self._best.amount.text, self._locale or self._page_locale)
        if declared is None or declared.amount == size or self._overrules(declared):
            amount = declared.amount if declared and declared.amount == size else size
            return Money(amount, (declared and declared.currency) or currency)
        return declared

    def _overrules(self, declared: Money) -> bool:
        assert self._best
        size, best = declared.amount, self._best
        same = [c for c in self._candidates if c.amount.size == size and c.score > 0]
        if not same:
            return size in (best.amount.size * 100, best.amount.size / 1000)
        if all(c.former for c in same):
            return best.amount.size < size
        return best.score - max(c.score for c in same) > 2

    def _text_of(self, node: LexborNode) -> str:
        return price_text_of(node)

    def _doubts(self, amount: Amount, own: list[LexborNode]) -> float:
        return 0


def _shown_stock(layout: Layout, *, priced: bool) -> bool | None:
    said: list[tuple[int, bool]] = []
    for node, text in layout.after_heading(80):
        if len(text) > 60 or (answer := in_stock(text)) is None:
            continue
        own = list(layout.own_lineage(node))
        if any(is_concealed(n) or layout.is_elsewhere(n) or n.tag == "label" for n in own):
            continue
        notice = any(_STOCK.search(layout.hint(n)) for n in own[:2])
        button = any(n.tag == "button" for n in own[:3])
        buy = invites_buying(text)
        if buy and any("disabled" in n.attrs for n in own):
            said.append((3, False))
        elif notice or button or buy or priced or says_sold_out(text):
            said.append((0 if notice else 1 if button or buy else 2, answer))
    return min(said, key=lambda pair: pair[0])[1] if said else None
