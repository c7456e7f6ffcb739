"""What a locale says about numbers, dates and currency. Asked only when a value is ambiguous."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from babel import Locale


@lru_cache(maxsize=64)
def find_locale(tag: str | None) -> "Locale | None":
    if not tag or not re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8}){0,3}", tag):
        return None
    from babel import Locale, UnknownLocaleError

    for candidate in (tag.replace("-", "_"), re.split("[-_]", tag)[0]):
        try:
            return Locale.parse(candidate)
        except (UnknownLocaleError, ValueError):
            continue
    return None


def decimal_mark(tag: str | None) -> str | None:
    locale = find_locale(tag)
    return str(locale.number_symbols["latn"]["decimal"]) if locale else None


def date_order(tag: str | None) -> str | None:
    """'DMY', 'MDY' or 'YMD'. Plain `en` has none: its countries disagree."""
    locale = find_locale(tag)
    if locale is None or (locale.language == "en" and not locale.territory):
        return None
    pattern = locale.date_formats["short"].pattern.upper()
    return "".join(sorted("DMY", key=pattern.find))


def local_currency(tag: str | None) -> str | None:
    if (locale := find_locale(tag)) is None:
        return None
    from babel.core import get_global
    from babel.numbers import get_territory_currencies

    likely = get_global("likely_subtags").get(locale.language, "")
    currencies = get_territory_currencies(locale.territory or likely.rpartition("_")[2])
    return currencies[0] if currencies else None


def day_periods(tag: str | None) -> dict[str, set[str]]:
    """Its words for "am" and "pm"."""
    locale = find_locale(tag)
    if locale is None or locale.language == "en":
        return {}
    from babel.dates import get_period_names

    names = get_period_names("abbreviated", "format", locale)
    return {period: {names[period]} for period in ("am", "pm") if period in names}


@lru_cache(maxsize=1)
def currencies_in_use() -> frozenset[str]:
    from babel.core import get_global
    from babel.numbers import get_territory_currencies

    territories = get_global("territory_currencies")
    return frozenset(code for one in territories for code in get_territory_currencies(one))
