"""Items and their typed values: cleaning, comparing and showing them."""

import json
import math
import re
from collections.abc import Hashable
from decimal import Decimal
from typing import Any

from scrapline.domain import limits
from scrapline.domain.hashes import fingerprint
from scrapline.domain.money import Money, finite_decimal
from scrapline.domain.sameness import essence, in_utc

Item = dict[str, Any]

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_NAME_FIELDS = ("name", "title", "label", "headline")


def clean(value: Any, depth: int = 0) -> Any:
    """The same value, without what JSON or UTF-8 cannot carry."""
    if isinstance(value, str):
        return _UNSTORABLE.sub("\ufffd", str(value))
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


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else encode(value)


def abridged(value: Any, longest: int) -> Any:
    """The value itself, or the start of its text if that is longer."""
    text = as_text(value)
    return value if len(text) <= longest else text[:longest] + "…"


def as_number(value: Any) -> Decimal | None:
    """The size of a number or an amount of money; None for anything else."""
    if money := Money.of(value):
        return money.amount
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return finite_decimal(value) if is_number else None


def currency_of(value: Any) -> str | None:
    money = Money.of(value)
    return money.currency if money else None


def percent_change(old: Any, new: Any) -> Decimal | None:
    before, after = as_number(old), as_number(new)
    if not before or after is None or (after and currency_of(old) != currency_of(new)):
        return None
    return (after - before) / abs(before) * 100


def comparable(value: Any) -> Hashable:
    """Equal for values that mean the same, such as 6.40 and 6.4, but not for 1 and true."""
    if isinstance(value, str):
        return essence(in_utc(value))
    if isinstance(value, dict):
        if money := Money.of(value):
            return money
        return frozenset((key, comparable(member)) for key, member in value.items())
    if isinstance(value, list):
        return ("list", *map(comparable, value))
    scalar: Hashable = ("bool", value) if isinstance(value, bool) else value
    return scalar


def digest_of_item(item: Item) -> str:
    """The same for items whose texts differ only in tracking or invisible marks."""
    return fingerprint(essence(encode(item)))


def show(value: Any) -> str:
    if value is None:
        return "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if money := Money.of(value):
        return str(money)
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


NUMBER = r"-?(?:[0-9]{1,30}(?:\.[0-9]{1,30})?|\.[0-9]{1,30})"


def numeric(value: Any) -> Any:
    """Many APIs give a price as the text "20.00"."""
    return float(value) if isinstance(value, str) and re.fullmatch(NUMBER, value) else value


def number_of(value: Any) -> Decimal | None:
    return as_number(numeric(value))
