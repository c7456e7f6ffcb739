"""When a scrap fires. Times here are nominal: jitter is added only to decide when one is due."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from scrapline.domain.durations import format_duration, parse_duration
from scrapline.domain.errors import BadInputError, quoted, suggest
from scrapline.domain.hashes import stable_hash
from scrapline.domain.spec.cron import Cron, parse_cron

CATCH_UP_LIMIT = 10
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_INSTANT = timedelta(microseconds=1)
_LONGEST_JITTER = timedelta(hours=4)
_JITTER_WITH_A_DIGEST = timedelta(minutes=45)  # so the run of 06:00 is in the digest of 07:00
_CALENDAR = {"daily": "0 0 * * *", "weekly": "0 0 * * 1", "monthly": "0 0 1 * *"}
_SYNONYMS = {"hour": "hourly", "day": "daily", "week": "weekly", "month": "monthly"}
_SYNONYMS |= {"minute": "1m", "1 month": "monthly"}


@dataclass(frozen=True, slots=True)
class Schedule:
    """At most one of `interval`, `cron` and `at` is set. With none, nothing ever fires."""

    zone: ZoneInfo
    interval: timedelta | None = None
    cron: Cron | None = None
    at: datetime | None = None
    jitter: timedelta = timedelta(0)
    catch_up: bool = False
    runs_at_once: bool = False  # for its baseline; `cron` and `at` name their times exactly

    @classmethod
    def from_keys(cls, keys: Mapping[str, Any]) -> "Schedule":
        interval, jitter = None, timedelta(0)
        every, cron = keys.get("every"), keys.get("cron")
        if every in _CALENDAR:
            cron, jitter = _CALENDAR[every], _LONGEST_JITTER
        elif every:
            interval = parse_duration("1h" if every == "hourly" else every)
            has_a_digest = any(
                isinstance(c, dict) and "digest" in c for c in keys.get("notify", ())
            )
            jitter = min(interval / 3, _JITTER_WITH_A_DIGEST if has_a_digest else _LONGEST_JITTER)
        zone = parse_zone(keys.get("timezone", "UTC"))
        return cls(
            zone=zone,
            interval=interval,
            cron=parse_cron(cron) if cron else None,
            at=parse_time(keys["at"], zone) if "at" in keys else None,
            jitter=parse_duration(keys["jitter"]) if "jitter" in keys else jitter,
            catch_up=keys.get("missed") == "catch_up",
            runs_at_once=bool(every),
        )

    @property
    def cadence(self) -> dict[str, str]:
        """The keys that decide the nominal times: schedules that share them fire together."""
        if self.cron:
            return {"cron": self.cron.text, "timezone": self.zone.key}
        if self.interval:
            return {"every": format_duration(self.interval)}
        return {"at": self.at.isoformat()} if self.at else {}

    def offset(self, name: str) -> timedelta:
        """How long after each nominal time this scrap is due."""
        return timedelta(seconds=int(self.jitter.total_seconds()) * stable_hash(name) >> 32)

    def after(self, moment: datetime) -> datetime | None:
        if self.cron:
            return self.cron.after(moment, self.zone)
        if self.interval:
            return moment - (moment - _EPOCH) % self.interval + self.interval
        return self.at if self.at and self.at > moment else None

    def upcoming(self, moment: datetime) -> Iterator[datetime]:
        fire = self.after(moment)
        while fire:
            yield fire
            fire = self.after(fire)

    def overdue(self, oldest: datetime, until: datetime) -> tuple[datetime, int]:
        """Of the fires from `oldest` to `until`: the one to run, and how many it drops."""
        chosen, cursor = oldest, until + _INSTANT
        # Looking backwards costs the same after three minutes' absence or three years'.
        for _ in range(CATCH_UP_LIMIT if self.catch_up else 1):
            earlier = self._before(cursor)
            if earlier is None or earlier <= oldest:
                return oldest, 0
            chosen = cursor = earlier
        return chosen, self._count(oldest, chosen)

    def _before(self, moment: datetime) -> datetime | None:
        if self.cron:
            return self.cron.before(moment, self.zone)
        if self.interval:
            return moment - ((moment - _EPOCH) % self.interval or self.interval)
        return None

    def _count(self, start: datetime, end: datetime) -> int:
        if self.cron:
            return self.cron.count(start, end, self.zone)
        return (end - start) // self.interval if self.interval else 0


def parse_every(text: str) -> str:
    """The one spelling of a preset or an interval."""
    typed = " ".join(text.lower().split()).removeprefix("@").removeprefix("every ")
    typed = _SYNONYMS.get(typed, typed)
    if re.fullmatch(r"\s*\d\d? ?M\s*", text) and int(typed.rstrip("m")) <= 12:
        raise BadInputError(f"{quoted(text)} could be minutes or months. Write {typed} or monthly.")
    if typed == "hourly" or typed in _CALENDAR:
        return typed
    try:
        interval = parse_duration(typed)
    except BadInputError:
        hint = suggest(typed, ["hourly", *_CALENDAR])
        if len(typed.split()) == 5:
            hint = " For a cron expression, use the key `cron`."
        raise BadInputError(
            f"{quoted(text)} is not a schedule. "
            f"Write hourly, daily, weekly, monthly or a duration such as 30m.{hint}"
        ) from None
    if interval < timedelta(minutes=1) or interval.microseconds:
        raise BadInputError(f"{quoted(text)} is too often or too fine. Write 1m or more.")
    return "hourly" if interval == timedelta(hours=1) else format_duration(interval)


def parse_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        zones = {zone.lower(): zone for zone in sorted(available_timezones())}
    typed = name.strip().lower().replace(" ", "_")
    if typed in zones:
        return ZoneInfo(zones[typed])
    in_city = [zone for zone in zones.values() if zone.lower().endswith(f"/{typed}")]
    hint = f" Did you mean {in_city[0]!r}?" if in_city else suggest(typed, zones.values())
    raise BadInputError(
        f"{quoted(name)} is not a time zone.{hint or ' Write an IANA name, as in Europe/Paris.'}"
    )


def parse_since(text: str | None) -> datetime | None:
    """A time in UTC, or an age such as 7d."""
    if text is None:
        return None
    try:
        if text[:4].isdigit() and not text[-1].islower():
            return parse_time(text, ZoneInfo("UTC"))
        return datetime.now(UTC) - parse_duration(text)
    except BadInputError:
        raise BadInputError(
            f"{quoted(text)} is not a time or an age. Write 2027-03-04, 2027-03-04T09:30Z or 7d."
        ) from None


def parse_time(text: str, zone: ZoneInfo) -> datetime:
    """An ISO 8601 time, in UTC. One without an offset is read in `zone`."""
    try:
        moment = datetime.fromisoformat(text.strip().upper().removesuffix(" UTC").strip())
        if moment.tzinfo is None:
            moment = moment.replace(tzinfo=UTC if "UTC" in text.upper() else zone)
        return moment.astimezone(UTC).replace(microsecond=0)
    except (ValueError, OverflowError):
        raise BadInputError(
            f"{quoted(text)} is not a time. "
            "Write it as 2027-03-04T09:30, with or without an offset."
        ) from None
