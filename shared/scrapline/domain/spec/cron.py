"""Five-field cron, with Debian cron's rules for the day fields and for clock changes.

croniter expands the fields. Its iterator is not used: that fires a fixed time twice in a
repeated hour, and ORs the day fields even when one starts with a star.
"""

import re
from bisect import bisect_left, bisect_right
from calendar import monthrange
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

from scrapline.domain.errors import BadInputError, quoted

_FIELDS = (
    ("minute", 0, 59),
    ("hour", 0, 23),
    ("day of month", 1, 31),
    ("month", 1, 12),
    ("weekday", 0, 7),
)
_ALIASES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_VALUE = r"[0-9]{1,2}|[a-z]{3}"
_TERM = re.compile(rf"(?:\*|(?P<low>{_VALUE})(?:-(?P<high>{_VALUE}))?)(?P<step>/[0-9]{{1,3}})?")
_NTH_WEEKDAY = re.compile(rf"(?P<day>{_VALUE})(?:#(?P<nth>[1-5])|l)")
_LAST = -1
_ORDINALS = range(date.min.toordinal() + 2, date.max.toordinal() - 2)
# 29 February falls on each weekday within 40 years, even across 2100.
_HORIZON_DAYS = 41 * 366


@dataclass(frozen=True, eq=False)
class Cron:
    text: str
    minutes: tuple[int, ...]
    hours: tuple[int, ...]
    days: frozenset[int | str]  # with "l" for the last day and "lw" for the last weekday
    months: frozenset[int]
    weekdays: frozenset[tuple[int, int | None]]  # (weekday, which one of the month)
    either_day: bool
    fixed_time: bool

    def after(self, moment: datetime, zone: ZoneInfo) -> datetime | None:
        stamp = moment.timestamp()
        for fires in self._days(moment, zone, range(-1, _HORIZON_DAYS)):
            if (index := bisect_right(fires, stamp)) < len(fires):
                return datetime.fromtimestamp(fires[index], UTC)
        return None

    def before(self, moment: datetime, zone: ZoneInfo) -> datetime | None:
        stamp = moment.timestamp()
        for fires in self._days(moment, zone, range(1, -_HORIZON_DAYS, -1)):
            if index := bisect_left(fires, stamp):
                return datetime.fromtimestamp(fires[index - 1], UTC)
        return None

    def count(self, start: datetime, end: datetime, zone: ZoneInfo) -> int:
        """How many fires fall at or after `start` and before `end`."""
        return sum(
            bisect_left(fires, end.timestamp()) - bisect_left(fires, start.timestamp())
            for fires in self._days(start, zone, range(-1, (end - start).days + 3))
        )

    def _days(self, moment: datetime, zone: ZoneInfo, offsets: range) -> Iterator[tuple[int, ...]]:
        first = moment.astimezone(zone).toordinal()
        for offset in offsets:
            if first + offset not in _ORDINALS:
                return
            if fires := _fires_on(self, first + offset, zone):
                yield fires

    def matches(self, day: date) -> bool:
        if day.month not in self.months:
            return False
        first_weekday, length = monthrange(day.year, day.month)
        last_weekday = length - max(0, (first_weekday + length - 1) % 7 - 4)
        by_date = (
            day.day in self.days
            or (day.day == length and "l" in self.days)
            or (day.day == last_weekday and "lw" in self.days)
        )
        weekday = day.isoweekday() % 7
        by_weekday = (
            (weekday, None) in self.weekdays
            or (weekday, (day.day + 6) // 7) in self.weekdays
            or (day.day + 7 > length and (weekday, _LAST) in self.weekdays)
        )
        return (by_date or by_weekday) if self.either_day else (by_date and by_weekday)


@lru_cache(maxsize=512)
def _fires_on(cron: Cron, ordinal: int, zone: ZoneInfo) -> tuple[int, ...]:
    if not cron.matches(day := date.fromordinal(ordinal)):
        return ()
    stamps: set[int] = set()
    for hour in cron.hours:
        for minute in cron.minutes:
            wall = datetime.combine(day, time(hour, minute), zone)
            first, second = _both_readings(wall)
            if first <= second:
                stamps.update([first] if cron.fixed_time else [first, second])
            elif cron.fixed_time:
                # The clock jumped over this time, so it fires as the jump ends.
                while first > second:
                    wall += timedelta(minutes=1)
                    first, second = _both_readings(wall)
                stamps.add(first)
    return tuple(sorted(stamps))


def _both_readings(wall: datetime) -> tuple[int, int]:
    """Equal on a plain day, in order in a repeated hour, and reversed in a skipped one."""
    return int(wall.timestamp()), int(wall.replace(fold=1).timestamp())


@lru_cache(maxsize=1024)
def parse_cron(text: str) -> Cron:
    typed = text.strip().lower()
    fields = ["*" if field == "?" else field for field in _ALIASES.get(typed, typed).split()]
    if len(fields) != 5:
        extra = " Seconds and years are not supported: drop that field." if len(fields) > 5 else ""
        raise BadInputError(
            f"cron {quoted(text)} has {len(fields)} fields, but it takes five: "
            f"minute, hour, day of month, month and weekday.{extra}"
        )
    minute, hour, day, month, weekday = fields
    days: set[int | str] = set()
    for term in day.split(","):
        days.update([term] if term in ("l", "lw") else _expand(term, 2))
    cron = Cron(
        text=" ".join(fields),
        minutes=tuple(sorted(_expand(minute, 0))),
        hours=tuple(sorted(_expand(hour, 1))),
        days=frozenset(days),
        months=frozenset(_expand(month, 3)),
        weekdays=frozenset(_weekdays(weekday)),
        either_day=not day.startswith("*") and not weekday.startswith("*"),
        fixed_time=not minute.startswith("*") and not hour.startswith("*"),
    )
    if cron.after(datetime(2000, 1, 1, tzinfo=UTC), ZoneInfo("UTC")) is None:
        raise BadInputError(
            f"cron {quoted(text)} never fires: none of its months has such a day. "
            "For a month's last day, write L."
        )
    return cron


def _weekdays(field: str) -> Iterator[tuple[int, int | None]]:
    for term in field.split(","):
        if nth := _NTH_WEEKDAY.fullmatch(term):
            yield from ((day, int(nth["nth"] or _LAST)) for day in _expand(nth["day"], 4))
        else:
            yield from ((day, None) for day in _expand(term, 4))


def _expand(field: str, position: int) -> set[int]:
    from croniter import croniter  # which a scrap with `every` never needs

    name, lowest, highest = _FIELDS[position]
    values: set[int] = set()
    for term in field.split(","):
        problem = BadInputError(
            f"{quoted(term)} is not a valid cron {name}. "
            f"Write *, a value from {lowest} to {highest}, a range (a-b) or a step (*/n)."
        )
        # The pattern also keeps out croniter's R, which is rolled anew at each parse.
        if not (parts := _TERM.fullmatch(term)):
            raise problem
        if low := parts["low"]:
            high = parts["high"] or (str(highest) if parts["step"] else low)
            # croniter reads 9-9 as every value.
            same = low.lstrip("0") == high.lstrip("0")
            plain = low if same else f"{low}-{high}{parts['step'] or ''}"
        else:
            plain = term
        try:
            expanded = croniter.expand(" ".join(plain if i == position else "*" for i in range(5)))
        except ValueError:
            raise problem from None
        found = expanded[0][position]
        values.update(range(lowest, highest + 1) if found == ["*"] else map(int, found))
    return {value % 7 for value in values} if name == "weekday" else values
