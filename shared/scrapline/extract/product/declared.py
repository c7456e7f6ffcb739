"""The product that a page declares in JSON-LD, microdata or OpenGraph."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, TypeVar
from urllib.parse import urlsplit

from scrapline.domain.items import as_text
from scrapline.domain.money import Money
from scrapline.page.documents.html import HtmlDocument
from scrapline.page.documents.structured import (
    Shown,
    Thing,
    follow,
    members,
    microdata,
    things,
    types_of,
)
from scrapline.page.documents.visible import fold, text_of, unescape
from scrapline.page.values.currencies import currency_in
from scrapline.page.values.numbers import UnreadableError, read_prices
from scrapline.page.values.stock import in_stock

_PRODUCTS = "productgroup product individualproduct productmodel book vehicle car".split()
_OTHER_PRODUCTS = frozenset(
    "itemListElement isRelatedTo isSimilarTo isAccessoryOrSparePartFor isConsumableFor "
    "itemReviewed hasVariant isVariantOf".split()
)
_FORMER_PRICE = re.compile("list|strike|msrp|srp|regular|minimumadvertised|installment", re.I)

_CONDITIONS = ("validForMemberTier", "eligibleCustomerType", "membershipPointsEarned")
_MOST_OFFERS = 1000
_ONE_PIECE = ("C62", "H87", "EA", "PCE")

T = TypeVar("T")


@dataclass(frozen=True, slots=True, kw_only=True)
class Offer:
    """One declared price. An offer that gives several is several of these."""

    price: Money | None = None
    availability: str = ""
    in_stock: bool | None = None
    sku: str | None = None
    owner_sku: str | None = None  # of the product or variant that makes it
    url: str | None = None
    name: str | None = None
    is_range: bool = False  # the price is its lowest
    highest: Money | None = None
    is_conditional: bool = False  # for members, in bulk, second-hand, or by weight

    def spans(self, amount: Decimal) -> bool:
        assert self.price
        return self.price.amount <= amount and not (self.highest and amount > self.highest.amount)


@dataclass(frozen=True, slots=True, kw_only=True)
class Declared:
    name: str | None = None
    offers: list[Offer] = field(default_factory=list)
    availability: str = ""
    sku: str | None = None

    @property
    def in_stock(self) -> bool | None:
        return in_stock(self.availability)

    @property
    def is_priced(self) -> bool:
        return any(offer.price for offer in self.offers)


def declarations(page: HtmlDocument) -> list[Declared]:
    """What JSON-LD, microdata and OpenGraph each say of the main product."""
    scopes = [thing for _, thing in microdata(page.tree)]
    nested = {id(m) for thing in scopes for key in _OTHER_PRODUCTS for m in members(thing.get(key))}
    linked = [p for kind in _PRODUCTS for p in things(page.json_ld, kind, avoiding=_OTHER_PRODUCTS)]
    marked = [t for t in scopes if set(types_of(t)) & set(_PRODUCTS) and id(t) not in nested]
    return [_main(page, linked), _main(page, marked), _open_graph(page)]


def first_of(values: Iterable[T | None]) -> T | None:
    return next((value for value in values if value is not None), None)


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
            here = is_here(page, _text(product, "url"))
            return max([0, *(likeness(name, heading) for heading in headings)]) + exact + here

        fits = [fit(*pair) for pair in found]
        found = [pair for pair, own in zip(found, fits, strict=True) if own == max(fits) >= 0.6]
        if len({declared.name for declared, _ in found}) > 2:
            return Declared()
    candidates = [declared for declared, _ in found] or [Declared()]
    main = next((one for one in candidates if one.is_priced), candidates[0])
    # Some shops declare each variant as a product.
    namesakes = [one for one in candidates if one is not main and one.name == main.name]
    more = [offer for one in namesakes for offer in one.offers if offer.price]
    return replace(main, offers=main.offers + more)


def _read(page: HtmlDocument, product: Thing) -> Declared:
    variants = [v for v in members(product.get("hasVariant")) if isinstance(v, dict)]
    made = [(offer, owner) for owner in (product, *variants) for offer in _offers(page, owner)]
    return Declared(
        name=_text(product, "name"),
        offers=[
            priced
            for offer, owner in made[:_MOST_OFFERS] or [(product, product)]
            for priced in _priced(offer, owner, is_variant=owner is not product)
        ],
        availability=_text(product, "availability") or "",
        sku=_text(product, "sku"),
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


def _priced(offer: Thing, owner: Thing, *, is_variant: bool) -> list[Offer]:
    own_sku, owner_sku = _text(offer, "sku"), _text(owner, "sku")
    goods = next((m for m in members(offer.get("itemOffered")) if isinstance(m, dict)), {})
    availability = _text(offer, "availability") or ""
    unpriced = Offer(
        availability=availability,
        in_stock=in_stock(availability),
        sku=(is_variant and owner_sku) or own_sku or _text(goods, "sku") or owner_sku,
        owner_sku=owner_sku,
        url=_text(offer, "url") or _text(owner, "url"),
        name=_text(offer, "name") or _text(goods, "name") or _text(owner, "name"),
    )
    specifications = [
        specification
        for specification in members(offer.get("priceSpecification"))
        if isinstance(specification, dict)
        and not _FORMER_PRICE.search(_text(specification, "priceType") or "")
    ]
    places = (offer, "price"), *((s, "price") for s in specifications), (offer, "lowPrice")
    found = [
        replace(
            unpriced,
            price=price,
            is_range=key == "lowPrice" or "aggregateoffer" in types_of(offer),
            highest=_price_at(offer, "highPrice", offer),
            is_conditional=_has_conditions(holder) or _has_conditions(offer),
        )
        for holder, key in places
        if (price := _price_at(holder, key, offer))
    ]
    return found or [replace(unpriced, is_range="aggregateoffer" in types_of(offer))]


def _price_at(holder: Thing, key: str, offer: Thing) -> Money | None:
    currency = _text(holder, "priceCurrency") or _text(offer, "priceCurrency")
    return first_of(_amount(value, currency) for value in members(holder.get(key))[:1])


def _has_conditions(thing: Thing) -> bool:
    least = follow([thing], ["eligibleQuantity", "minValue"])
    least += follow([thing], ["eligibleQuantity", "value"])
    units = [*follow([thing], ["referenceQuantity", "unitCode"]), *members(thing.get("unitCode"))]
    return (
        any(thing.get(key) for key in _CONDITIONS)
        or any(str(number) not in ("0", "1", "1.0") for number in least)
        or any(unit not in _ONE_PIECE for unit in units)
        or bool(re.search("used|refurb|damaged", _text(thing, "itemCondition") or "", re.I))
    )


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
    availability = tags.get("availability", "")
    offer = Offer(price=first_of(prices), in_stock=in_stock(availability))
    sku = tags.get("retailer_item_id") or None
    return Declared(offers=[offer], availability=availability, sku=sku)


def _text(thing: Thing, key: str) -> str | None:
    for value in members(thing.get(key)):
        if isinstance(value, dict):
            value = value.get("@value") or value.get("@id")
        if isinstance(value, str | int) and (text := fold(unescape(str(value)))):
            return text
    return None


def is_here(page: HtmlDocument, url: str | None) -> bool:
    try:
        return bool(url) and urlsplit(page.absolute(url or ""))[2:4] == urlsplit(page.url)[2:4]
    except ValueError:
        return False
