"""Lengths of time, as people type them and as they read them."""

import re
from datetime import timedelta
from functools import lru_cache

from scrapline.domain.errors import BadInputError, quoted

_SECONDS = {
    name: seconds
    for names, seconds in (
        ("ms millisecond milliseconds", 0.001),
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", 86400),
        ("w week weeks", 7 * 86400),
        ("y year years", 365 * 86400),
    )
    for name in names.split()
}
_PART = r"([0-9]{1,9}(?:\.[0-9]{1,9})?)\s*([a-z]+)[\s,]*"
_UNITS = (("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1))
FOREVER = timedelta(days=36_500)


@lru_cache(maxsize=256)
def parse_duration(text: str) -> timedelta:
    typed = text.strip().lower()
    if typed == "0":
        return timedelta(0)
    parts = re.findall(_PART, typed) if re.fullmatch(f"(?:{_PART}){{1,6}}", typed) else []
    if not parts or any(unit not in _SECONDS for _, unit in parts):
        raise BadInputError(
            f"{quoted(text)} is not a duration. Write a number and a unit: 90s, 15m, 6h or 30d."
        )
    seconds = sum(float(number) * _SECONDS[unit] for number, unit in parts)
    if seconds > FOREVER.total_seconds():
        raise BadInputError(f"{quoted(text)} is over the limit of 100 years. Shorten it.")
    return timedelta(seconds=seconds)


def format_duration(duration: timedelta) -> str:
    """Exactly, in the largest unit that fits a whole number of times."""
    ms = round(duration.total_seconds() * 1000)
    return next((f"{ms // size}{unit}" for unit, size in _UNITS if ms and ms % size == 0), "0s")


def roughly(duration: timedelta) -> str:
    seconds = abs(duration.total_seconds())
    for unit, size, start in (("d", 86400, 172800), ("h", 3600, 5400), ("min", 60, 90)):
        if seconds >= start:
            return f"{round(seconds / size)} {unit}"
    return f"{round(seconds)} s"


def relative(offset: timedelta) -> str:
    """'in 5 min' or '3 h ago', for a time that is `offset` from now."""
    if abs(offset) < timedelta(seconds=1):
        return "now"
    return f"in {roughly(offset)}" if offset > timedelta(0) else f"{roughly(offset)} ago"
