"""`product: true` on real pages: price, currency and stock."""

from decimal import Decimal
from pathlib import Path

from benchmarks.accuracy.floors import Measure, Measures, Scores, count, faults, size
from benchmarks.accuracy.sets import (
    ADDRESS,
    Case,
    cases,
    document,
    print_misses,
    run_all,
    scored_apart,
    site_of,
)
from scrapline.domain.money import Money
from scrapline.extract.product import Product, find_product
from scrapline.page.documents.html import HtmlDocument
from scrapline.page.values.currencies import currency_in

Marks = dict[str, bool | None]  # For each labelled value: right, wrong, or None for no answer.


def score(folder: Path, misses: bool) -> Scores:
    return scored("product-pages", labelled_at_zyte(folder), misses)


def scored(name: str, among: list[Case], misses: bool) -> Scores:
    results = run_all(_marks, among)
    if misses:
        print_misses(among, ("" if all(marks.values()) else marks for marks in results))
    return scored_apart(name, among, results, _measures)


def labelled_at_zyte(folder: Path) -> list[Case]:
    return [
        {
            "id": case["id"],
            "site": site_of(case["input"]["url"]),
            "url": case["input"]["url"],
            "file": folder / case["input"]["page"],
            "content_type": "text/html; charset=utf-8",
            "prices": case["expected"]["price"],
            "currency": next(iter(case["expected"]["currency"]), None),
            "in_stock": "InStock" in case["expected"]["availability"],
        }
        for case in cases(folder)
    ]


def among_pages(folder: Path) -> list[Case]:
    return [
        case | case["expected"] | {"url": ADDRESS, "file": folder / case["file"]}
        for case in cases(folder)
        if case["kind"] == "product"
    ]


def product_of(case: Case) -> Product:
    page = document(case["file"], case["content_type"], case["url"])
    return find_product(HtmlDocument.of(page), None)


def _marks(case: Case) -> Marks:
    item = product_of(case).item
    price, stock = Money.of(item["price"]), item["in_stock"]
    marks = {"price": price.amount in map(Decimal, case["prices"]) if price else None}
    if case["currency"] and price:
        code = price.currency
        marks["currency"] = _is_written(code, case["currency"]) if code else None
    if case["in_stock"] is not None:
        marks["stock"] = None if stock is None else stock == case["in_stock"]
    return marks


def _measures(results: list[Marks]) -> Measures:
    prices = [marks["price"] for marks in results]
    answered = len(prices) - prices.count(None)
    f1 = round(2 * prices.count(True) / (answered + len(prices)), 3)
    measures = {"cases": size(results), "price_f1": Measure(f1, len(prices))}
    for name in ("currency", "stock"):
        given = [marks[name] for marks in results if name in marks]
        measures[f"{name}_right"] = count(given)
        measures[f"{name}_wrong"] = faults(mark is False for mark in given)
    return measures


def _is_written(code: str, label: str) -> bool:
    """A label of $ fits any dollar or peso."""
    locales = (None, f"es-{code[:2]}", f"en-{code[:2]}")
    return code in (label, *(currency_in(label, locale) for locale in locales))
