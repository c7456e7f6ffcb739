"""Finding the parts of a text that may be stamps: its times, spans of time, counters and ids."""

import re
from dataclasses import dataclass
from functools import cache

from scrapline.domain.stamps import words

PLACE = "\ufffc"  # stands in a template where a mark was
_CONTEXT = 60
_TIME = (
    r"\d\d?(?:[:.h]\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]\.?m\b\.?| ?Uhr)?| ?[ap]\.?m\b\.?)"
    r"(?:Z| ?(?-i:[A-Z]{2,4}T|UTC|GMT|ME[SZ]+)\b)?(?: ?[+-]\d\d:?\d\d\b)?"
)
_FIGURE = r"\d+(?:[,. ]\d{3})*(?:[.,]\d+)?(?: ?(?:k|m|mio|tsd|mil|тыс)\b\.?|万|만)?\+?"


@dataclass(frozen=True, slots=True)
class Mark:
    kind: str  # the name of its group in the pattern
    text: str
    before: str  # the text just before it, which may reach into earlier lines
    after: str


def marks_in(text: str) -> tuple[str, list[Mark]]:
    """The text as a template, on one line and with a PLACE for each mark; and the marks."""
    marks = []

    def noted(found: re.Match[str]) -> str:
        start, end = found.span()
        before, after = text[max(0, start - _CONTEXT) : start], text[end : end + _CONTEXT]
        marks.append(Mark(found.lastgroup or "", " ".join(found[0].split()), before, after))
        return f" {PLACE} "

    return " ".join(_pattern().sub(noted, text).split()), marks


@cache
def _pattern() -> re.Pattern[str]:
    month, day = words.names_of("months"), r"\d\d?(?:st|nd|rd|th|er|\.)?"
    date = (
        rf"(?:\b{words.names_of('days')}\b\.?,? )?"
        r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.] ?\d\d?[-/.] ?(?:\d{4}|\d\d)(?!\d)"
        r"|\d{4} ?[年년] ?\d\d? ?[月월] ?\d\d? ?[日일]"
        rf"|{day}[ -](?:de |of )?{month}\b\.?(?:,?[ -](?:de )?\d{{4}})?"
        rf"|\b{month}\b\.? (?:\d{{4}}|{day}(?!\d)(?:,? \d{{4}})?))"
    )
    joint = r"(?:T|,? (?:(?:at|um|à|a las|alle|às|om|kl\.?|[-–|·@]) )?)"
    counted, unspaced = rf"(?:{words.COUNTED})\b", words.COUNTED_UNSPACED
    kinds = {
        # A whole line of JSON, or of what `rest` makes of data.
        "member": r'^(?:"[^"\n]{1,80}": |[\w@$.:-]{1,200} = )[^\n]{0,200}$',
        "relative": words.relative_times(),
        "today": rf"\b(?:{words.TODAY})\b",
        "moment": rf"{date}(?:{joint}{_TIME}(?: \d{{4}})?)?|(?!\d+\.){_TIME}(?:,? (?:on )?{date})?",
        "duration": r"\d+(?:[.,]\d+)? ?(?:ms|[mµ]?s|(?:milli)?se[ckg]\w*|сек\w*)\b(?<!\d\ds)"
        r"|(?<=time: )\d\.\d+$",
        "days": rf"\b(?:{words.DAYS_COUNTED}): \d{{1,4}}$",
        "span": rf"\b{words.SPANS}",
        # "5 Comments: 3" and "Stock 5 Views 300" each count something else first.
        "counter": rf"(?:{_FIGURE}|\bno)(?: {counted}(?! ?[:\d])|\n(?-i:(?=[a-z])){counted}"
        rf"| ?(?:{unspaced})| points? (?=by )|(?<=\d) times\b)|\bdiscuss$"
        rf"|(?:\b{counted}|{unspaced}|\bvisitor (?:number|no\.)|[👁👍❤♥💬▲]\ufe0f?)"
        rf"(?:[:：]\s?| ?\(| ?(?=[\d.,]+k?(?:$| [^\w\s]| {counted}))){_FIGURE}\)?(?![\d/:%])",
        "serial": r"\b(?:request|ray|trace|correlation)[ -]id:? [\w-]{6,}|(?:©|copyright) ?©? ?"
        r"(?:\d{4} ?[-–] ?)?\d{4}",
    }
    each = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in kinds.items())
    return re.compile(rf"(?<!\d)(?:(?<![a-z])|(?=\d))(?:{each})", re.I | re.M)
