"""Whether a date in a text is still to come. One that is cannot say when a page was updated."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta

from scrapline.domain.stamps import words

_YEAR_FIRST = re.compile(r"(\d{4})\D{1,3}(\d\d?)\D{1,3}(\d\d?)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4})")


def is_ahead(text: str, now: datetime) -> bool:
    """In every way that it can be read, and in every zone."""
    days = []
    for reading in _readings(text):
        with suppress(ValueError):
            days.append(date(*reading))
    return bool(days) and min(days) > now.date() + timedelta(days=1)


def _readings(text: str) -> list[tuple[int, int, int]]:
    if found := _YEAR_LAST.search(text):
        one, two, year = map(int, found.groups())
        return [(year, one, two), (year, two, one)]
    if found := _YEAR_FIRST.match(text):
        return [(int(found[1]), int(found[2]), int(found[3]))]
    with_year = re.search(r"\b\d{4}\b", text)
    day = re.search(r"(?<![\d:])\d\d?(?![\d:])", text)
    names = re.findall(r"[^\W\d]+", text.lower())
    months = [month for name in names for month in words.months().get(name, ())]
    return [(int(with_year[0]), m, int(day[0]) if day else 1) for m in months] if with_year else []
