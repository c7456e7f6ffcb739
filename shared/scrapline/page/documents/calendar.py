"""An iCalendar file as a list of rows, one for each event."""

import re
from datetime import date
from typing import Any

import icalendar

from scrapline.domain.errors import ErrorCode, ScrapeError, quoted
from scrapline.domain.items import Item

# DTSTAMP is left out: it is the time of the request.
_PROPERTIES = {"uid": "UID", "title": "SUMMARY", "start": "DTSTART", "end": "DTEND"}
_PROPERTIES |= {"location": "LOCATION", "link": "URL", "status": "STATUS"}
_PROPERTIES |= {"description": "DESCRIPTION", "repeats": "RRULE", "skips": "EXDATE"}
_PROPERTIES |= {"occurrence": "RECURRENCE-ID", "also_on": "RDATE"}
_END = "END:VCALENDAR"
# Zones are known by their names. icalendar fails on their definitions as WordPress writes them.
_ZONE = re.compile(r"^BEGIN:VTIMEZONE.*?(?:^END:VTIMEZONE|\Z)", re.M | re.S)


def events_of(text: str) -> list[Item]:
    # Some servers add a notice after the end.
    whole, end, rest = text.rpartition(_END)
    if not end or "BEGIN:" in rest:
        raise ScrapeError(ErrorCode.BAD_RESPONSE, "The calendar is cut short: it has no end.")
    icalendar.use_zoneinfo()  # type: ignore[no-untyped-call]
    try:
        calendars = icalendar.Calendar.from_ical(
            _ZONE.sub("", whole + end).encode(errors="replace"), True
        )
        return [
            {name: _written(event.get(key, "")) or None for name, key in _PROPERTIES.items()}
            for calendar in calendars
            for event in calendar.walk("VEVENT")
        ]
    except Exception as error:  # On a damaged file, icalendar raises errors of many types.
        problem = f"The calendar is damaged: {quoted(str(error), 120)}."
        raise ScrapeError(ErrorCode.BAD_RESPONSE, problem) from None


def _written(value: Any) -> str:
    """Times are in ISO 8601. The values of a property that has several are joined by commas."""
    if isinstance(value, str):
        return str(value).strip()
    if isinstance(value, list | icalendar.vDDDLists):
        return ", ".join(map(_written, value if isinstance(value, list) else value.dts))
    if isinstance(moment := getattr(value, "dt", None), date):
        return moment.isoformat()
    written = value.to_ical()
    return written.decode() if isinstance(written, bytes) else str(written)
