"""Dates, as ISO 8601. One that could be read two ways is an error, never a guess.

dateparser is asked only for the names of months, because it guesses at 03/04/2027.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time
from email.utils import parsedate_to_datetime

from scrapline.page.values.clocks import in_english, split_offset
from scrapline.page.values.locales import date_order, find_locale
from scrapline.page.values.numbers import AmbiguousError, UnreadableError

_NO_AM_OR_PM = r"(?!(?::\d\d)? ?[AaPp]\.?[Mm]\b)"
_OFFSET = r" ?(?:Z|[+-]\d\d(?::?\d\d)?)"
_TIME = rf"(?:[T ]\d\d:\d\d{_NO_AM_OR_PM}(?::\d\d(?:\.\d+)?)?(?:{_OFFSET})?)?"
_ISO = re.compile(rf"(?<!\d)\d{{4}}-\d\d-\d\d(?!\d){_TIME}", re.A)
_NUMERIC = re.compile(r"(?<![\d:])(\d{1,4})(?:[./-] ?|年)(\d\d?)(?:[./-] ?|月)(\d{1,4})(?!\d)")
_RFC_822 = re.compile(r"(\w{3}, )?\d\d? \w{3} \d{4} \d\d:\d\d(:\d\d)? (?![AaPp]\.?[Mm])\S+")
_CLOCK = re.compile(
    r"(?<![\d:.])(\d\d?)(?:(?::|h|\.(?=\d\d ?(?:Uhr|[ap]m)))(\d\d)(?::(\d\d))?"
    r"|(?= ?(?:[ap]\.?m|Uhr)\b)|(?:(?<=à \d)|(?<=à \d\d))h\b)"
    r"(?: ?([ap])\.?m\b)?",
    re.I,
)
_CLOCK_RANGE = re.compile(
    r"(?<![\d:.])(\d\d?)(?::(\d\d))? ?(?:[-–]|to) ?(\d\d?)(?::\d\d)? ?([ap])\.?m\b", re.I
)
_DAY_RANGE = re.compile(r"(?<![\d:])\d\d?(?:st|nd|rd|th|\.)? ?(?:[-–]|to|bis|au) ?$")
_WORD = r"[^\W\d_]+\.?"
_WRITTEN = re.compile(
    rf"(?<!\d)\d\d?(?:st|nd|rd|th|er|\.|º)?[ -](?:(?:of|de) )?{_WORD},?[ -](?:de )?\d{{4}}(?!\d)"
    rf"|(?<![^\W\d_]){_WORD} \d\d?(?:st|nd|rd|th)?(?:, ?| )\d{{4}}(?!\d)"
    rf"|(?<!\d)\d{{4}}\.? {_WORD} \d\d?(?!\d)"
)
_STRICT_ISO = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d| \d\d:\d\d:\d\d[-+.Z])")
_GMT_PLUS = re.compile(r"(GMT|UTC)[-+]|:\d\d [-+]\d\d:|:\d\d (?![-+]|[ECMP][SD]T|GMT|UT|Z$)")
_SPAN = re.compile(r"(?<=\d{4}-\d\d-\d\d )(\d\d:\d\d)-\d\d:\d\d")  # 10:00-12:00 has no offset
_ERA = re.compile(r"令和|平成|昭和|民國|พ\.ศ\.|هـ|\b[RH]\d\d?[./]\d")
_OTHER_CALENDAR = "is not in the Gregorian calendar. Keep it as text"
_COMMON_LANGUAGES = ["en", "fr", "de", "es", "it", "pt", "nl"]
_LONGEST = 300
_EARLIEST_SHORT_YEAR = 20


def read_date(text: str, locale: str | None) -> str:
    """With its time if the text has one. Relative dates are refused: they change by themselves."""
    if len(text) > _LONGEST or (_RFC_822.fullmatch(text) and not _GMT_PLUS.search(text)):
        return read_plain_date(text, locale)
    if _ERA.search(text):
        raise AmbiguousError(_OTHER_CALENDAR)
    offset = None
    if not _STRICT_ISO.search(text):
        text, offset = split_offset(_SPAN.sub(r"\1", in_english(text, locale)), locale)
    written = read_plain_date(text, locale)
    if _is_of_another_calendar(int(written[:4]), text, locale):
        raise AmbiguousError(_OTHER_CALENDAR)
    if offset is None or "T" not in written:
        return written
    return datetime.fromisoformat(written).replace(tzinfo=offset).isoformat()


def without_its_date(text: str) -> str:
    """Less its first date and its first time of day."""
    if form := next((form for form in (_ISO, _NUMERIC, _WRITTEN) if form.search(text)), None):
        text = form.sub(" ", text, count=1)
    return _CLOCK.sub(" ", text, count=1)


def read_plain_date(text: str, locale: str | None) -> str:
    """By the Gregorian calendar, with a time as English or French writes one."""
    if len(text) > _LONGEST:
        raise AmbiguousError("is too long to be one date. Pick it out with `regex`")
    try:
        if _RFC_822.fullmatch(text):
            with suppress(ValueError):
                return parsedate_to_datetime(text).isoformat()
        if iso := _only(_ISO, text):
            moment = datetime.fromisoformat(re.sub(r" (?=[Z+-])", "", iso[0]))
            return moment.isoformat() if len(iso[0]) > 10 else _with_clock(moment.date(), iso)
        if numeric := _only(_NUMERIC, text):
            return _with_clock(_from_numbers(numeric, locale), numeric)
        if written := _only(_WRITTEN, text):
            if _DAY_RANGE.search(text[: written.start()]):
                raise AmbiguousError("is a range of dates. Pick one with `regex`")
            return _with_clock(_from_words(written[0], locale), written)
    except UnreadableError:
        raise
    except (ValueError, OverflowError):
        raise UnreadableError("is not a date that exists") from None
    raise UnreadableError("is not a date with a day, a month and a year")


def locale_of_dates(texts: Iterable[str], otherwise: str | None = None) -> str | None:
    """04.03.2027 means what the other dates of its column, such as 25.11.2027, say it means."""
    found = (_NUMERIC.search(text[:_LONGEST]) for text in texts)
    dates = [one.groups() for one in found if one and len(one[1]) <= 2 and len(one[3]) in (2, 4)]
    # 27.03.04 may start with its year. That is the end which varies less.
    firsts, lasts = {first for first, *_ in dates}, {last for *_, last in dates}
    ends_in_years = len(lasts) < len(firsts) and min(map(int, lasts)) >= _EARLIEST_SHORT_YEAR
    orders = set()
    for first, second in ((int(a), int(b)) for a, b, c in dates if ends_in_years or len(c) == 4):
        orders |= {"DMY"} if second <= 12 < first <= 31 else set()
        orders |= {"MDY"} if first <= 12 < second <= 31 else set()
    if len(orders) != 1 or date_order(otherwise) in orders:
        return otherwise
    return "en-GB" if "DMY" in orders else "en-US"


def read_timestamp(text: str) -> str | None:
    """A Unix time in seconds or milliseconds, as APIs give."""
    found = re.fullmatch(r"([0-9]{9,10})(?:[0-9]{3}|\.[0-9]+)?", text)
    return datetime.fromtimestamp(int(found[1]), UTC).isoformat() if found else None


def _is_of_another_calendar(year: int, text: str, locale: str | None) -> bool:
    """The Persian and Hijri years are in the 1400s now, and the Buddhist one in the 2500s."""
    language = (locale or "").partition("-")[0]
    is_named_month = text.isascii() and re.search("[A-Za-z]{3}", text)
    return 2400 < year < 2700 or (
        1300 < year < 1500 and (language in ("fa", "ar", "ps") or not is_named_month)
    )


def _only(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    found = {match[0]: match for match in pattern.finditer(text)}
    if len(found) > 1:
        raise AmbiguousError("holds more than one date. Pick one with `regex`")
    return next(iter(found.values()), None)


def _from_numbers(found: re.Match[str], locale: str | None) -> date:
    readings = {}
    for order in ["YMD"] if len(found[1]) == 4 else ["DMY", "MDY", "YMD"]:
        parts = dict(zip(order, found.groups(), strict=True))
        year = int(parts["Y"])
        if len(parts["Y"]) in (2, 4):
            with suppress(ValueError):
                century = 0 if len(parts["Y"]) == 4 else 2000 if year < 70 else 1900
                readings[order] = date(year + century, int(parts["M"]), int(parts["D"]))
    if len(set(readings.values())) > 1:
        if (order_here := date_order(locale)) in readings:
            return readings[order_here]
        first, second, *_ = dict.fromkeys(readings.values())
        raise AmbiguousError(
            f"could be {first} or {second}. Give the scrap a `locale`, such as en-GB or en-US"
        )
    if not readings:
        raise ValueError(found[0])
    return next(iter(readings.values()))


def _from_words(text: str, locale: str | None) -> date:
    import dateparser  # slow to import, and only month names need it

    known = find_locale(locale)
    for languages in ([known.language] if known else [], _COMMON_LANGUAGES):
        with suppress(ValueError):  # a language that dateparser does not have
            settings = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
            if languages and (
                found := dateparser.parse(
                    text.replace(",", " "), languages=languages, settings=settings
                )
            ):
                return date(found.year, found.month, found.day)
    raise UnreadableError("is not a date in a known language. Give the scrap a `locale`")


def _with_clock(day: date, found: re.Match[str]) -> str:
    text = found.string.replace(found[0], " ")
    if span := _CLOCK_RANGE.search(text):  # its start; "11-1pm" starts in the morning
        hour = int(span[1]) % 12
        afternoon = (span[4].lower() == "p") != (hour > int(span[3]) % 12)
        return datetime.combine(day, time(hour + 12 * afternoon, int(span[2] or 0))).isoformat()
    if not (clock := _CLOCK.search(text)):
        return day.isoformat()
    hour = int(clock[1])
    if clock[4]:
        hour = hour % 12 + 12 * (clock[4].lower() == "p")
    return datetime.combine(day, time(hour, int(clock[2] or 0), int(clock[3] or 0))).isoformat()
