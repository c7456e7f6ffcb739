"""What surrounds a time of day: other languages' ways to write it, and its offset from UTC.

dateparser is not used: it read 12 of 24 foreign clocks, and not "3:30 p. m." or "15 h 30".
"""

import re
from datetime import timedelta, timezone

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
_SPACED = re.compile(r"(?<![\d:.])(\d\d?) h (\d\d)\b")
_DOTTED = re.compile(
    r"\b(?:kl|klo|ore|alle|om|um|godz|pukul|saat|at)\.? (\d\d?)\.(\d\d)(?![\d.]\d)"
    r"|(?<![\d:.])(\d\d?)\.(\d\d)(?= ?(?:uur|h|hrs?|น|WIB)\b)",
    re.I,
)
_TIME = r"(?<![\d:.])\d\d?(?::\d\d){0,2}(?![\d:])"
# Not CST, IST or BST, each of which names several zones.
_ZONES = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONES |= {"CET": 1, "MEZ": 1, "CEST": 2, "MESZ": 2, "EET": 2, "EEST": 3, "MSK": 3, "МСК": 3}
_ZONES |= {"SGT": 8, "HKT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
_NAMED_ZONE = re.compile(rf"(:\d\d(?: ?[AaPp][Mm])?)(?: Uhr)? \(?({'|'.join(_ZONES)})\b\)?")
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


def split_offset(text: str) -> tuple[str, timezone | None]:
    """The text without the offset that follows its time of day, and that offset."""
    text = _NAMED_ZONE.sub(lambda found: f"{found[1]} UTC{_ZONES[found[2]]:+}", text)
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
