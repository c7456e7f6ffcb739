"""Items and their typed values: cleaning, comparing and showing them."""

import json
import math
import re
from collections.abc import Hashable
from decimal import Decimal, InvalidOperation
from typing import Any

from scrapline.domain import limits

Item = dict[str, Any]

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_NAME_FIELDS = ("name", "title", "label", "headline")


def clean(value: Any, depth: int = 0) -> Any:
    """The same value, without what JSON or UTF-8 cannot carry."""
    if isinstance(value, str):
        return _UNSTORABLE.sub("\ufffd", value)
    if depth > limits.NESTING:
        raise limits.too_large(
            f"An item is nested more than {limits.NESTING} deep", "Select a part of it"
        )
    if isinstance(value, dict):
        return {clean(key): clean(member, depth + 1) for key, member in value.items()}
    if isinstance(value, list):
        return [clean(member, depth + 1) for member in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def encode(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def is_money(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() == {"amount", "currency"}


def as_number(value: Any) -> Decimal | None:
    """The size of a number or an amount of money; None for anything else."""
    if is_money(value):
        value = value["amount"]
    elif isinstance(value, bool) or not isinstance(value, int | float):
        return None
    try:
        number = Decimal(str(value))
    except InvalidOperation:
        return None
    return number if number.is_finite() and abs(number.adjusted()) < 300 else None


def currency_of(value: Any) -> Any:
    return value["currency"] if is_money(value) else None


def percent_change(old: Any, new: Any) -> Decimal | None:
    before, after = as_number(old), as_number(new)
    if not before or after is None or (after and currency_of(old) != currency_of(new)):
        return None
    return (after - before) / abs(before) * 100


def comparable(value: Any) -> Hashable:
    """Equal for values that mean the same, such as 6.40 and 6.4, but not for 1 and true."""
    if isinstance(value, dict):
        if is_money(value) and (amount := as_number(value)) is not None:
            return ("money", amount, comparable(value["currency"]))
        return frozenset((key, comparable(member)) for key, member in value.items())
    if isinstance(value, list):
        return ("list", *map(comparable, value))
    scalar: Hashable = ("bool", value) if isinstance(value, bool) else value
    return scalar


def show(value: Any) -> str:
    if value is None:
        return "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if is_money(value):
        return f"{value['amount']} {value['currency'] or ''}".strip()
    if isinstance(value, list):
        return ", ".join(map(show, value))
    return encode(value) if isinstance(value, dict) else str(value)


def name_of(item: Item) -> str | None:
    return next((item[f] for f in _NAME_FIELDS if isinstance(item.get(f), str) and item[f]), None)


def is_link(value: Any) -> bool:
    return isinstance(value, str) and re.fullmatch(r"https?://[^\s\x00-\x1f]+", value) is not None


def link_of(item: Item) -> str | None:
    candidates = (item.get("link"), item.get("url"), *item.values())
    return next(filter(is_link, candidates), None)
