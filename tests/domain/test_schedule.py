import os
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from cronsim import CronSim, CronSimError
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from scrapline.domain.errors import BadInputError, ScrapeError
from scrapline.domain.scheduling.retry import wait_after
from scrapline.domain.spec.cron import parse_cron
from scrapline.domain.spec.recipe import Retry
from scrapline.domain.spec.schedule import Schedule, parse_every, parse_zone


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def fires(keys, start, count):
    return list(islice(Schedule.from_keys(keys).upcoming(utc(start)), count))


@pytest.mark.parametrize(
    ("cron", "zone", "start", "expected"),
    [
        ("30 2 * * *", "Europe/Berlin", "2027-10-30T12:00", "2027-10-31T00:30 2027-11-01T01:30"),
        ("30 2 * * *", "Europe/Berlin", "2027-03-27T12:00", "2027-03-28T01:00 2027-03-29T00:30"),
        (
            "20 * * * *",
            "Europe/Berlin",
            "2027-10-31T00:00",
            "2027-10-31T00:20 2027-10-31T01:20 2027-10-31T02:20",
        ),
        ("0 6 29 2 *", "UTC", "2028-02-29T06:00", "2032-02-29T06:00"),
        ("0 0 * * 0", "UTC", "2027-03-01T00:00", "2027-03-07T00:00"),
        ("0 0 * * 7", "UTC", "2027-03-01T00:00", "2027-03-07T00:00"),
        ("0 9-9 * * *", "UTC", "2027-03-01T00:00", "2027-03-01T09:00 2027-03-02T09:00"),
        ("0 0 13 * fri", "UTC", "2027-03-10T00:00", "2027-03-12T00:00 2027-03-13T00:00"),
        ("0 0 */12 * fri", "UTC", "2027-03-10T00:00", "2027-06-25T00:00"),
        ("0 0 LW * *", "UTC", "2027-01-01T00:00", "2027-01-29T00:00"),
        ("0 0 * * 2L,1#2", "UTC", "2027-03-01T00:00", "2027-03-08T00:00 2027-03-30T00:00"),
    ],
)
def test_cron(cron, zone, start, expected):
    wanted = [utc(text) for text in expected.split()]
    assert fires({"cron": cron, "timezone": zone}, start, len(wanted)) == wanted


@pytest.mark.parametrize(
    ("cron", "reason"),
    [
        ("0 12 * * ? *", "has 6 fields"),
        ("0 0 30 2 *", "never fires"),
        ("R * * * *", "not a valid cron minute"),
        ("0 24 * * *", "from 0 to 23"),
        ("*/0 * * * *", "minute"),
        ("0 0 * xyz *", "month"),
    ],
)
def test_a_bad_cron_is_refused_with_its_reason(cron, reason):
    with pytest.raises(BadInputError, match=reason):
        parse_cron(cron)


def cron_field(low, high):
    value, step = st.integers(low, high), st.integers(1, high)
    span = st.tuples(value, value).map(lambda pair: f"{min(pair)}-{max(pair)}")
    stepped = st.tuples(st.one_of(st.just("*"), span, value), step).map(lambda p: f"{p[0]}/{p[1]}")
    return st.one_of(
        st.just("*"),
        st.lists(st.one_of(value.map(str), span, stepped), min_size=1, max_size=3).map(",".join),
    )


CLOCK_CHANGES = [
    ("Europe/Berlin", "2027-03-28T01:00"),
    ("Europe/Berlin", "2027-10-31T01:00"),
    ("America/New_York", "2027-03-14T07:00"),
    ("America/New_York", "2027-11-07T06:00"),
    ("America/Santiago", "2027-09-05T04:00"),
    ("Australia/Sydney", "2027-04-03T16:00"),
    ("Asia/Kathmandu", "2027-06-01T00:00"),
    ("UTC", "2028-02-28T00:00"),
]
DAYS = st.one_of(
    st.just(("*",) * 3), st.tuples(cron_field(1, 31), cron_field(1, 12), cron_field(0, 7))
)


@settings(max_examples=400)
@given(
    cron_field(0, 59),
    st.one_of(cron_field(0, 4), cron_field(0, 23)),
    DAYS,
    st.sampled_from(CLOCK_CHANGES),
    st.integers(61, 900),
)
def test_cron_agrees_with_cronsim(minute, hour, days, change, minutes_before):
    cron, zone = " ".join([minute, hour, *days]), ZoneInfo(change[0])
    start = utc(change[1]) - timedelta(minutes=minutes_before)
    try:
        reference = list(islice(CronSim(cron, start.astimezone(zone)), 12))
    except CronSimError:
        with pytest.raises(BadInputError, match="never fires"):
            parse_cron(cron)
        return
    schedule = Schedule.from_keys({"cron": cron, "timezone": zone.key})
    # cronsim loses an hour when it skips days onto a missing midnight; the next test covers that.
    assume(days == ("*",) * 3 or change[0] != "America/Santiago")
    expected = list(dict.fromkeys(fire.astimezone(UTC) for fire in reference))
    assert list(islice(schedule.upcoming(start), len(expected))) == expected
    assert schedule.overdue(expected[0], expected[-1]) == (expected[-1], len(expected) - 1)


@pytest.mark.parametrize("cron", ["0 * */2 * *", "0 1,2 * * 0"])
def test_a_cron_goes_on_through_a_midnight_that_does_not_exist(cron):
    schedule = Schedule.from_keys({"cron": cron, "timezone": "America/Santiago"})
    fires = schedule.upcoming(utc("2027-09-04T12:00"))
    assert list(islice(fires, 2)) == [utc("2027-09-05T04:00"), utc("2027-09-05T05:00")]


@pytest.mark.parametrize(
    "typed", ["hourly", "Hourly", "1 hour", "60 min", "@hourly", "every hour", "1H"]
)
def test_spellings_of_hourly(typed):
    assert parse_every(typed) == "hourly"


@pytest.mark.parametrize(
    ("typed", "reason"),
    [("30s", "1m or more"), ("hourlly", "'hourly'"), ("5", "duration"), ("0 * * * *", "`cron`")],
)
def test_a_bad_interval_is_refused(typed, reason):
    with pytest.raises(BadInputError, match=reason):
        parse_every(typed)


@pytest.mark.parametrize(
    ("every", "expected"),
    [
        ("6h", "2027-03-04T12:00"),
        ("90m", "2027-03-04T10:30"),
        ("daily", "2027-03-04T23:00"),
        ("weekly", "2027-03-07T23:00"),
        ("monthly", "2027-03-31T22:00"),
    ],
)
def test_durations_align_to_the_epoch_and_presets_to_the_zone(every, expected):
    assert fires({"every": every, "timezone": "Europe/Paris"}, "2027-03-04T10:10", 1) == [
        utc(expected)
    ]


@pytest.mark.parametrize("typed", ["Europe/Pari", "paris"])
def test_an_unknown_zone_gets_a_suggestion(typed):
    with pytest.raises(BadInputError, match="Did you mean 'Europe/Paris'"):
        parse_zone(typed)


@pytest.mark.parametrize(("every", "window"), [("hourly", 1200), ("daily", 14400)])
def test_a_thousand_scraps_spread_evenly_over_their_window(every, window):
    schedule = Schedule.from_keys({"every": every})
    tenths = Counter(
        schedule.offset(f"shop/{n}").total_seconds() * 10 // window for n in range(1000)
    )
    assert sorted(tenths) == list(range(10))
    assert all(70 <= count <= 130 for count in tenths.values())


def test_an_offset_is_the_same_in_every_process():
    code = (
        "from scrapline.domain.spec.schedule import Schedule as S; print(S.from_keys({'every': "
        "'6h'}).offset('mug'))"
    )
    for seed in "12":
        printed = subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": seed}, text=True
        )
        assert printed.strip() == str(Schedule.from_keys({"every": "6h"}).offset("mug"))


def test_backoff_doubles_with_jitter_and_gives_way_to_retry_after():
    retry, error = Retry(attempts=4, backoff=timedelta(seconds=30)), ScrapeError("http_status", "")
    for attempt, least in ((1, 30), (2, 60), (3, 120)):
        waits = {wait_after(retry, error, attempt, str(n)).total_seconds() for n in range(50)}
        assert len(waits) > 40
        assert least <= min(waits) <= max(waits) <= least * 1.25
    assert wait_after(retry, error, 4, "a") is None
    assert wait_after(retry, ScrapeError("x", "", permanent=True), 1, "a") is None
    assert wait_after(
        retry, ScrapeError("x", "", retry_after=timedelta(days=9)), 1, "a"
    ) == timedelta(hours=1)
