"""The price in each row of a list, among its former prices, fees and unit prices."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache

from scrapline.domain.money import Money
from scrapline.extract.product.layout import is_concealed
from scrapline.extract.product.shown import (
    CURRENT,
    NET,
    PRICE,
    SIDE,
    SIDE_LABEL,
)
from scrapline.learn.discover.columns import Column, Value, covering
from scrapline.learn.discover.evidence import share, weighed
from scrapline.page.documents.visible import is_struck_out
from scrapline.page.outline import Element
from scrapline.page.values.currencies import has_currency
from scrapline.page.values.prices import is_bare, is_extra_amount, is_former_amount
from scrapline.page.words import words

_LONGEST, _LONGEST_BOX = 40, 160
TO_PAY = 1.2  # the likelihood above which nothing says that an amount is another than the price
_SIDE_BY_SIDE = 8  # elements
_FIGURE = re.compile(r"\d(?:[\d.,'’]|[ ](?=\d{3}(?!\d)|\d\d(?![\d.,])))*(?<=\d)")
# In a listing, "list" alone is what the row is part of.
_FORMER = words(
    "old|was|before|prev|previous|former|orig|original|compare|rrp|msrp|uvp|crossed|strike[a-z]*"
    "|struck|through|barre|(list|retail) price|price list$"
)
_OTHER_OFFER = re.compile(r"\b(used|refurbished|open.box|pre-owned|gebraucht|d'occasion)\b", re.I)


@dataclass(frozen=True, slots=True)
class _Amount:
    score: float
    size: Decimal
    cell: Value

    @property
    def position(self) -> int:
        return self.cell.element.index if self.cell.element else 0

    def is_a_part_of(self, other: "_Amount") -> bool:
        """As the units or the cents are, when each is an element."""
        own, outer = self.cell.element, other.cell.element
        parts = other.size // 1, other.size % 1 * 100
        is_inside = own and outer and own is not outer and outer.holds(own)
        return bool(is_inside and self.size in parts and self.size != other.size)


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
    found: defaultdict[int, dict[object, _Amount]] = defaultdict(dict)
    for column in columns:
        for row, cell in enumerate(column.cells):
            if cell is None or len(cell.text) > _LONGEST or (cell.element or column) in found[row]:
                continue
            if (money := Money.of(column.value(row, "money"))) and money.amount > 0:
                score = likelihood(cell, column.hint)
                found[row][cell.element or column] = _Amount(score, money.amount, cell)
    chosen = {row: _to_pay(list(amounts.values())) for row, amounts in found.items()}
    return {row: amount for row, amount in chosen.items() if amount is not None}


def likelihood(cell: Value, hint: str) -> float:
    """That an amount is the price to pay. Above 0, nothing much tells against it."""
    around = _around(cell.element) if cell.element else []
    hints = [outer.hint for outer in around] or [hint]
    # What is said around it is said of it, as far out as there is no other figure.
    own = [outer for outer in around if _figures(outer.text) <= _figures(cell.text)]
    sentence = next((outer.text for outer in reversed(own) if outer.size < 60), cell.text)
    close = " | ".join(hints[: len(own) or 1])
    before, after = (*_FIGURE.split(sentence), "")[:2]
    is_box = len(_figures(cell.text)) > 1 and bool(cell.element and cell.element.children)
    is_extra = (
        SIDE_LABEL.search(sentence)
        or _OTHER_OFFER.search(sentence)
        or is_extra_amount(before, after)
    )
    # Not decisive, since some shops call their only price a list price.
    is_former = (_FORMER.search(close) and not CURRENT.search(hints[0])) or (
        is_former_amount(before) and not is_box
    )
    return weighed(
        (
            (2.0, any(map(PRICE.search, hints))),
            (1.5, is_amount(cell.text) or is_amount(sentence) or cell.node.is_for_machines),
            (0.7, CURRENT.search(close)),
            (-1.3, is_box),
            (-3.0, len(re.findall(r"[^\W\d]{4,}", cell.text)) > 1 and not PRICE.search(close)),
            (-1.3, NET.search(close)),
            (-1.5, any(is_concealed(outer.node) for outer in around)),
            (-2.5, is_former),
            (-5.0, any(is_struck_out(outer.node) for outer in around)),
            (-4.0, SIDE.search(close) or (is_extra and not is_box)),
            (-4.0, "%" in cell.text and not is_amount(cell.text)),
        )
    )


def is_set_aside(column: Column) -> bool:
    """Whether its amounts are former prices, fees or the like."""
    cells = [cell for cell in column.cells if cell and cell.element and is_amount(cell.text)]
    return share(cells, lambda cell: likelihood(cell, column.hint) <= TO_PAY) > 0.5


@lru_cache(maxsize=4096)
def is_amount(text: str) -> bool:
    """Whether it is short, and has a figure with a currency beside it."""
    return len(text) <= _LONGEST and has_amount(text)


def has_amount(text: str) -> bool:
    return any(
        has_currency(f"{text[: m.start()][-5:]} {text[m.end() :][:5]}")
        for m in _FIGURE.finditer(text)
    )


def _may_hold_prices(column: Column) -> bool:
    if column.attribute not in (None, "content") or column.length > _LONGEST_BOX or column.is_link:
        return False
    if any(map(has_amount, column.texts[:10])):
        return True
    is_bare = any(re.fullmatch(r"\d[\d.,'’ ]*(,-)?", text) for text in column.texts[:10])
    return is_bare and bool(PRICE.search(column.hint))


def _to_pay(amounts: list[_Amount]) -> Decimal | None:
    likely = [a for a in amounts if a.score > 0 and not any(map(a.is_a_part_of, amounts))]
    if not likely:
        return None
    best = max(one.score for one in likely)
    rivals = [one for one in likely if one.score > best - 1.2]
    first = min(rivals, key=lambda one: (one.position, -one.score))
    # Of two prices side by side with nothing to tell them apart, the higher is the former.
    beside = (one for one in rivals if one.position - first.position <= _SIDE_BY_SIDE)
    lower = (one.size for one in beside if one.size > first.size / 10 and is_bare(one.cell.text))
    return min([first.size, *lower])


def _around(element: Element) -> list[Element]:
    """Itself and its small ancestors."""
    around = [element]
    while (outer := around[-1].parent) and outer.size <= _LONGEST_BOX and len(around) < 4:
        if outer.images or outer.links:
            break
        around.append(outer)
    return around


def _figures(text: str) -> set[str]:
    return set(_FIGURE.findall(text))
