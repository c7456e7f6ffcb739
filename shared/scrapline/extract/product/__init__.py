"""`product: true`: a page's main product, from general signals only.

What the page declares for machines is weighed against what it shows. No price is better than
a wrong one.
"""

import re
from dataclasses import dataclass

from scrapline.domain.items import Item
from scrapline.domain.money import Money
from scrapline.extract.product.availability import ShownStock, shown_stock
from scrapline.extract.product.declared import Declared, declarations, first_of
from scrapline.extract.product.price import weigh
from scrapline.extract.product.traces import stock_by_traces
from scrapline.extract.product.variants import Choice, choose_offer
from scrapline.page.documents.html import HtmlDocument
from scrapline.page.outline import Outline
from scrapline.page.prices.product import ShownPrices
from scrapline.page.subject import Subject

_SKU = re.compile(
    r"\b(?:sku|item (?:no|number|code|#)|product (?:code|number)|réf(?:érence)?|артикул"
    r"|art(?:icle|ikel)?[.-]* ?(?:no|nr|number|nummer))\.?\s*[:#]?\s*([\w./-]*\d[\w./-]*(?<![.]))",
    re.I,
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Product:
    item: Item
    warning: str | None
    choice: Choice
    subject: Subject
    prices: ShownPrices
    stock: ShownStock
    is_declared: bool  # Its price is in the page's data for machines.


def find_product(page: HtmlDocument, locale: str | None, followed: str | None = None) -> Product:
    """`followed` is `Choice.followed` of an earlier run, so that it stays with one variant."""
    sources = declarations(page)
    name = first_of(source.name for source in sources)
    outline = Outline.of(page)
    subject = Subject(outline, name)
    # By its heading alone, the page may be about another product than the one that it declares.
    plain = subject if subject.heading and subject.heading.tag == "h1" else Subject(outline, None)
    if name and plain.is_anothers_name(name):
        sources, name, subject = [Declared() if s.name == name else s for s in sources], None, plain
    stock = shown_stock(subject)
    declared = {offer.price.amount for one in sources for offer in one.offers if offer.price}
    prices = ShownPrices(subject, locale, sold_out_at=stock.sold_out_at, declared=declared)
    main = next((source for source in sources if source.is_priced), sources[0])
    choice = choose_offer(page, main.offers, prices, followed)
    sources = [main, *(source for source in sources if source is not main)]
    seconded = {o.price.amount for s in sources[1:] for o in s.offers[:1] if o.price}
    price, warning = weigh(choice, prices, seconded, is_rendered=page.is_rendered)

    in_stock = first_of([choice.offer.in_stock, *map(_stock_of, sources)])
    if in_stock is None:
        in_stock = stock.answer(priced=price is not None)
        if in_stock is None and price:
            in_stock = stock_by_traces(subject, has_dead_button=stock.has_dead_button)
    elif in_stock and stock.cannot_be_bought and choice.is_on_show:
        in_stock = False
    item = {
        "name": name or subject.name,
        "price": _with_currency(price, sources, prices).to_json() if price else None,
        "in_stock": in_stock,
        "sku": choice.offer.sku
        or first_of(source.sku for source in sources)
        or _shown_sku(subject),
    }
    return Product(
        item=item,
        warning=warning,
        choice=choice,
        subject=subject,
        prices=prices,
        stock=stock,
        is_declared=choice.offer.price is not None,
    )


def _shown_sku(subject: Subject) -> str | None:
    found = _SKU.search(" ".join(subject.texts_after_heading(150)))
    return found[1] if found else None


def _stock_of(source: Declared) -> bool | None:
    """Of the product as a whole, so only if its offers agree."""
    answers = {offer.in_stock for offer in source.offers} - {None}
    return answers.pop() if len(answers) == 1 else source.in_stock


def _with_currency(price: Money, sources: list[Declared], shown: ShownPrices) -> Money:
    offered = (offer.price for source in sources for offer in source.offers if offer.price)
    declared = first_of(one.currency for one in offered if one.amount == price.amount)
    return Money(price.amount, price.currency or declared or shown.currency_of(price.amount))
