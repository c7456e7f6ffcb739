"""The product that a page declares in JSON-LD, microdata or OpenGraph."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any
from urllib.parse import urlsplit

from scrapline.domain.items import as_text
from scrapline.domain.money import Money
from scrapline.scraping.documents.html import HtmlDocument
from scrapline.scraping.documents.structured import (
    Shown,
    Thing,
    members,
    microdata,
    things,
    types_of,
)
from scrapline.scraping.documents.visible import fold, text_of, unescape
from scrapline.scraping.values.currencies import currency_in
from scrapline.scraping.values.numbers import UnreadableError, read_prices
from scrapline.scraping.values.stock import in_stock

_PRODUCTS = "productgroup product individualproduct productmodel book vehicle car".split()
_OTHER_PRODUCTS = frozenset(
    "itemListElement isRelatedTo isSimilarTo isAccessoryOrSparePartFor isConsumableFor "
    "itemReviewed hasVariant isVariantOf".split()
)
_FORMER_PRICE = re.compile("list|strike|msrp|srp|regular|minimumadvertised|installment", re.I)


@dataclass(frozen=True, slots=True)
class Declared:
    name: str | None = None
    price: Money | None = None
    in_stock: bool | None = None
    sku: str | None = None


def declared_product(page: HtmlDocument) -> Declared:
    """Each value comes from the first source that has it."""
    scopes = [thing for _, thing in microdata(page.tree)]
    nested = {id(m) for thing in scopes for key in _OTHER_PRODUCTS for m in members(thing.get(key))}
    linked = [p for kind in _PRODUCTS for p in things(page.json_ld, kind, avoiding=_OTHER_PRODUCTS)]
    marked = [t for t in scopes if set(types_of(t)) & set(_PRODUCTS) and id(t) not in nested]
    sources = [_main(page, linked), _main(page, marked), _open_graph(page)]
    values = ([getattr(source, field.name) for source in sources] for field in fields(Declared))
    return Declared(*(next((v for v in each if v is not None), None) for each in values))


def likeness(a: str, b: str) -> float:
    """The share of the shorter text's words that the other has too."""
    first, second = (set(re.findall(r"\w+", text.casefold())) for text in (a, b))
    return len(first & second) / max(1, min(len(first), len(second)))


def _main(page: HtmlDocument, products: list[Thing]) -> Declared:
    """Of several products, the one that the page is about. A listing has none."""
    found = [(_read(page, product), product) for product in products[:200]]
    if len({declared.name for declared, _ in found} - {None}) > 1:
        headings = [text_of(node) for node in page.tree.css("h1, title")[:4]]

        def fit(declared: Declared, product: Thing) -> float:
            name = declared.name or ""
            exact = any(name.casefold() == heading.casefold() for heading in headings)
            here = _is_here(page, _text(product, "url"))
            return max([0, *(likeness(name, heading) for heading in headings)]) + exact + here

        fits = [fit(*pair) for pair in found]
        found = [pair for pair, own in zip(found, fits, strict=True) if own == max(fits) >= 0.6]
        if len({declared.name for declared, _ in found}) > 2:
            return Declared()
    candidates = [declared for declared, _ in found]
    return next((c for c in candidates if c.price), candidates[0] if candidates else Declared())


def _read(page: HtmlDocument, product: Thing) -> Declared:
    variants = [v for v in members(product.get("hasVariant")) if isinstance(v, dict)]
    offers = [(offer, owner) for owner in (product, *variants) for offer in _offers(page, owner)]
    priced = [
        (offer, owner, price)
        for offer, owner in offers or [(product, product)]
        if (price := _price(offer))
    ]
    # The variant that the address names, else the first that can be bought.
    priced.sort(key=lambda p: (not _is_selected(page, p[0], p[1]), _stock(p[0]) is False))
    offer, owner = priced[0][:2] if priced else offers[0] if offers else (product, product)
    stock = _stock(offer)
    return Declared(
        _text(product, "name"),
        priced[0][2] if priced else None,
        _stock(product) if stock is None else stock,
        _text(owner, "sku") or _text(product, "sku") or _text(offer, "sku"),
    )


def _offers(page: HtmlDocument, owner: Thing, depth: int = 0) -> Iterator[Thing]:
    for offer in members(owner.get("offers") or owner.get("Offers")):
        if isinstance(offer, dict):
            if offer.keys() == {"@id"}:
                yield from (
                    o for o in things(page.json_ld, "offer") if o.get("@id") == offer["@id"]
                )
            if depth < 2:
                yield from _offers(page, offer, depth + 1)
            yield offer


def _price(offer: Thing) -> Money | None:
    specifications = [
        specification
        for specification in members(offer.get("priceSpecification"))
        if isinstance(specification, dict)
        and not _FORMER_PRICE.search(_text(specification, "priceType") or "")
    ]
    places = (offer, "price"), *((s, "price") for s in specifications), (offer, "lowPrice")
    for holder, key in places:
        currency = _text(holder, "priceCurrency") or _text(offer, "priceCurrency")
        for value in members(holder.get(key))[:1]:
            if price := _amount(value, currency):
                return price
    return None


def _amount(value: Any, currency: str | None) -> Money | None:
    if isinstance(value, dict | list | bool):
        return None
    try:
        price = next(
            read_prices(fold(as_text(value)), None, machine=not isinstance(value, Shown)), None
        )
    except UnreadableError:
        return None
    # Shops write zero when they mean "ask".
    if price is None or price.amount <= 0:
        return None
    if currency:
        code = currency.upper() if re.fullmatch("[A-Za-z]{3}", currency) else None
        return Money(price.amount, currency_in(currency, None) or code or price.currency)
    return price


def _open_graph(page: HtmlDocument) -> Declared:
    tags: dict[str, str] = {}
    for meta in page.tree.css("meta[content]"):
        name = meta.attrs.sget("property") or meta.attrs.sget("name")
        tags.setdefault(
            re.sub("^(og:|product:)+", "", name.lower()), meta.attrs.sget("content").strip()
        )
    prices = (
        _amount(tags.get(f"{kind}:amount", ""), tags.get(f"{kind}:currency"))
        for kind in ("sale_price", "price")
    )
    price = next(filter(None, prices), None)
    return Declared(
        None, price, in_stock(tags.get("availability", "")), tags.get("retailer_item_id") or None
    )


def _stock(offer: Thing) -> bool | None:
    return in_stock(_text(offer, "availability") or "")


def _text(thing: Thing, key: str) -> str | None:
    for value in members(thing.get(key)):
        if isinstance(value, dict):
            value = value.get("@value") or value.get("@id")
        if isinstance(value, str | int) and (text := fold(unescape(str(value)))):
            return text
    return None


def _is_here(page: HtmlDocument, url: str | None) -> bool:
    try:
        return bool(url) and urlsplit(page.absolute(url or ""))[2:4] == urlsplit(page.url)[2:4]
    except ValueError:
        return False


def _is_selected(page: HtmlDocument, offer: Thing, owner: Thing) -> bool:
    query = urlsplit(page.url).query
    skus = {_text(offer, "sku"), _text(owner, "sku")}
    by_url = _is_here(page, _text(offer, "url") or _text(owner, "url"))
    return bool(query) and (by_url or bool(skus & set(re.split("[=&]", query))))
