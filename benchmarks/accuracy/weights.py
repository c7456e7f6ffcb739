"""Check the judge's weights on labelled prices: python -m benchmarks.accuracy.weights FOLDER

Each weight is dropped, halved and doubled in turn, on the sites that may be tuned on. It prints
each change that would read more or fewer prices rightly.
"""

import argparse
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from pathlib import Path

from benchmarks.accuracy import products, values
from benchmarks.accuracy.sets import Case, cases, document, is_held_out
from scrapline.domain.deadline import Deadline
from scrapline.extract.product import Product
from scrapline.learn.discover.columns import Column
from scrapline.learn.discover.discovery import discover
from scrapline.learn.discover.row_prices import current_prices
from scrapline.page.prices.product import ShownPrices
from scrapline.page.weights import WEIGHTS, Scope

Check = Callable[[], int]  # counts the right prices of one case, by the weights as they are now

_FACTORS = (0, 0.5, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for scope, find in zip(Scope, (_products, _rows, _fields), strict=True):
        checks = list(find(folder))
        right = sum(check() for check in checks)
        print(f"{scope.name.lower()}: {right} right, in {len(checks)} cases")
        for name in [name for name, weights in WEIGHTS.items() if weights[scope]]:
            gains = {f: _right_with(checks, name, scope, f) - right for f in _FACTORS}
            if moved := [f"×{factor} {gain:+}" for factor, gain in gains.items() if gain]:
                print(f"  {name} ({WEIGHTS[name][scope]}): {', '.join(moved)}", flush=True)


def _right_with(checks: list[Check], name: str, scope: Scope, factor: float) -> int:
    kept = WEIGHTS[name]
    product, row, field = (w * factor if i == scope else w for i, w in enumerate(kept))
    WEIGHTS[name] = product, row, field
    right = sum(check() for check in checks)
    WEIGHTS[name] = kept
    return right


def _products(folder: Path) -> Iterator[Check]:
    """Only the shown price counts, since a declared one would hide the judge's mistakes."""

    def check(case: Case, found: Product) -> int:
        shown = ShownPrices(found.subject, None, sold_out_at=found.stock.sold_out_at).current()
        return bool(shown and shown.amount in map(Decimal, case["prices"]))

    labelled = products.labelled_at_zyte(folder / "product-pages")
    for case in labelled + products.among_pages(folder / "pages"):
        if not is_held_out(case):
            yield partial(check, case, products.product_of(case))


def _rows(folder: Path) -> Iterator[Check]:
    def check(samples: list[Case], columns: list[Column]) -> int:
        prices = current_prices(columns)
        return sum(
            any(
                price == Decimal(sample["price"])
                and any((cell := c.cells[row]) and sample["title"] in cell.text for c in columns)
                for row, price in prices.items()
            )
            for sample in samples
        )

    for case in cases(folder / "pages"):
        samples = [sample for sample in case["expected"].get("samples", ()) if sample["price"]]
        if samples and not is_held_out(case):
            page = document(folder / "pages" / case["file"], case["content_type"])
            if rows := discover(page, Deadline(60), "listing").best.rows:
                yield partial(check, samples, rows.columns)


def _fields(folder: Path) -> Iterator[Check]:
    def check(case: Case) -> int:
        found, expected = values.price(case["input"], case["expected"])
        return found == expected

    return (partial(check, case) for case in cases(folder / "prices"))


if __name__ == "__main__":
    main()
