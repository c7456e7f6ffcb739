"""Numbers and money, in any grouping.

price-parser is not used: it reads CHF 2’349.50 as 2, drops minus signs and knows no locales.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from scrapline.domain.money import Money
from scrapline.page.values.currencies import currency_in, has_currency
from scrapline.page.values.locales import decimal_mark
from scrapline.page.words import FORMER_PRICE, LIST_PRICE, PRICE, REDUCED_TO

_NUMBER = re.compile(
    r"""
    (?: \d{1,3} (?: [ ]\d{3}(?!\d) )+ | \d+ | (?<![^\W_])(?=\.\d) )   # spaces group only in threes
    (?: [.,'’]\d+ | (?<=\d)[.,][ ]\d\d(?![\d.,]) )*                   # "119. 95", from two elements
    """,
    re.VERBOSE,
)
_EURO_AS_MARK = re.compile(r"(?<![\d.,])([\d.,]*\d) ?€ ?(\d\d)(?![\d.,]| ?[€%])")
_MINUS = re.compile(
    r"(?:^|[\s(:=])[-−](?:[^\s\d]{0,3}|[A-Z]{3} )$|[$€£¥₹][-−]$(?<!0.-)"
    r"|^\D*(?:− |[\s(:=]–|\b[Mm]inus )$"
)
_POINTS_DOWN = re.compile("(^|[:(] ?)[▼▾↓] ?$")
_DASH_APART = re.compile(r"(^|[:(=] ?|(?<= ))[-–] (?=\d)")
_MODEL = re.compile(r"(?<![\w.,])([A-Za-z]*[A-Z])-?\d{1,3}(?= \d)")
# Words that stand before a price, where others may be a name that ends in a number.
_LEADS_A_PRICE = re.compile(
    rf"\w*({PRICE.pattern}|total|cost)\w*|{REDUCED_TO}|{'|'.join((*FORMER_PRICE, *LIST_PRICE))}"
    "|from|only|for|to|at|is|of|sale|ab|od|fra|från|de|dès|desde|da",
    re.I,
)
_BY_THE_MEASURE = re.compile(r"\W{0,2}(/|per |pro |le ) ?(gal(lon)?|l|lit(re|er)|kwh)\b", re.I)
_SCALES = [
    (re.compile(rf"(?:{words})(?![^\W\d])"), power)
    for words, power in (
        ("[kK]| [kK](?=[€$£])| thousand| Tsd| тыс| ?(?:rb|ribu)", 3),
        (" (?i:lakhs?|lacs?)", 5),
        (
            "M| M(?=[€$£])"
            "| ?(?i:millions?|millionen|millones|milhão|milhões|mio|mln|млн|jt|juta|triệu)",
            6,
        ),
        (" (?i:crores?)| ?Cr", 7),
        (" ?(?i:billions?|bn|mrd|milliards?|млрд|tỷ)", 9),
        (" ?(?i:trillions?|tn)", 12),
    )
]
_MIL = {"es": 3, "pt": 3, "en": 6}
_SCALED_RANGE = re.compile(
    r"(?<![\d.,])(\d{1,3}(?:\.\d)?)( ?(?:[-–]|to) ?[£$€]?)(\d{1,3}(?:\.\d)?)([kKM])\b"
)
_PLAIN = re.compile(r"[€£$]? ?([0-9]{1,9}(?:[.,][0-9]{2})?) ?[€£$]?")
_MINOR_UNITS = re.compile(r"(\d\d?|\d{1,3}\.\d\d?) ?(¢|p)")
_POWERS = dict.fromkeys("万萬만", 4) | dict.fromkeys("億亿억", 8) | dict.fromkeys("兆조", 12)
_MYRIAD = rf"(\d[\d,]{{0,8}}(?:\.\d{{1,4}})?)([{''.join(_POWERS)}])"
_MYRIADS = re.compile(
    rf"(?<![\d.,])(?P<high>{_MYRIAD}(?: ?{_MYRIAD}){{0,2}})(?P<units>\d,?\d{{0,3}})?"
)
_FREE = re.compile(r"(free|gratis|gratuit|kostenlos)\W*", re.I)
_LONGEST_TEXT, _MOST_DIGITS = 2000, 40


class UnreadableError(ValueError):
    """The text does not hold a value of the type. The message completes "The text ..."."""


class AmbiguousError(UnreadableError):
    """The text could be read in more than one way, so even an optional field must not guess."""


@dataclass(frozen=True, slots=True)
class _Figure:
    digits: str
    before: str
    after: str
    followed: bool  # by another figure

    @property
    def priced(self) -> bool:
        before, after = "".join(self.before.split()[-1:]), "".join(self.after.split()[:1])
        # In "2 £8.50" the sign belongs to the figure that it touches.
        taken = self.followed and self.after == f" {after}"
        return has_currency(before[-6:]) or (has_currency(after[:6]) and not taken)


def read_number(text: str, locale: str | None, *, machine: bool = False) -> Decimal:
    """`machine` is for JSON and structured data, where a point is always the decimal mark."""
    if machine and re.fullmatch(r"-?\d{1,20}(\.\d{1,20})?[eE][-+]?\d{1,2}", text):
        return Decimal(text)
    values = [_value(f, locale, machine) for f in _figures(_signed(without_model_numbers(text)))]
    if not values:
        raise UnreadableError("holds no number")
    if len(set(values)) > 1:
        raise AmbiguousError("holds more than one number. Pick one with `regex`")
    return values[0]


def read_prices(text: str, locale: str | None, *, machine: bool = False) -> Iterator[Money]:
    """Each amount in the text. Where some have a currency, the bare numbers are left out."""
    if plain := _PLAIN.fullmatch(text):  # as most are, and no rule for the others applies
        yield Money(Decimal(plain[1].replace(",", ".")), currency_in(text, locale))
        return
    if minor := _MINOR_UNITS.fullmatch(text):
        sign = "$" if minor[2] == "¢" else "£"
        yield Money(Decimal(minor[1]).scaleb(-2), currency_in(sign, locale))
        return
    text = re.sub(r"(?<=[£$€])([\d.]+)(?:(m)|T)\b", lambda m: m[1] + ("M" if m[2] else "tn"), text)
    text = _SCALED_RANGE.sub(_scale_both_ends, text)
    text = with_euro_as_mark(text)
    figures = [figure for figure in _figures(text) if not figure.after.lstrip().startswith("%")]
    if len(figures) > 1:
        figures = [figure for figure in figures if figure.priced] or figures
    for figure in figures:
        if _may_start_in_a_name(figure):
            raise AmbiguousError("could be one amount or two. Pick the price with `regex`")
        near = (figure.before[-6:], figure.after[:6])
        currency = currency_in(" ".join(near) if len(figures) > 1 else text, locale)
        if len(figures) > 1 and has_currency(near[0]):
            currency = currency_in(near[0], locale)
        yield Money(_value(figure, locale, machine), currency)
    if not figures and _FREE.fullmatch(text):
        yield Money(Decimal(0), None)


def without_model_numbers(text: str) -> str:
    """In "PS5 499.00" the 5 ends a name, and is not the thousands of the amount."""

    def name(found: re.Match[str]) -> str:
        word = found[1]
        # One letter is a currency in much of Africa, as in R1 299.
        is_a_sign = has_currency(word) or (len(word) == 1 and not has_currency(text))
        return found[0] if is_a_sign or _LEADS_A_PRICE.fullmatch(word) else word

    return _MODEL.sub(name, text) if " " in text else text


def _signed(text: str) -> str:
    """A dash that stands apart from its number is a minus, a bullet or a separator."""
    if not (dash := _DASH_APART.search(text)) or re.search(r"\d", text[: dash.start()]):
        return text
    is_after_a_word = bool(re.search(r"\w $", text[: dash.start()]))
    is_a_measure = re.fullmatch(r"[\d.,' ]+(°.{0,2}|[℃℉%])?", text[dash.end() :])
    if is_a_measure and not is_after_a_word:
        return f"{text[: dash.start()]} -{text[dash.end() :]}"
    if is_after_a_word and not re.search("[°℃℉]", text):
        return text
    raise AmbiguousError("has a dash that may be a minus. Pick the number with `regex`")


def with_euro_as_mark(text: str) -> str:
    """French shops write 24€50, which becomes 24.50 €."""
    if text.count("€") != 1:
        return text
    return _EURO_AS_MARK.sub(lambda m: f"{re.sub('[.,]', '', m[1])}.{m[2]} €", text)


def _may_start_in_a_name(figure: _Figure) -> bool:
    """As in "iPhone 15 999.00 USD". Those who write pounds and dollars so group with commas."""
    if " " not in figure.digits or not (word := re.search(r"([A-Za-z]+) ?$", figure.before)):
        return False
    is_english = re.match(r" ?(£|GBP)", figure.after) or (
        "." in figure.digits and re.match(r" ?(\$|€|USD|EUR|CAD|AUD)", figure.after)
    )
    return bool(is_english) and not (has_currency(word[1]) or _LEADS_A_PRICE.fullmatch(word[1]))


def _scale_both_ends(found: re.Match[str]) -> str:
    """£45-55k starts at £45k, and £500-2k at £500."""
    low, joint, high, scale = found.groups()
    return f"{low}{scale}{joint}{high}{scale}" if float(low) <= float(high) else found[0]


def _in_digits(myriads: re.Match[str]) -> str:
    """1億2,000万 is 120000000."""
    parts = re.findall(_MYRIAD, myriads["high"])
    high = sum(Decimal(figure.replace(",", "")).scaleb(_POWERS[sign]) for figure, sign in parts)
    return f"{high + int((myriads['units'] or '0').replace(',', '')):.0f}"


def _figures(text: str) -> list[_Figure]:
    if len(text) > _LONGEST_TEXT:
        raise AmbiguousError("is too long to be one number. Pick it out with `regex`")
    if not text.isascii():
        text = "".join(str(unicodedata.decimal(c)) if c.isdecimal() else c for c in text)
        text = " ".join(text.translate(str.maketrans("٫٬，．ʼ", ".,,.'")).split())
        text = _MYRIADS.sub(_in_digits, text)
        text = re.sub(r"^–(?=\S)", "-", text)
        if re.search(r"\d ?[¼-¾⅐-⅞]", text):
            raise AmbiguousError("holds a fraction. Keep it as text")
    found = [match for match in _NUMBER.finditer(text) if match[0]]
    ends = [0, *(match.end() for match in found)]
    starts = [*(match.start() for match in found[1:]), len(text)]
    return [
        _Figure(
            match[0],
            "0" * bool(end) + text[end : match.start()],
            text[match.end() : start],
            start < len(text),
        )
        for match, end, start in zip(found, ends, starts, strict=False)
    ]


def _value(figure: _Figure, locale: str | None, machine: bool) -> Decimal:
    digits = re.sub("[ '’]", "", figure.digits)
    if len(digits) > _MOST_DIGITS:
        raise UnreadableError(f"holds a number of over {_MOST_DIGITS} digits")
    if len(re.findall("[.,]", digits)) > 1:
        digits = digits.lstrip(".")
    groups, marks = re.split("[.,]", digits), re.findall("[.,]", digits)
    fraction = (
        groups.pop() if marks and _ends_in_decimals(figure, groups, marks, locale, machine) else ""
    )
    # In threes, or in twos before the last three as in India. This keeps out dates and versions.
    if len(groups) > 1 and (len(groups[-1]) != 3 or any(len(g) not in (2, 3) for g in groups[1:])):
        raise UnreadableError(f"holds {figure.digits}, which is not a number")
    has_fallen = _POINTS_DOWN.search(figure.before) and figure.after.lstrip().startswith("%")
    sign = "-" if _MINUS.search(figure.before) or has_fallen else ""
    value = Decimal(f"{sign}{''.join(groups) or 0}.{fraction}")
    scale = _scale(figure, locale, has_fraction=bool(fraction))
    return Decimal(f"{value.scaleb(scale):f}") if scale else value


def _scale(figure: _Figure, locale: str | None, *, has_fraction: bool) -> int:
    """The power of ten that the word after it stands for."""
    after = figure.after
    # "$2B" and "1.2B" are billions, but "Flat 4B" is not.
    if re.match(r"B\b", after) and (has_fraction or figure.before.endswith(("$", "€", "£"))):
        return 9
    is_in_kelvin = re.match(r"K\b(?! \w+s\b)", after)  # a lamp's colour, but not "1200K views"
    if is_in_kelvin and re.fullmatch(r"\d{3}0", figure.digits) and not _is_money(figure):
        return 0
    if re.match(r" mil\b(?![- ]spec)", after) and _is_money(figure):
        if power := 3 if "R$" in figure.before else _MIL.get((locale or "")[:2]):
            return power
        raise AmbiguousError("could be thousands or millions. Give the scrap a `locale`")
    return next((power for pattern, power in _SCALES if pattern.match(after)), 0)


def _is_money(figure: _Figure) -> bool:
    """Its currency may follow its scale, as in "1500K €"."""
    return figure.priced or has_currency(figure.after[:6])


def _ends_in_decimals(
    figure: _Figure, groups: list[str], marks: list[str], locale: str | None, machine: bool
) -> bool:
    if len(marks) > 1:
        return marks[-1] != marks[-2] or (len(groups[-1]) < 3 and len(groups[-2]) == 3)
    grouped_otherwise = re.search(r"\d[ '’]\d", figure.digits)
    if len(groups[1]) != 3 or not groups[0].lstrip("0") or grouped_otherwise:
        return True
    if len(groups[0]) == 1 and not machine and _is_in_tenths_of_a_cent(figure, marks[0], locale):
        return True
    # One mark before exactly three digits: only the locale can tell 1.234 from 1,234.
    return marks[0] == ("." if machine else decimal_mark(locale))


def _is_in_tenths_of_a_cent(figure: _Figure, mark: str, locale: str | None) -> bool:
    """Fuel and power are priced so: $3.459/gal, or 1,799 €/l."""
    if not (measure := _BY_THE_MEASURE.match(figure.after)):
        return False
    signs = figure.before[-2:] + figure.after[:2]
    if "€" in signs or (mark == "." and ("£" in signs or measure[2].lower().startswith("gal"))):
        return True
    if mark == "." and decimal_mark(locale) is None:
        raise AmbiguousError("could be thousands or decimals. Give the scrap a `locale`")
    return False
