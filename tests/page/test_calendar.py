import pytest

from scrapline.domain.errors import ScrapeError
from scrapline.page.documents.calendar import events_of


def calendar(*lines, before=()):
    event = ["BEGIN:VEVENT", "UID:e1", *lines, "END:VEVENT"]
    return "\r\n".join(["BEGIN:VCALENDAR", *before, *event, "END:VCALENDAR", ""])


@pytest.mark.parametrize(
    ("line", "name", "value"),
    [
        ("DTSTART;TZID=Tokyo Standard Time:20270304T100000", "start", "2027-03-04T10:00:00+09:00"),
        ("DTSTART:20270304T100000Z", "start", "2027-03-04T10:00:00+00:00"),
        ("DTSTART;VALUE=DATE:20270304", "start", "2027-03-04"),
        ("DTSTART:soon", "start", "soon"),
        ("RRULE:FREQ=WEEKLY;COUNT=4", "repeats", "FREQ=WEEKLY;COUNT=4"),
        (
            "EXDATE:20270311,20270318\r\nEXDATE:20270325",
            "skips",
            "2027-03-11, 2027-03-18, 2027-03-25",
        ),
        ("DESCRIPTION:Tea\\, then\\ncafé", "description", "Tea, then\ncafé"),
        ("LOCATION:", "location", None),
    ],
)
def test_an_events_values(line, name, value):
    (event,) = events_of(calendar(line))
    assert event[name] == value


def test_two_zones_in_one_definition():
    zones = ["BEGIN:VTIMEZONE", "TZID:UTC", "TZID:America/Chicago", "END:VTIMEZONE"]
    (event,) = events_of(calendar("DTSTART;TZID=America/Chicago:20270304T100000", before=zones))
    assert event["start"] == "2027-03-04T10:00:00-06:00"


def test_a_notice_after_the_end_is_left_out():
    assert events_of(calendar() + "<!-- cached -->")[0]["uid"] == "e1"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (calendar()[:-20], "cut short"),
        (calendar() + calendar()[:-20], "cut short"),
        (calendar(before=["no property"]), "damaged"),
        (calendar("DTSTART;TZID=Europe:20270304T100000"), "damaged"),
    ],
)
def test_a_broken_calendar_is_an_error(text, problem):
    with pytest.raises(ScrapeError, match=problem):
        events_of(text)
