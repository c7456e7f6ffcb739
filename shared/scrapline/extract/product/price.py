"""The price to pay, from the one that a page declares and the ones that it shows."""

from decimal import Decimal

from scrapline.domain.money import Money
from scrapline.extract.product.variants import Choice
from scrapline.page.prices.product import ShownPrices

_TAX_RATES = (5, 7, 10, 15, 18, 19, 20, 21, 22, 23, 24, 25, 27)
_WITHDRAWN = (
    "The variant that it follows is no longer offered. To follow another, put that one's address "
    "in `url`, or run `scrapline accept` for this scrap."
)
_CURE = "If that is wrong, add `fields: {price: {from: SELECTOR, type: money}}`."


def weigh(
    choice: Choice, prices: ShownPrices, seconded: set[Decimal], *, is_rendered: bool
) -> tuple[Money | None, str | None]:
    """Also gives a warning, if the two disagree. `seconded` are its other declared prices."""
    if choice.is_withdrawn:
        return None, _WITHDRAWN
    declared, shown = choice.offer.price, prices.current()
    if declared is None:
        return (shown if choice.is_on_show else None), None
    if shown is None or shown.amount == declared.amount:
        return declared, None
    if any(other.price and other.price.amount == shown.amount for other in choice.variants):
        return declared, None
    in_its_place = Money(shown.amount, declared.currency or shown.currency)
    is_shown = prices.prominence(declared.amount) > 0
    if choice.offer.is_range and not is_shown and choice.offer.spans(shown.amount):
        return in_its_place, None
    if (
        choice.offer.is_conditional
        or prices.has_replaced(declared.amount)
        or (shown.amount in seconded and not choice.variants)
        or (not is_shown and _explains(declared.amount, shown.amount))
        # A script that replaces the price seldom rewrites the page's data.
        or (is_rendered and not is_shown and prices.is_plain and _is_repriced(declared, shown))
    ):
        return in_its_place, _disagreement(declared, shown, "shown")
    return declared, None if is_shown else _disagreement(declared, shown, "declared")


def _explains(declared: Decimal, shown: Decimal) -> bool:
    """Whether it was declared in cents, with its thousands for decimals, or without tax."""
    with_tax = (declared * (100 + rate) / 100 for rate in _TAX_RATES)
    return declared in (shown * 100, shown / 1000) or (
        declared % 1 != 0 and any(abs(gross - shown) < Decimal("0.012") for gross in with_tax)
    )


def _is_repriced(declared: Money, shown: Money) -> bool:
    """And not converted, nor parted into instalments."""
    is_near = declared.amount / 3 < shown.amount < declared.amount * 3
    return is_near and declared.currency == shown.currency


def _disagreement(declared: Money, shown: Money, taken: str) -> str:
    return (
        f"The page declares a price of {declared} and shows {shown}. "
        f"The {taken} one was taken. {_CURE}"
    )
