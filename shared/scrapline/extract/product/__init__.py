"""`product: true`: a page's main product, from general signals only.

What the page declares for machines is weighed against what it shows. No price is better than
a wrong one.
"""

from dataclasses import dataclass

from scrapline.domain.items import Item
from scrapline.domain.money import Money
from scrapline.extract.product.availability import shown_stock
from scrapline.extract.product.declared import Declared, declarations, first_of
from scrapline.extract.product.layout import Layout
from scrapline.extract.product.price import weigh
from scrapline.extract.product.shown import ShownPrices
from scrapline.extract.product.variants import Choice, choose_offer
from scrapline.page.documents.html import HtmlDocument


@dataclass(frozen=True, slots=True, kw_only=True)
class Product:
    item: Item
    warning: str | None
    choice: Choice
    layout: Layout
    prices: ShownPrices
    is_declared: bool  # its price


def find_product(page: HtmlDocument, locale: str | None, followed: str | None = None) -> Product:
    """`followed` is `Choice.followed` of an earlier run, so that it stays with one variant."""
    sources = declarations(page)
    name = first_of(source.name for source in sources)
    layout = Layout(page, name)
    # By its heading alone, the page may be about another product than the one that it declares.
    plain = layout if layout.heading and layout.heading.tag == "h1" else Layout(page, None)
    if name and plain.is_anothers_name(name):
        sources, name, layout = [Declared() if s.name == name else s for s in sources], None, plain
    stock = shown_stock(layout)
    prices = ShownPrices(layout, locale, page.locale, sold_out_at=stock.sold_out_at)
    main = next((source for source in sources if source.is_priced), sources[0])
    choice = choose_offer(page, main.offers, prices, followed)
    sources = [main, *(source for source in sources if source is not main)]
    seconded = {o.price.amount for s in sources[1:] for o in s.offers[:1] if o.price}
    price, warning = weigh(choice, prices, seconded)

    in_stock = first_of([choice.offer.in_stock, *map(_stock_of, sources)])
    if in_stock is None:
        in_stock = stock.answer(priced=price is not None)
    elif in_stock and stock.cannot_be_bought and choice.is_on_show:
        in_stock = False
    item = {
        "name": name or layout.name,
        "price": _with_currency(price, sources, prices).to_json() if price else None,
        "in_stock": in_stock,
        "sku": choice.offer.sku or first_of(source.sku for source in sources) or layout.sku(),
    }
    return Product(
        item=item,
        warning=warning,
        choice=choice,
        layout=layout,
        prices=prices,
        is_declared=choice.offer.price is not None,
    )


def _stock_of(source: Declared) -> bool | None:
    """Of the product as a whole, so only if its offers agree."""
    answers = {offer.in_stock for offer in source.offers} - {None}
    return answers.pop() if len(answers) == 1 else source.in_stock


def _with_currency(price: Money, sources: list[Declared], shown: ShownPrices) -> Money:
    offered = (offer.price for source in sources for offer in source.offers if offer.price)
    declared = first_of(one.currency for one in offered if one.amount == price.amount)
    return Money(price.amount, price.currency or declared or shown.currency_of(price.amount))
