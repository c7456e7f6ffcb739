"""An iCalendar file as a list of rows, one for each event.

The icalendar library is not used: it fails on time zones as WordPress writes them, and keeps
one file's zones for the next.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.items import Item

# DTSTAMP is left out: it is the time of the request.
_TEXTS = {"UID": "uid", "SUMMARY": "title", "LOCATION": "location", "URL": "link"}
_TEXTS |= {"STATUS": "status", "DESCRIPTION": "description", "RRULE": "repeats"}
_TIMES = {"DTSTART": "start", "DTEND": "end", "RECURRENCE-ID": "occurrence"}
_ORDER = "uid title start end location link status description repeats occurrence".split()
_LINE = re.compile(r'([\w-]+)((?:;(?:[^":;]|"[^"]*")*+)*+):(.*)')


def events_of(text: str) -> list[Item]:
    events: list[Item] = []
    inside: list[str] = []
    for line in re.split(r"\r\n|[\r\n]", re.sub(r"(\r\n|[\r\n])[ \t]", "", text)):
        if not (found := _LINE.fullmatch(line.strip())):
            continue
        name, parameters, value = found[1].upper(), found[2], found[3]
        if name == "BEGIN":
            inside.append(value.upper())
            if inside[-1] == "VEVENT":
                events.append(dict.fromkeys(_ORDER))
        elif name == "END":
            del inside[-1:]
        elif inside[-1:] == ["VEVENT"] and name in _TIMES:
            events[-1][_TIMES[name]] = _moment(value, parameters)
        elif inside[-1:] == ["VEVENT"] and name in _TEXTS:
            events[-1][_TEXTS[name]] = _unescaped(value) or None
    if inside:
        raise ScrapeError(ErrorCode.BAD_RESPONSE, "The calendar is cut short: it has no end.")
    return events


def _unescaped(value: str) -> str:
    return re.sub(r"\\(.)", lambda found: "\n" if found[1] in "nN" else found[1], value).strip()


def _moment(value: str, parameters: str) -> str:
    """As ISO 8601, with an offset if its zone has a standard name."""
    try:
        moment = datetime.fromisoformat(value.removesuffix("Z"))
    except ValueError:
        return value
    if "T" not in value:
        return moment.date().isoformat()
    if value.endswith("Z"):
        moment = moment.replace(tzinfo=UTC)
    elif zone := re.search(r'TZID="?([\w/+-]+)', parameters):
        with suppress(ZoneInfoNotFoundError, ValueError, OSError):
            moment = moment.replace(tzinfo=ZoneInfo(zone[1]))
    return moment.isoformat()
