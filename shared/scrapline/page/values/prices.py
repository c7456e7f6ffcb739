"""The price that a text asks a visitor to pay, among the amounts that it holds."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from scrapline.domain.money import Money
from scrapline.page.values.currencies import currency_beside, currency_in, has_currency
from scrapline.page.values.numbers import (
    AmbiguousError,
    UnreadableError,
    read_prices,
    with_euro_as_mark,
    without_model_numbers,
)
from scrapline.page.weights import Scope, Verdict
from scrapline.page.words import (
    FIGURE,
    FORMER_PRICE,
    LIST_PRICE,
    REDUCED_TO,
    SAVING,
    SHIPPING,
    as_label,
)

LONGEST_AMOUNT = 40
MOST_TAX = Decimal("1.28")
_AMOUNT = r"[0-9]{1,9}(?:[.,][0-9]{2})?"
_PLAIN = re.compile(f"[€£$] ?(?P<after_sign>{_AMOUNT})|(?P<before_sign>{_AMOUNT}) ?[€£$]")
# Each of these is matched against the words just before an amount, or just after it.
_FORMER, _LISTED = as_label(FORMER_PRICE), as_label(LIST_PRICE)
_EXTRA_BEFORE = re.compile(
    rf"(\b({SAVING}|{SHIPPING}|zzgl|plus|deposit|(member|club)\w*( price| only)?)\b\W*"
    r"|\((approx\w*|about|ca|env|≈|~)\W*"  # the same price, converted
    r"|\+ ?\W?|\b(kg|g|l|ml|lb|oz) ?= ?)$",
    re.I,
)
_EXTRA_AFTER = re.compile(
    r"\W{0,2}(off|shipping|delivery|postage|p&p|versand|de (livraison|envío)|gespart|pfand"
    r"|deposit)\b(?!:)"
    r"|\W{0,2}(/|per |pro |par |le |al ) ?(1 ?)?(kg|kilo|l|litre|liter|lb|oz|fl|count|ct|\d+ ?(g"
    r"|ml))\b",
    re.I,
)
_INSTALMENT_BEFORE = re.compile(
    r"(\b(payments?|instal+ments?|cuotas|parcelas|raten|rate|mensualités|fois)( sin interés)?"
    r"( (of|de|da|à|von|zu))?|\d ?[x×]( (sans frais )?de)?)\W*$",
    re.I,
)
_INSTALMENT_AFTER = re.compile(
    r" ?([x×] ?\d|(/|per |a |pro |par |al ) ?(mo|month|wk|week|yr|year|monat|mois|mes|mese)\b)",
    re.I,
)
_TIMES = re.compile(r"\d\d? ?[x×] ")
_OR = re.compile(r"\b(or|oder|ou|o)\b", re.I)
_REDUCED = re.compile(rf"\b({REDUCED_TO})( only)?\W*$", re.I)
_REDUCED_WORDS = re.compile(rf"\b({REDUCED_TO}|sale|special|our|only|preis|prix|precio)\b", re.I)
_MARK_APART = re.compile(r"(?<=\d) ([.,]) ?(?=\d\d(?![\d.,])|\d{3}(?!\d))")
_CENTS_APART = re.compile(r"(\D*?)(\d{1,3}(?:[.,' ]\d{3})+|\d+) (\d\d)(?![\d.,])(\D*)")
_NO_UNITS = re.compile(r"(?<![\w.,]),\d\d(?!\d)|^\W*[.,] \d\d\W*$")
_RAISED = re.compile(r"(?<=\d)[.,]?([⁰¹²³⁴-⁹]{2})")
_LOWERED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_COUNTS = re.compile(
    r" ?(days?|weeks?|months?|left|reviews?|tagen?|wochen?|jours?|semaines?|días?)\b", re.I
)
_IN_THOUSANDTHS = re.compile(
    r"\b(KWD|BHD|OMR|JOD|TND)\b.*\.\d{3}\b|\.\d{3} ?(KWD|BHD|OMR|JOD|TND)\b"
)
_PER_PIECE = re.compile(r"(\b(each|ea|per \w+|from|ab|dès|desde|price|now)\b|/ ?\w+|\W)+", re.I)


@dataclass(frozen=True, slots=True)
class Phrase:
    """One amount of a text that holds several, with its own words: "Was €80" in "Was €80 €50"."""

    text: str
    figure: re.Match[str]
    verdict: Verdict


def price_in(text: str, locale: str | None, *, machine: bool = False) -> Money:
    """The first of `current_prices`; a field asks `price_to_pay`. Raises UnreadableError."""
    if price := next(current_prices(text, locale, machine=machine), None):
        return price
    raise UnreadableError("holds no price")


def current_prices(text: str, locale: str | None, *, machine: bool = False) -> Iterator[Money]:
    """Without a former price, a saving, a fee or a unit price, if there is any other."""
    # Most prices are this plain, and none of the rules for the others could change them.
    if plain := _PLAIN.fullmatch(text):
        amount = Decimal((plain["after_sign"] or plain["before_sign"]).replace(",", "."))
        return iter([Money(amount, currency_in(text, locale))])
    return _by_every_rule(text, locale, machine=machine)


def _by_every_rule(text: str, locale: str | None, *, machine: bool) -> Iterator[Money]:
    text = _without_other_amounts(joined(text))
    figures = list(FIGURE.finditer(text))
    if not has_currency(text) and len(figures) == 1 and _COUNTS.match(text, figures[0].end()):
        return
    if _IN_THOUSANDTHS.search(text):
        locale = "en"
    for price in read_prices(text, locale, machine=machine):
        if len(figures) != 1:
            yield price
            continue
        before, after = text[: figures[0].start()], text[figures[0].end() :]
        yield Money(price.amount, currency_beside(before, after, locale) or price.currency)


def size_in(text: str) -> Decimal | None:
    """The amount that the text asks for. None if it is unreadable, a saving or a fee."""
    with suppress(UnreadableError):
        parts = FIGURE.split(text)
        if len(parts) != 2 or not signals_of_label(*parts)["side_label"]:
            return price_in(text, None).amount
    return None


def undercuts(size: Decimal, former: Decimal) -> bool:
    """Whether an amount could be a reduction of another. Under a tenth of it, it is a fee."""
    return former / 10 < size < former


@lru_cache(maxsize=4096)
def signals_of_label(before: str, after: str, label: str = "") -> dict[str, bool]:
    """What the words on either side of a figure say of it. `label` is the text before those."""
    before, after = _without_sign(before[-40:], after[:30])
    # A text such as "Free delivery" often stands before a price, so a label cannot make it a fee.
    called = before if re.search(r"\w", before) or FIGURE.search(label) else label[-40:]
    return {
        "called_former": bool(_FORMER.search(called)),
        "called_list_price": bool(_LISTED.search(called)),
        "side_label": bool(_EXTRA_BEFORE.search(before) or _EXTRA_AFTER.match(after)),
    }


@lru_cache(maxsize=4096)
def is_amount(text: str) -> bool:
    """Whether it is short, and has a figure with a currency beside it."""
    return len(text) <= LONGEST_AMOUNT and has_amount(text)


def has_amount(text: str) -> bool:
    return any(
        has_currency(f"{text[: m.start()][-5:]} {text[m.end() :][:7]}")
        for m in FIGURE.finditer(text)
    )


@lru_cache(maxsize=4096)
def whole(text: str) -> str:
    """The text with the parts of its amount joined, where that is beyond doubt."""
    with suppress(UnreadableError):
        text = joined(text)
    return with_euro_as_mark(text)


def is_bare(text: str) -> bool:
    """Whether it says nothing but the amount, or that this is the price now."""
    return "(" not in text and "/" not in text and is_only_an_amount(_REDUCED_WORDS.sub("", text))


def is_only_an_amount(text: str) -> bool:
    """Digits and marks, with at most a currency and a word such as "each"."""
    words = _PER_PIECE.sub(" ", re.sub(r"\d", " ", text)).split()
    return all(map(has_currency, words))


def joined(text: str) -> str:
    """An amount's parts are often elements of their own, with white space between them."""
    text = _MARK_APART.sub(r"\1", without_model_numbers(text))
    if not text.isascii():
        text = _RAISED.sub(lambda found: f".{found[1].translate(_LOWERED)}", text)
        text = re.sub(r"(?<=\d) ?(Lakh|Crore)", lambda found: f" {found[1].lower()}", text)
    if _NO_UNITS.search(text):
        raise AmbiguousError("holds only the end of a price. Select the element around all of it")
    apart = _CENTS_APART.fullmatch(text)
    if not apart or apart[4].lstrip().startswith("%"):
        return text
    if is_only_an_amount(text):
        return f"{apart[1]}{re.sub(r'[^0-9]', '', apart[2])}.{apart[3]}{apart[4]}"
    if has_currency(apart[4][:5]) and not re.search(r"[^\W\d]\W{0,2}$", apart[1].rstrip(": ")[-1:]):
        raise AmbiguousError("could be one amount or two. Pick the price with `regex`")
    return text


def phrases_of(text: str) -> list[Phrase]:
    """Each amount of the text, judged by the words around it."""
    figures = list(FIGURE.finditer(text))
    ends = [0, *(figure.end() for figure in figures)]
    starts = [*(figure.start() for figure in figures[1:]), len(text)]
    amounts = [
        (figure, text[end : figure.start()])
        for figure, end, start in zip(figures, ends, starts, strict=False)
        if has_currency(text[end : figure.start()][-6:] + " " + text[figure.end() : start][:6])
        or not has_currency(text)
        if not _TIMES.match(text, figure.start()) or has_currency(text[end : figure.start()][-2:])
    ]
    reduced = [one for one, before in amounts[1:] if _REDUCED.search(_without_sign(before)[0])]
    phrases, start = [], 0
    for figure, before in amounts:
        after = text[figure.end() :]
        signals = signals_of_label(before, after)
        if _is_an_instalment(text, *_without_sign(text[: figure.start()], after)):
            signals = signals | {"side_label": True}
        if reduced:
            signals = {} if figure in reduced else signals | {"called_former": True}
        # A phrase ends after its sign, if that follows the figure, and after words such as "off".
        rest = after if has_currency(text[start : figure.start()]) else _without_sign("", after)[1]
        said = _EXTRA_AFTER.match(rest) or _INSTALMENT_AFTER.match(rest)
        end = len(text) - len(rest) + (said.end() if said else 0)
        end = len(text) if figure is amounts[-1][0] else end
        phrases.append(Phrase(text[start:end].strip(), figure, Verdict.of(Scope.FIELD, signals)))
        start = end
    return phrases


def _is_an_instalment(text: str, before: str, after: str) -> bool:
    """An amount by the month is one only as another way to pay. Otherwise it is the price."""
    return bool(
        _INSTALMENT_BEFORE.search(before[-40:])
        or (_INSTALMENT_AFTER.match(after) and _OR.search(text))
    )


def _without_other_amounts(text: str) -> str:
    if len(FIGURE.findall(text)) < 2:
        return text
    phrases = phrases_of(text)
    best = max((phrase.verdict.score for phrase in phrases), default=0)
    for figure in reversed([phrase.figure for phrase in phrases if phrase.verdict.score < best]):
        text = f"{text[: figure.start()]} {text[figure.end() :]}"
    return text


def _without_sign(before: str, after: str = "") -> tuple[str, str]:
    if (word := re.search(r"[^\s\d]{1,4} ?$", before)) and has_currency(word[0]):
        # A sign may touch its label, as in "Regular price$80", where US$ is all sign.
        is_alone = re.search(r"[a-z]{2}[$€£¥₹] ?$", word[0])
        before = before.rstrip()[:-1] if is_alone else before[: word.start()]
    if (word := re.match(r" ?[^\s\d/]{1,4}", after)) and has_currency(word[0]):
        after = after[word.end() :]
    return before, after
