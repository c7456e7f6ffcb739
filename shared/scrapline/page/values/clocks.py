"""What surrounds a time of day: other languages' ways to write it, and its offset from UTC.

dateparser is not used: it read 12 of 24 foreign clocks, and not "3:30 p. m." or "15 h 30".
"""

import re
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from scrapline.page.values.locales import day_periods
from scrapline.page.values.numbers import AmbiguousError

_MORNING = (
    r"a\. m\.|de la (mañana|madrugada)|da (manhã|madrugada)|du matin|di mattina|del mattino|morgens"
    r"|vormittags|in the morning|утра|π\.μ\.|ص|صباحًا|ق\.ظ\.?|öö|sáng|pagi|午前|上午|早上|凌晨|오전"
)
_AFTERNOON = (
    r"p\. m\.|de la (tarde|noche)|da (tarde|noite)|du soir|de l['’]après-midi|di sera"
    r"|del pomeriggio|abends|nachmittags|in the (afternoon|evening)|вечера|дня|μ\.μ\.|م|مساءً"
    r"|ب\.ظ\.?|ös|chiều|tối|sore|malam|午後|下午|晚上|오후"
)
_WITH_UNITS = re.compile(r"(?<!\d)(\d\d?) ?[時时点點시](?: ?(\d\d?) ?[分분]|(半| ?반))?")
# Straight after a year and before a capital, it is a title, as "Midnight Run" is.
_NOON = re.compile(
    r"(?:\b12(?:[:.]00)? ?|\b(?:at|by|before|until) |(?<=\d{4}),? (?!\w+ (?-i:[A-Z][a-z])))"
    r"(?:(?P<noon>noon|midday)|midnight)\b",
    re.I,
)
_SPACED = re.compile(r"(?<![\d:.])(\d\d?) h (\d\d)\b")
_DOTTED = re.compile(
    r"\b(?:kl|klo|ore|alle|om|um|godz|pukul|saat|at)\.? (\d\d?)\.(\d\d)(?![\d.]\d)"
    r"|(?<![\d:.])(\d\d?)\.(\d\d)(?= ?(?:uur|h|hrs?|น|WIB)\b)",
    re.I,
)
_TIME = r"(?<![\d:.])\d\d?(?::\d\d){0,2}(?![\d:])"
_ZONES: dict[str, float] = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8}
_ZONES |= {"PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10, "ADT": -3, "NST": -3.5, "NDT": -2.5}
_ZONES |= {"CET": 1, "MEZ": 1, "CEST": 2, "MESZ": 2, "EET": 2, "EEST": 3, "MSK": 3, "МСК": 3}
_ZONES |= {"SGT": 8, "HKT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
_ZONES |= {"WET": 0, "WEST": 1, "WAT": 1, "SAST": 2, "EAT": 3, "PKT": 5, "WIB": 7, "ICT": 7}
_ZONES |= {"AWST": 8, "PHT": 8, "MYT": 8, "ACST": 9.5, "ACDT": 10.5, "BRT": -3, "ART": -3}
# Each of these names several zones. The first holds, unless the locale has another's region.
_SHARED: dict[str, dict[str, float]] = {
    "CST": {"US": -6, "CN": 8, "TW": 8, "ZH": 8, "CU": -5},
    "IST": {"IN": 5.5, "IE": 1, "IL": 2, "HE": 2},
    "BST": {"GB": 1, "BD": 6, "BN": 6},
    "AST": {"CA": -4, "SA": 3, "QA": 3, "KW": 3, "AR": 3},
}
# The offset of these depends on the day.
_PLACES = {"ET": "America/New_York", "CT": "America/Chicago", "MT": "America/Denver"}
_PLACES |= {"PT": "America/Los_Angeles", "AET": "Australia/Sydney", "UK": "Europe/London"}
_IN_FULL = {"Eastern": "ET", "Central": "CT", "Mountain": "MT", "Pacific": "PT"}
_NAMED_ZONE = re.compile(
    r"(?:(?<=\d:\d\d)|(?<=\d[AaPp][Mm])|(?<=\d [AaPp][Mm])|(?<=[AaPp]\.[Mm]\.)|(?<= Uhr)),? ?\(?"
    rf"(?P<name>(?:{'|'.join([*_ZONES, *_SHARED, *_PLACES])})\b|[A-Z][a-z]+(?:/[A-Z]\w+){{1,2}}"
    rf"|(?i:{'|'.join(_IN_FULL)})(?= ?(?:$|[(),.]|(?i:time|standard|daylight)\b)))\)?"
)
_OFFSET = re.compile(
    r"(?P<hour>\d\d?):\d\d(?::\d\d)?(?P<period> ?[ap]m)?(?P<whole> ?\(?(?P<base>UTC|GMT|Z\b)?"
    r"(?: ?(?P<sign>[-−+])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?(?![\d:]| ?[ap]m))?)",
    re.I,
)


def in_english(text: str, locale: str | None) -> str:
    """With its time of day as 15:30 or 3:30 pm."""
    if not text.isascii():
        text = re.sub(r"\d", lambda digit: str(int(digit[0])), text).replace("：", ":")
        text = _WITH_UNITS.sub(lambda m: f" {m[1]}:{m[2] or (30 if m[3] else 0):0>2} ", text)
    text = _SPACED.sub(r"\1:\2", text)
    text = _DOTTED.sub(lambda m: f"{m[1] or m[3]}:{m[2] or m[4]}", text)
    if not re.search(r"\d:\d\d|\d ?[ap]\.?m\b", _NOON.sub("", text), re.I):
        text = _NOON.sub(lambda found: " 12:00" if found["noon"] else " 00:00", text)
    if not re.search(r"\d:\d\d| de la | da | du | in the ", text):
        return text
    periods = day_periods(locale)
    for period, common in (("am", _MORNING), ("pm", _AFTERNOON)):
        words = "|".join([common, *map(re.escape, periods.get(period, ()))])
        after = rf"(?P<time>{_TIME})(?: Uhr|h)? ?(?:{words})(?!\w)"
        before = rf"(?<![a-z])(?:{words}) *(?P<time>\d\d?:\d\d(?::\d\d)?)(?! ?[ap]m)"
        for pattern in (after, before):
            text = re.sub(pattern, rf" \g<time> {period}", text, flags=re.I)
    return " ".join(text.split())


def split_offset(text: str, locale: str | None = None) -> tuple[str, tzinfo | None]:
    """The text without the offset or zone that follows its time of day, and that zone."""
    if (named := _NAMED_ZONE.search(text)) and (zone := _zone_called(named["name"], locale)):
        return f"{text[: named.start()]} {text[named.end() :]}".strip(), zone
    for found in _OFFSET.finditer(text):
        if not (found["base"] or found["sign"]):
            continue
        hours, minutes = int(found["hours"] or 0), int(found["minutes"] or 0)
        is_behind = found["sign"] in ("-", "−")
        if is_behind and not found["base"]:
            is_attached = not found["whole"].startswith(" ")
            if is_attached or hours > 12 or found["minutes"] is None:
                continue  # the end of a span of time
            if ":" in found["whole"] and hours > int(found["hour"]) and not found["period"]:
                raise AmbiguousError("has an offset that could be a time. Pick one with `regex`")
        if hours <= 14:
            offset = timedelta(hours=hours, minutes=minutes)
            rest = text[: found.start("whole")] + text[found.end("whole") :]
            return rest, timezone(-offset if is_behind else offset)
    return text, None


def _zone_called(name: str, locale: str | None) -> tzinfo | None:
    if shared := _SHARED.get(name):
        region = re.split("[-_]", (locale or "").upper())[-1]
        return timezone(timedelta(hours=shared.get(region, next(iter(shared.values())))))
    if name in _ZONES:
        return timezone(timedelta(hours=_ZONES[name]))
    try:
        return ZoneInfo(_PLACES.get(_IN_FULL.get(name.title(), name), name))
    except (KeyError, ValueError, OSError):
        return None
