"""The row scope: the price in each row of a list, among its former prices and fees."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from scrapline.domain.money import Money
from scrapline.learn.discover.columns import Column, Value, covering
from scrapline.learn.discover.evidence import share
from scrapline.page.outline import Element
from scrapline.page.prices.judge import Amount, judge, with_undercuts
from scrapline.page.values.prices import LONGEST_AMOUNT, has_amount, is_amount, is_bare, undercuts
from scrapline.page.weights import Scope, Verdict
from scrapline.page.words import PRICE

_LONGEST_BOX = 160
TO_PAY = 1.2  # the likelihood above which nothing says that an amount is another than the price
_SIDE_BY_SIDE = 8  # elements


def price_columns(columns: Sequence[Column]) -> list[Column]:
    """Several, if some rows show their price in another way, as those on sale do."""
    priced = [column for column in columns if _may_hold_prices(column)]
    prices = current_prices(priced)
    if not priced or len(prices) * 3 < len(priced[0].cells):
        return []

    def is_right(column: Column, row: int) -> bool:
        money = Money.of(column.value(row, "money"))
        return money is not None and money.amount == prices.get(row)

    # What is called a price will still hold it when a sale starts. A whole card holds too much.
    named = [column for column in priced if PRICE.search(column.hint)]
    bare = [
        replace(c, cost=c.cost + 1)
        for c in priced
        if c not in named and share(c.texts, is_bare) > 0.5
    ]
    return covering(named + bare, is_right, set(prices)) or covering(priced, is_right, set(prices))


def current_prices(columns: Sequence[Column]) -> dict[int, Decimal]:
    """By row."""
    found: defaultdict[int, dict[object, Amount]] = defaultdict(dict)
    for column in columns:
        for row, cell in enumerate(column.cells):
            if (
                not cell
                or len(cell.text) > LONGEST_AMOUNT
                or (cell.element or column) in found[row]
            ):
                continue
            if (money := Money.of(column.value(row, "money"))) and money.amount > 0:
                position = cell.element.position if cell.element else 0
                found[row][cell.element or column] = Amount(
                    cell.element, cell.text, money.amount, position, _verdict(cell, column.hint)
                )
    chosen = {row: _to_pay(list(amounts.values())) for row, amounts in found.items()}
    return {row: amount for row, amount in chosen.items() if amount is not None}


def likelihood(cell: Value, hint: str) -> float:
    """How much an amount looks like the price to pay. Above 0, nothing much tells against it."""
    return _verdict(cell, hint).score


def is_set_aside(column: Column) -> bool:
    """Whether its amounts are former prices, fees or the like."""
    cells = [cell for cell in column.cells if cell and cell.element and is_amount(cell.text)]
    return share(cells, lambda cell: likelihood(cell, column.hint) <= TO_PAY) > 0.5


def _verdict(cell: Value, hint: str) -> Verdict:
    verdict = judge(Scope.ROW, cell.text, _around(cell.element) if cell.element else [], hint)
    # A value for machines has its currency elsewhere.
    return verdict.having(has_currency=True) if cell.node.is_for_machines else verdict


def _may_hold_prices(column: Column) -> bool:
    if column.attribute not in (None, "content") or column.length > _LONGEST_BOX or column.is_link:
        return False
    if any(map(has_amount, column.texts[:10])):
        return True
    is_bare = any(re.fullmatch(r"\d[\d.,'’ ]*(,-)?", text) for text in column.texts[:10])
    return is_bare and bool(PRICE.search(column.hint))


def _to_pay(amounts: list[Amount]) -> Decimal | None:
    wholes = [one for one in amounts if not any(_is_a_part(one, other) for other in amounts)]
    likely = [one for one in with_undercuts(wholes) if one.score > 0]
    if not likely:
        return None
    best = max(one.score for one in likely)
    rivals = [one for one in likely if one.score > best - 1.2]
    first = min(rivals, key=lambda one: (_index(one), -one.score))
    # Of two prices side by side with nothing to tell them apart, the higher is the former.
    beside = (one for one in rivals if _index(one) - _index(first) <= _SIDE_BY_SIDE)
    lower = (one.size for one in beside if undercuts(one.size, first.size) and is_bare(one.text))
    return min([first.size, *lower])


def _index(amount: Amount) -> int:
    return amount.element.index if amount.element else 0


def _is_a_part(one: Amount, other: Amount) -> bool:
    """Whether `one` is the units or the cents of `other`, in an element of its own."""
    own, outer = one.element, other.element
    parts = other.size // 1, other.size % 1 * 100
    is_inside = own and outer and own is not outer and outer.holds(own)
    return bool(is_inside and one.size in parts and one.size != other.size)


def _around(element: Element) -> list[Element]:
    """Itself and its small ancestors."""
    around = [element]
    while (outer := around[-1].parent) and outer.size <= _LONGEST_BOX and len(around) < 4:
        if outer.images or outer.links:
            break
        around.append(outer)
    return around
