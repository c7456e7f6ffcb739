"""`product: true`: a page's main product, from general signals only.

What the page declares for machines comes first, then what it shows. No price is better than
a wrong one.
"""

from scrapline.domain.items import Item
from scrapline.domain.money import Money
from scrapline.scraping.documents.html import HtmlDocument
from scrapline.scraping.extraction.product.declared import declared_product
from scrapline.scraping.extraction.product.layout import Layout
from scrapline.scraping.extraction.product.shown import ShownPrices


def find_product(page: HtmlDocument, locale: str | None) -> Item:
    declared = declared_product(page)
    layout = Layout(page, declared.name)
    prices = ShownPrices(layout, locale, page.locale)
    price, shown = declared.price, prices.current()
    if price is None:
        price = shown
    elif shown and prices.overrule(price):
        price = Money(shown.amount, price.currency or shown.currency)
    elif price.currency is None and shown and shown.amount == price.amount:
        price = Money(price.amount, shown.currency)
    in_stock = declared.in_stock
    return {
        "name": declared.name or layout.name,
        "price": price.to_json() if price else None,
        "in_stock": layout.in_stock(priced=bool(price)) if in_stock is None else in_stock,
        "sku": declared.sku or layout.sku(),
    }
