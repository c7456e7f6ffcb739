"""From a currency as a page writes it to its ISO 4217 code."""

import re
from collections.abc import Iterable
from functools import lru_cache

from scrapline.page.values.locales import currencies_in_use, local_currency

_CODES = frozenset(
    "AED AMD ARS AUD AZN BAM BDT BGN BHD BOB BRL BYN CAD CHF CLP CNY COP CRC CZK DKK DOP DZD EGP "
    "EUR GBP GEL GHS GTQ HKD HRK HUF IDR ILS INR IQD IRR ISK JOD JPY KES KRW KWD KZT LBP LKR MAD "
    "MDL MKD MXN MYR NGN NOK NPR NZD OMR PEN PHP PKR PLN PYG QAR RON RSD RUB SAR SEK SGD THB TND "
    "TRY TWD TZS UAH UGX USD UYU UZS VND XAF XOF ZAR".split()
)
# A sign that several currencies share lists them all; the page's locale picks among them.
_SIGNS = {
    sign: codes.split()
    for signs, codes in {
        "€ euro euros eur евро": "EUR",
        "£ ￡": "GBP EGP",
        "$ ＄": "USD CAD AUD NZD MXN SGD HKD ARS CLP COP TWD UYU",
        "us$ u$s usd": "USD",
        "c$ ca$ cdn$": "CAD",
        "a$ au$": "AUD",
        "nz$": "NZD",
        "hk$": "HKD",
        "s$": "SGD",
        "nt$": "TWD",
        "mx$": "MXN",
        "r$": "BRL",
        "¥ ￥": "JPY CNY",
        "円": "JPY",
        "元": "CNY TWD",
        "₹": "INR",
        "rs": "INR PKR LKR NPR",
        "₽ руб рублей рубля р. rur": "RUB BYN",
        "₴ грн": "UAH",
        "₸ тг": "KZT",
        "₺ tl": "TRY",
        "₩ 원": "KRW",
        "₪": "ILS",
        "₫ đ vnđ": "VND",
        "฿ บาท": "THB",
        "₱": "PHP",
        "₦": "NGN",
        "₾": "GEL",
        "zł": "PLN",
        "kč": "CZK",
        "ft": "HUF",
        "lei": "RON MDL",
        "kn": "HRK",
        "din дин": "RSD",
        "ر.س ريال": "SAR QAR OMR",
        "د.إ درهم dhs": "AED MAD",
        "ج.م جنيه": "EGP",
        "تومان": "IRR",
        "৳ tk.": "BDT",
        "ksh": "KES",
        "s/": "PEN",
        "лв": "BGN",
        "rp": "IDR",
        "rm": "MYR",
        "fr. sfr": "CHF",
        "kr": "- SEK NOK DKK ISK",
    }.items()
    for sign in signs.split()
}
_LETTER = r"[^\W\d_]"


def _is_a_letter(character: str) -> bool:
    """Of a script that puts spaces between its words."""
    return character.isalpha() and ord(character) < 0x800


def _any_of(signs: Iterable[str]) -> str:
    longest_first = sorted(signs, key=len, reverse=True)
    endings = (f"(?!{_LETTER})" if _is_a_letter(sign[-1]) else "" for sign in longest_first)
    return "|".join(re.escape(s) + ending for s, ending in zip(longest_first, endings, strict=True))


_CODE = re.compile(r"(?<![A-Za-z])[A-Z]{3}(?![A-Za-z])")
_WORDS = [sign for sign in _SIGNS if _is_a_letter(sign[0])]
_SIGN = re.compile(
    f"(?<!{_LETTER})(?:{_any_of(_WORDS)})|{_any_of(s for s in _SIGNS if s not in _WORDS)}", re.I
)


def has_currency(text: str) -> bool:
    return _has_currency_cached(text) if len(text) < 100 else _has_currency(text)


def _has_currency(text: str) -> bool:
    return bool(_SIGN.search(text)) or any(code in _CODES for code in _CODE.findall(text))


# The pattern is slow, and a page asks about the same few signs again and again.
_has_currency_cached = lru_cache(maxsize=4096)(_has_currency)


def currency_in(text: str, locale: str | None) -> str | None:
    if code := next((code for code in _CODE.findall(text) if code in _CODES), None):
        return str(code)
    sign = _SIGN.search(text)
    codes = _SIGNS.get(sign[0].lower(), ["-"]) if sign else ["-"]
    if len(codes) > 1 and (local := local_currency(locale)) in codes:
        return local
    return None if codes[0] == "-" else codes[0]


def currency_mark(text: str) -> str:
    """Its currency as it is written, by a code or a sign."""
    sign = _SIGN.search(text)
    return next((c for c in _CODE.findall(text) if c in _CODES), sign[0] if sign else "")


def sharers_of_sign(text: str) -> list[str]:
    """The currencies that its sign may stand for, if there are several, as there are for $."""
    codes = _SIGNS.get(currency_mark(text).lower(), [])
    return codes if len(codes) > 1 else []


def currency_beside(before: str, after: str, locale: str | None) -> str | None:
    """By what touches a figure, since a word further off may only look like a code: GEL PEN."""
    nearest = [*before.split()[-1:], *re.sub("^[.,][-–]", "", after).split()[:1]]
    signs = [found[0].lower() for word in nearest if (found := _SIGN.search(word))]
    if not signs:
        codes = [code for word in nearest for code in _CODE.findall(word)]
        if common := next((code for code in codes if code in _CODES), None):
            return str(common)
        # ALL, CUP and TOP are currencies too, but only where they stand alone with the figure.
        is_alone = len(codes) == 1 and not re.search(r"\w", (before + after).replace(codes[0], ""))
        return codes[0] if is_alone and codes[0] in currencies_in_use() else None
    shared_by = _SIGNS.get(signs[0], [])
    for code in _CODE.findall(f"{before} {after}"):
        is_a_dollar = "USD" in shared_by and len(shared_by) > 1 and _has_a_dollar_sign(code)
        if code in shared_by or is_a_dollar:
            return str(code)
    return currency_in(signs[0], locale)


def _has_a_dollar_sign(code: str) -> bool:
    return code in ("BRL", "DOP") or (code.endswith("D") and code in currencies_in_use())
