"""The one price of a text that holds several which no label sets aside, or else a refusal."""

import re
from decimal import Decimal

from scrapline.domain.money import Money
from scrapline.page.values.numbers import AmbiguousError, UnreadableError
from scrapline.page.values.prices import MOST_TAX, current_prices, is_bare
from scrapline.page.words import FIGURE, TAX, WITHOUT_TAX

_NET = re.compile(rf"\b{WITHOUT_TAX}|\+ ?({TAX})\b|\b(netto|HT)\b|税抜|税別", re.I)
_GROSS = re.compile(rf"\b(in[ck]l?|including|with)\b\.? ?({TAX})\b|\b(brutto|TTC)\b|税込", re.I)
_RANGE = re.compile(r"\d[^\d(]{0,6}?([-–—~〜]|\b(to|bis|à|a|tot|до|do)\b)[^\d(]{0,5}\d")
_ASIDE = re.compile(r"\([^()]*\)")


def price_to_pay(text: str, locale: str | None, *, machine: bool = False) -> Money:
    """Raises UnreadableError, or AmbiguousError if nothing tells its amounts apart."""
    prices = list(current_prices(text, locale, machine=machine))
    if not prices:
        raise UnreadableError("holds no price")
    if len(prices) == 1:
        return prices[0]
    # An amount in another currency is the same price, converted.
    own = [one for one in prices if one.currency in (prices[0].currency, None)]
    sizes = list(dict.fromkeys(one.amount for one in own))
    size = sizes[0] if len(sizes) == 1 else _of_two(text, *sizes) if len(sizes) == 2 else None
    if size is not None:
        return Money(size, prices[0].currency)
    if (outside := _ASIDE.sub(" ", text)) != text and FIGURE.search(outside):
        return price_to_pay(outside, locale, machine=machine)
    raise AmbiguousError(
        "holds several prices, and nothing says which is the one to pay. "
        "Narrow the selector, or pick one with `regex`"
    )


def _of_two(text: str, first: Decimal, second: Decimal) -> Decimal | None:
    low, high = sorted((first, second))
    if first < second and _RANGE.search(text):
        return first
    net, gross = len(_NET.findall(text)), len(_GROSS.findall(text))
    if high <= low * MOST_TAX and (net == 1 or (gross == 1 and first < second and "(" in text)):
        return high
    # Of two prices side by side with nothing to tell them apart, the higher is the former.
    said = _GROSS.sub("", text)
    is_a_pair = is_bare(re.sub(r"(?i)(save )?[-−]?\d+ ?%( off)?", "", said)) and not re.search(
        "[-–+|]", said
    )
    return low if is_a_pair and high < low * 3 else None
