"""The price that a text asks a visitor to pay, among the amounts that it holds."""

import re
from collections.abc import Iterator
from decimal import Decimal

from scrapline.domain.money import Money
from scrapline.page.values.currencies import currency_beside, currency_in, has_currency
from scrapline.page.values.numbers import AmbiguousError, UnreadableError, read_prices

_AMOUNT = r"[0-9]{1,9}(?:[.,][0-9]{2})?"
_PLAIN = re.compile(f"[€£$] ?(?P<after_sign>{_AMOUNT})|(?P<before_sign>{_AMOUNT}) ?[€£$]")
# Each of these is matched against the words just before an amount, or just after it.
_FORMER = re.compile(
    r"\b(was|were|previously|formerly|originally|rrp|mrp|msrp|uvp|statt|vorher|(alter"
    r"|ursprünglicher) preis( war)?|ancien prix|prix initial|precio original|compare at|antes|avant"
    r"|au lieu de|prima|invece di|anziché|adviesprijs|было|ord(inarie)?\.? pris|før|eski fiyat"
    r"|(list|retail|old|normal|usual|original|previous|former) price( was)?|reg\.?"
    r"|regular( price)?)\W*$|(原價|原价|定価|通常価格|정가)\W*$",
    re.I,
)
_EXTRA_BEFORE = re.compile(
    r"(\b(sav(e|ings?)|shipping|delivery|postage|spar(en)?|versand|économisez|livraison|envío"
    r"|ahorr[ao]s?|risparmi|spedizione|frete|экономия|доставка|zzgl|plus|deposit|(member"
    r"|club)\w*( price| only)?)\b\W*|\+ ?\W?|\b(kg|g|l|ml|lb|oz) ?= ?)$",
    re.I,
)
_EXTRA_AFTER = re.compile(
    r"\W{0,2}(off|shipping|delivery|postage|p&p|versand|de (livraison|envío)|gespart|pfand"
    r"|deposit)\b(?!:)"
    r"|\W{0,2}(/|per |pro |par |le |al ) ?(1 ?)?(kg|kilo|l|litre|liter|lb|oz|fl|count|ct|\d+ ?(g"
    r"|ml))\b",
    re.I,
)
_REDUCED = re.compile(
    r"\b(now|now only|por|jetzt|jetzt nur|voor|ahora|maintenant|ora|nu|nå|teraz|стало)\W*$", re.I
)
_REDUCED_WORDS = re.compile(
    r"\b(sale|special|our|only|jetzt|nur|preis|prix|precio|por|ora|nu)\b", re.I
)
_FIGURE = re.compile(r"\d(?:[\d.,'’]|[ ](?=\d{3}(?!\d))|(?<=[.,]) (?=\d\d(?![\d.,])))*(?<=\d)")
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


def price_in(text: str, locale: str | None, *, machine: bool = False) -> Money:
    """The first of `current_prices`. Raises UnreadableError."""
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
    figures = list(_FIGURE.finditer(text))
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


def is_side_amount(before: str, after: str) -> bool:
    """Whether the words around an amount make it anything but today's price."""
    return is_former_amount(before) or is_extra_amount(before, after)


def is_former_amount(before: str) -> bool:
    return _FORMER.search(_without_sign(before[-40:])[0]) is not None


def is_extra_amount(before: str, after: str) -> bool:
    """A saving, a fee or a unit price."""
    before, after = _without_sign(before[-40:], after[:30])
    return bool(_EXTRA_BEFORE.search(before) or _EXTRA_AFTER.match(after))


def is_bare(text: str) -> bool:
    """Whether it says nothing but the amount, or that this is the price now."""
    return "(" not in text and "/" not in text and is_only_an_amount(_REDUCED_WORDS.sub("", text))


def is_only_an_amount(text: str) -> bool:
    """Digits and marks, with at most a currency and a word such as "each"."""
    words = _PER_PIECE.sub(" ", re.sub(r"\d", " ", text)).split()
    return all(map(has_currency, words))


def joined(text: str) -> str:
    """An amount's parts are often elements of their own, with white space between them."""
    text = _MARK_APART.sub(r"\1", text)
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


def _without_other_amounts(text: str) -> str:
    figures = list(_FIGURE.finditer(text))
    if len(figures) < 2:
        return text
    ends = [0, *(figure.end() for figure in figures)]
    starts = [*(figure.start() for figure in figures[1:]), len(text)]
    amounts = [
        (figure, text[end : figure.start()], text[figure.end() : start])
        for figure, end, start in zip(figures, ends, starts, strict=False)
        if has_currency(text[end : figure.start()][-6:] + " " + text[figure.end() : start][:6])
        or not has_currency(text)
    ]
    reduced = [one for one, before, _ in amounts[1:] if _REDUCED.search(_without_sign(before)[0])]
    others = [
        figure
        for figure, before, _ in amounts
        if (figure not in reduced if reduced else is_side_amount(before, text[figure.end() :]))
    ]
    if len(others) == len(amounts):
        return text
    for figure in reversed(others):
        text = f"{text[: figure.start()]} {text[figure.end() :]}"
    return text


def _without_sign(before: str, after: str = "") -> tuple[str, str]:
    if (word := re.search(r"[^\s\d]{1,4} ?$", before)) and has_currency(word[0]):
        before = before[: word.start()]
    if (word := re.match(r" ?[^\s\d/]{1,4}", after)) and has_currency(word[0]):
        after = after[word.end() :]
    return before, after
