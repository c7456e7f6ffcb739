"""Cron, prices, encodings and robots.txt, each against its public test set."""

from base64 import b64decode
from collections.abc import Callable
from datetime import datetime
from decimal import Decimal
from itertools import islice
from pathlib import Path

from webencodings.labels import LABELS

from benchmarks.accuracy.floors import Scores, count, size
from benchmarks.accuracy.sets import Case, cases
from scrapline.domain.errors import BadInputError
from scrapline.domain.money import Money
from scrapline.domain.spec.schedule import Schedule
from scrapline.fetch.robots import parse_robots
from scrapline.page.documents.charsets import encoding_of
from scrapline.page.documents.visible import fold
from scrapline.page.values.numbers import UnreadableError
from scrapline.page.values.prices import price_in
from scrapline.page.values.to_pay import price_to_pay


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


def price(
    given: Case, expected: Case, read: Callable[[str, str | None], Money] = price_in
) -> tuple[object, object]:
    locale = {".": "en", ",": "de"}.get(given["decimal_separator"])
    try:
        found = _amount(read(fold(given["text"] or ""), locale))
    except UnreadableError:
        found = None
    return found, None if expected["amount"] is None else Decimal(str(expected["amount"]))


def encoding(given: Case, expected: Case) -> tuple[object, object]:
    return encoding_of(b64decode(given["body_b64"])), LABELS[expected["encoding"]]


def robots(given: Case, expected: Case) -> tuple[object, object]:
    rules = parse_robots(b64decode(given["robots_b64"]), given["user_agent"])
    return rules.can_fetch(given["url"], given["user_agent"]), expected["allowed"]


READERS = {"cron": cron, "prices": price, "html-encoding": encoding, "robots": robots}


def score(folder: Path, misses: bool) -> Scores:
    """These sets name no sites, so none of their cases is held out."""
    read = READERS[folder.name]
    results = [(case, *read(case["input"], case["expected"])) for case in cases(folder)]
    for case, found, expected in results if misses else ():
        if found != expected:
            print(f"  {case['id']} {str(case['input'])[:100]}: {found}, not {expected}")
    right = count(found == expected for _, found, expected in results)
    measures = {"cases": size(results), "right": right}
    if folder.name == "prices":
        # Of several amounts the set wants the first. A field takes the one to pay, or refuses.
        pairs = [price(case["input"], case["expected"], price_to_pay) for case, _, _ in results]
        measures["right_as_a_field"] = count(found == expected for found, expected in pairs)
    return {folder.name: measures}
