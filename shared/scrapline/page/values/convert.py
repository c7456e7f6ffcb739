"""From what a selector matched to a value of the field's type."""

from decimal import Decimal
from typing import Any

from scrapline.domain.items import as_text
from scrapline.domain.money import Money
from scrapline.page.values.numbers import (
    AmbiguousError,
    UnreadableError,
    read_number,
)
from scrapline.page.values.to_pay import price_to_pay

YES_OR_NO = dict.fromkeys("true yes y on 1 ja oui sí si ✓ ✔ checked".split(), True)
YES_OR_NO |= dict.fromkeys("false no n off 0 nein non nee ✗ ✘".split(), False)


def convert(value: Any, kind: str, locale: str | None, *, machine: bool = False) -> Any:
    """`value` is text, or any JSON value if `machine`. Raises UnreadableError."""
    text = as_text(value)
    if kind == "text":
        return text
    if isinstance(value, dict | list):
        raise UnreadableError("is not a single value. Select one of its members")
    if kind == "url":
        return text
    if kind == "money":
        return _money(value, text, locale, machine=machine).to_json()
    if kind in ("number", "int"):
        return _number(read_number(text, locale, machine=machine), whole=kind == "int")
    if kind == "bool":
        return _bool(text)
    from scrapline.page.values.dates import read_date, read_timestamp

    stamped = read_timestamp(text) if isinstance(value, int | float) else None
    return stamped or read_date(text, locale)


def _money(value: Any, text: str, locale: str | None, *, machine: bool) -> Money:
    if isinstance(value, float):
        return Money(read_number(text, None, machine=True), None)
    return price_to_pay(text, locale, machine=machine)


def _number(number: Decimal, *, whole: bool) -> int | float:
    if number == number.to_integral_value():
        return int(number)
    if whole:
        raise AmbiguousError("is not a whole number. Use `type: number`")
    return float(number)


def _bool(text: str) -> bool:
    from scrapline.page.values.stock import in_stock  # whose patterns are slow to compile

    answer = YES_OR_NO.get(text.lower().strip(" .!"))
    if answer is None and (answer := in_stock(text)) is None:
        raise UnreadableError("says neither yes nor no. Keep it as text, and alert with `matches`")
    return answer
