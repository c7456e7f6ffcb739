"""From a currency as a page writes it to its ISO 4217 code."""

import re

from scrapline.scraping.values.locales import local_currency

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


def _alternative(sign: str) -> str:
    before = f"(?<!{_LETTER})" if sign[0].isalpha() and ord(sign[0]) < 0x800 else ""
    after = f"(?!{_LETTER})" if sign[-1].isalpha() and ord(sign[-1]) < 0x800 else ""
    return before + re.escape(sign) + after


_CODE = re.compile(r"(?<![A-Za-z])[A-Z]{3}(?![A-Za-z])")
_SIGN = re.compile("|".join(map(_alternative, sorted(_SIGNS, key=len, reverse=True))), re.I)


def has_currency(text: str) -> bool:
    return bool(_SIGN.search(text)) or any(code in _CODES for code in _CODE.findall(text))


def currency_in(text: str, locale: str | None) -> str | None:
    if code := next((code for code in _CODE.findall(text) if code in _CODES), None):
        return str(code)
    sign = _SIGN.search(text)
    codes = _SIGNS.get(sign[0].lower(), ["-"]) if sign else ["-"]
    if len(codes) > 1 and (local := local_currency(locale)) in codes:
        return local
    return None if codes[0] == "-" else codes[0]
