"""Score the readers against public test sets: python -m benchmarks.accuracy FOLDER [--misses]

FOLDER holds cron, prices, html-encoding, robots and product-pages, each with a cases.jsonl.
docs/performance.md says where they come from. The saved pages are parsed, never opened.
"""

import argparse
import gzip
import json
from base64 import b64decode
from collections.abc import Callable, Iterator
from datetime import datetime
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

from webencodings.labels import LABELS

from scrapline.domain.errors import BadInputError
from scrapline.domain.money import Money
from scrapline.domain.spec.schedule import Schedule
from scrapline.scraping.documents.decoding import decode, encoding_of
from scrapline.scraping.documents.html import HtmlDocument
from scrapline.scraping.documents.visible import fold
from scrapline.scraping.extraction.product import find_product
from scrapline.scraping.extraction.product.layout import Layout
from scrapline.scraping.extraction.product.shown import ShownPrices
from scrapline.scraping.sources.robots import parse_robots
from scrapline.scraping.values.numbers import UnreadableError, read_prices

Case = dict[str, Any]


def _amount(money: Money | None) -> Decimal | None:
    return money.amount if money else None


def cron(given: Case, expected: Case) -> tuple[object, object]:
    try:
        schedule = Schedule.from_keys({"cron": given["expression"], "timezone": given["zone"]})
    except BadInputError:
        return [], expected["next"]
    fires = islice(
        schedule.upcoming(datetime.fromisoformat(given["start"])), len(expected["next"]) or 1
    )
    return [fire.astimezone(schedule.zone).isoformat() for fire in fires], expected["next"]


def price(given: Case, expected: Case) -> tuple[object, object]:
    locale = {".": "en", ",": "de"}.get(given["decimal_separator"])
    try:
        found = _amount(next(read_prices(fold(given["text"] or ""), locale), None))
    except UnreadableError:
        found = None
    return found, None if expected["amount"] is None else Decimal(str(expected["amount"]))


def encoding(given: Case, expected: Case) -> tuple[object, object]:
    return encoding_of(b64decode(given["body_b64"])), LABELS[expected["encoding"]]


def robots(given: Case, expected: Case) -> tuple[object, object]:
    rules = parse_robots(b64decode(given["robots_b64"]))
    return rules.can_fetch(given["url"], given["user_agent"]), expected["allowed"]


def cases(folder: Path) -> Iterator[Case]:
    return map(json.loads, (folder / "cases.jsonl").read_text().splitlines())


def score_products(
    folder: Path, label: str, read: Callable[[HtmlDocument], Money | None], *, misses: bool
) -> None:
    right = answered = wanted = 0
    for case in cases(folder):
        body = gzip.decompress((folder / case["input"]["page"]).read_bytes())
        found = _amount(
            read(HtmlDocument(case["input"]["url"], decode(body, "text/html; charset=utf-8")))
        )
        truth = [Decimal(value) for value in case["expected"]["price"]]
        right, answered, wanted = (
            right + (found in truth),
            answered + (found is not None),
            wanted + bool(truth),
        )
        if misses and found not in truth and (truth or found is not None):
            print(
                f"  {case['id']} {case['input']['url'][:60]}: "
                f"{found}, not {case['expected']['price']}"
            )
    precision, recall = right / answered, right / wanted
    f1 = 2 * precision * recall / (precision + recall)
    print(f"{label}: F1 {f1:.3f}, precision {precision:.3f}, recall {recall:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--misses", action="store_true")
    options = parser.parse_args()
    for name, read in {
        "cron": cron,
        "prices": price,
        "html-encoding": encoding,
        "robots": robots,
    }.items():
        results = [
            (case, *read(case["input"], case["expected"])) for case in cases(options.folder / name)
        ]
        wrong = [result for result in results if result[1] != result[2]]
        for case, found, expected in wrong if options.misses else ():
            print(f"  {case['id']} {str(case['input'])[:100]}: {found}, not {expected}")
        print(f"{name}: {len(results) - len(wrong):,} of {len(results):,}")
    pages = options.folder / "product-pages"
    score_products(
        pages,
        "product price",
        lambda page: Money.of(find_product(page, None)["price"]),
        misses=options.misses,
    )
    score_products(
        pages,
        "product price, from layout alone",
        lambda page: ShownPrices(Layout(page, None), None, None).current(),
        misses=options.misses,
    )


if __name__ == "__main__":
    main()
