"""`product: true` on real pages: price, currency and stock."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from benchmarks.accuracy.sets import cases, document, is_held_out
from scrapline.domain.money import Money
from scrapline.extract.product import find_product
from scrapline.page.documents.document import Document
from scrapline.page.documents.html import HtmlDocument
from scrapline.page.values.currencies import currency_in


@dataclass(frozen=True, kw_only=True)
class Page:
    name: str
    document: Document
    prices: list[str]  # any of them is right
    currency: str | None  # a code, or a sign as the page writes it
    in_stock: bool | None


def score(folder: Path, *, misses: bool) -> None:
    _score("product-pages", _labelled_at_zyte(folder / "product-pages"), misses=misses)
    _score("pages, seen", _among_pages(folder / "pages", held_out=False), misses=misses)
    _score("pages, held out", _among_pages(folder / "pages", held_out=True), misses=False)


def _labelled_at_zyte(folder: Path) -> Iterator[Page]:
    for case in cases(folder):
        given, expected = case["input"], case["expected"]
        yield Page(
            name=f"{case['id']} {given['url'][:50]}",
            document=document(folder / given["page"], url=given["url"]),
            prices=expected["price"],
            currency=next(iter(expected["currency"]), None),
            in_stock="InStock" in expected["availability"],
        )


def _among_pages(folder: Path, *, held_out: bool) -> Iterator[Page]:
    for case in cases(folder):
        if case["kind"] == "product" and is_held_out(case) == held_out:
            expected = case["expected"]
            yield Page(
                name=case["id"],
                document=document(folder / case["file"], case["content_type"]),
                prices=expected["prices"],
                currency=expected["currency"],
                in_stock=expected["in_stock"],
            )


def _score(label: str, pages: Iterator[Page], *, misses: bool) -> None:
    # For each page that has a label or an answer: right, wrong, or None for no answer.
    prices: list[bool | None] = []
    currencies: list[bool | None] = []
    stocks: list[bool | None] = []
    for page in pages:
        item = find_product(HtmlDocument.of(page.document), None).item
        price, stock = Money.of(item["price"]), item["in_stock"]
        marks = [price.amount in map(Decimal, page.prices) if price else None]
        prices.append(marks[0])
        if page.currency and price:
            marks.append(_is_written(price.currency, page.currency) if price.currency else None)
            currencies.append(marks[-1])
        if page.in_stock is not None:
            marks.append(None if stock is None else stock == page.in_stock)
            stocks.append(marks[-1])
        if misses and not all(marks):
            print(
                f"  {page.name}: {price}, {stock}; not {page.prices} {page.currency}, "
                f"{page.in_stock}"
            )
    right = prices.count(True)
    precision, recall = right / (right + prices.count(False)), right / len(prices)
    print(
        f"{label}: price F1 {2 * precision * recall / (precision + recall):.3f} on {len(prices)} "
        "pages; "
        f"currency {_tally(currencies)}; stock {_tally(stocks)}"
    )


def _is_written(code: str, label: str) -> bool:
    """A label of $ fits any dollar or peso."""
    return code in (
        label,
        currency_in(label, None),
        currency_in(label, f"es-{code[:2]}"),
        currency_in(label, f"en-{code[:2]}"),
    )


def _tally(marks: list[bool | None]) -> str:
    return f"{marks.count(True)} right and {marks.count(False)} wrong of {len(marks)}"
