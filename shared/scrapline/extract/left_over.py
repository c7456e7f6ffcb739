"""What a typed field drops of its text: "+ VAT" of an amount, or "(cancelled)" of a date."""

import re
from collections.abc import Sequence

from scrapline.page.values.currencies import currency_mark

_WORD_OR_SIGN = re.compile(r"(?<!\S)(?:[^\s\d]*[^\W\d_][^\s\d]*(?!\S)|[<>≤≥~](?= ?\D{0,3}\d))")
_END_OF_A_RANGE = re.compile(r"\d\D{0,4}?((?:[-–—]| to | bis )\D{0,5}\d[\d.,]*)")
_QUALIFIES_STOCK = re.compile(r"(?i)\d|(pre|back)[ -]?order|in.stores?\b|vorbestell|précommande")
_AS_A_LOSS = re.compile(r"\(\D{0,4}\d[\d.,' ]*\D{0,4}\)")
_OF_ANY_DATE = re.compile(
    r"\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|at|on|um|uhr|à"
    r"|(?-i:[A-Z]{1,3}T|UTC|Z))\b|(?<!\S)[-+]\d\d:?\d\d\b",
    re.I,
)


def beside_an_amount(text: str) -> str:
    """Other amounts, such as a former price, are left out: they move with the price."""
    if _AS_A_LOSS.fullmatch(text):
        return "(in parentheses)"
    words = [word for word in _WORD_OR_SIGN.findall(text) if word != currency_mark(word)]
    return " ".join([*words, *(end.strip() for end in _END_OF_A_RANGE.findall(text)[:1])])


def says_more_than_stock(text: str) -> bool:
    """As "3 left", "Ships in 6 weeks" and "Pre-order" do, where `in_stock` is only true."""
    return _QUALIFIES_STOCK.search(text) is not None


def beside_stock(line: str, notices: Sequence[str]) -> str:
    """`notices` are the short texts of its card, of which the line may hold several."""
    from scrapline.page.values.stock import in_stock  # slow to compile

    if says_more_than_stock(line) or in_stock(line) is None:
        return line
    others = [one for one in notices if one in line and in_stock(one) is None]
    is_parted = any(one in line and in_stock(one) is not None for one in notices)
    return " ".join(one for one in others if is_parted and not one.endswith(":"))


def beside_a_date(text: str) -> str:
    from scrapline.page.values.dates import without_its_date  # slow to import

    rest = " ".join(_OF_ANY_DATE.sub(" ", without_its_date(text)).split()).strip(" ,.;:·|-–")
    return rest if re.search(r"\w", rest) else ""
