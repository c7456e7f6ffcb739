"""The earlier amounts of an item that rules need, so that no rule depends on history's expiry."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from scrapline.domain.changes.memory import Amounts
from scrapline.domain.items import Item, currency_of, number_of


def with_amounts_of(amounts: Amounts, items: Iterable[Item]) -> Amounts:
    """`items` are later values of the same item, oldest first."""
    values = {name: list(earlier) for name, earlier in amounts.items()}
    for item in items:
        for name, value in item.items():
            if number_of(value) is not None:
                values.setdefault(name, []).append(value)
    return {name: _landmarks(all_of_them) for name, all_of_them in values.items()}


def _landmarks(values: Sequence[Any]) -> list[Any]:
    """In each currency: the first, the lowest, the highest and the last."""
    by_currency: dict[str | None, list[tuple[Decimal | None, int]]] = {}
    for position, value in enumerate(values):
        by_currency.setdefault(currency_of(value), []).append((number_of(value), position))
    kept = {
        p for ones in by_currency.values() for _, p in (ones[0], min(ones), max(ones), ones[-1])
    }
    return [values[position] for position in sorted(kept)]
