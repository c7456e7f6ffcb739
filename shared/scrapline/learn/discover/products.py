"""A page read as one product."""

from scrapline.domain.deadline import Deadline
from scrapline.domain.money import Money
from scrapline.extract.page import Page
from scrapline.extract.product import Product, find_product
from scrapline.learn.candidate import tried
from scrapline.learn.discover.columns import Keys
from scrapline.learn.discover.evidence import weighed
from scrapline.learn.discover.reading import Reading
from scrapline.page.documents.structured import things
from scrapline.page.outline import Element, Outline

_PRICES_NAMED = 4
_TYPES = {"link": "url", "price": "money", "in_stock": "bool"}
_OF_AN_OFFER = {
    "sku": "sku",
    "name": "name",
    "link": "url",
    "price": "price",
    "in_stock": "availability",
}
# Where a page may declare its variants, and where each then has its values.
_VARIANTS: dict[str, dict[str, tuple[str, ...]]] = {
    "ld:ProductGroup.hasVariant": {
        name: (f"$.{key}", f"$.offers.{key}", f"$.offers[0].{key}")
        for name, key in _OF_AN_OFFER.items()
    },
    "ld:Offer": {name: (f"$.{key}",) for name, key in _OF_AN_OFFER.items()},
    "[itemprop=offers]": {
        name: tuple(f"[itemprop={key}]{part}" for part in (" @content", " @href", ""))
        for name, key in _OF_AN_OFFER.items()
    },
}
_SENTENCE = 90


def product(outline: Outline, listings: list[Reading]) -> Reading | None:
    found = find_product(outline.page, None)
    if found.item["price"] is None and found.item["in_stock"] is not False:
        return None
    shown = found.prices.element
    heading = found.subject.heading
    price, stock = Money.of(found.item["price"]), found.stock
    kind = outline.page.tree.css_first('meta[property="og:type"]')
    rows = [row for one in listings for row in _priced_rows(one)]
    is_shown = price is not None and found.prices.prominence(price.amount) > 0
    in_a_row = shown is not None and any(row.holds(shown) for row in rows)
    has_an_offer = bool(found.choice.offer.availability) or found.is_declared
    is_by_the_heading = (
        shown and heading and outline.content_between(*sorted((heading.end, shown.index))) < 300
    )
    score = 2 + weighed(
        (
            (6.0, has_an_offer),
            (-4.0, found.choice.offer.is_range and in_a_row),
            (1.5, kind and kind.attrs.sget("content").lower().rpartition(":")[2] == "product"),
            (2.5, is_shown and not in_a_row),
            (2.5, not in_a_row and bool(stock.buttons or stock.notices or stock.sold_out_at)),
            (1.0, found.item["sku"] and not in_a_row),
            (1.5, is_by_the_heading and not in_a_row and bool(stock.buttons)),
            (1.0, is_by_the_heading),
            (-3.0, in_a_row and not has_an_offer),
            (-3.0, heading and not has_an_offer and any(row.holds(heading) for row in rows)),
            (-3.5, shown and not has_an_offer and _is_in_a_sentence(shown)),
            (-2.0, next(things(outline.page.json_ld, "collectionpage"), None) and in_a_row),
        )
    )
    return Reading(
        kind="product",
        keys={"product": True},
        score=score,
        page=Page(outline.page, [found.item]),
        doubt=found.warning,
        notes=(_about_variants(found),) if found.choice.variants else (),
    )


def _priced_rows(listing: Reading) -> tuple[Element, ...]:
    rows = listing.rows.group.rows if listing.rows and listing.rows.group else ()
    is_priced = any(Money.of(value) for value in listing.page.items[0].values())
    return rows if is_priced and len(rows) > 2 else ()


def _is_in_a_sentence(amount: Element) -> bool:
    return any(e.own_size > _SENTENCE for e in (amount, amount.parent) if e) or (
        len(amount.text.split()) > 5
    )


def _about_variants(found: Product) -> str:
    variants, own = found.choice.variants, found.choice.offer
    prices = list(dict.fromkeys(str(one.price) for one in variants if one.price))[:_PRICES_NAMED]
    return (
        f"The product has several variants ({len(variants)}, at {', '.join(prices)}). "
        f"This scrap stays with {own.sku or own.name or own.url}; for another, give its address. "
        "To watch them all, try again with --as listing."
    )


def variants(outline: Outline, deadline: Deadline) -> Reading | None:
    """Its declared variants as a listing, if it has several."""
    offered = find_product(outline.page, None).choice.variants
    for items, sources in _VARIANTS.items() if offered else ():
        fields: Keys = {
            name: {"from": list(paths), "type": _TYPES.get(name, "text"), "optional": True}
            for name, paths in sources.items()
        }
        page = tried({"items": items, "fields": fields}, outline.page, deadline)
        if page is None or len(page.items) < len(offered):
            continue
        fields = {
            name: f for name, f in fields.items() if any(i[name] is not None for i in page.items)
        }
        unique = (
            n
            for n in ("sku", "link", "name")
            if len({i[n] for i in page.items} - {None}) == len(page.items)
        )
        if "price" in fields and (key := next(unique, None)):
            keys = {"items": items, "key": [key], "fields": fields}
            page = tried(keys, outline.page, deadline)
            return Reading(kind="listing", keys=keys, score=0, page=page) if page else None
    return None
