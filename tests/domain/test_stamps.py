from datetime import UTC, datetime

import pytest

from scrapline.domain.changes.comparison import Comparison
from scrapline.domain.spec.spec import Spec

NOW = datetime(2027, 1, 2, 10, 47, 30, tzinfo=UTC)
AROUND = (
    "Ferry notices\nThe winter timetable applies on all routes.\n{}\nTickets are sold on board."
)


def comparison(**keys):
    return Comparison(Spec.from_keys({"url": "http://a.example/"} | keys).recipe, NOW)


def is_told(old, new, around=AROUND, **keys):
    texts = ({"text": around.format(one)} for one in (old, new))
    return bool(comparison(**keys).differences(*texts))


STAMPS = [
    ("Posted 2 hours ago", "Posted 3 hours ago"),
    ("Posted 59 minutes ago", "Posted an hour ago"),
    ("just now", "about 1 minute ago"),
    ("by Ann2 hours agoReply", "by Ann3 hours agoReply"),
    ("5m ago", "2h ago"),
    ("1 day, 2 hours ago", "1 day, 3 hours ago"),
    ("Posted 23 hours ago", "Posted yesterday"),
    ("Posted today at 09:12", "Posted yesterday at 09:12"),
    ("Posted 6 days ago", "Posted 26 Dec 2026"),
    ("vor 2 Stunden", "vor 3 Tagen"),
    ("vor einer Stunde", "vor 2 Stunden"),
    ("il y a 5 minutes", "il y a une heure"),
    ("hace 2 horas", "hace 1 día"),
    ("2 ore fa", "3 ore fa"),
    ("há 2 horas", "há 3 horas"),
    ("2 uur geleden", "1 dag geleden"),
    ("2 часа назад", "5 часов назад"),
    ("投稿3時間前", "投稿4時間前"),
    ("3小时前", "2天前"),
    ("3시간 전", "4시간 전"),
    ("2 godziny temu", "5 godzin temu"),
    ("Seite in 0,031 Sekunden erstellt", "Seite in 0,044 Sekunden erstellt"),
    ("Página creada en 0.031 segundos", "Página creada en 0.044 segundos"),
    ("201 out of 240 found this helpful", "203 out of 243 found this helpful"),
    (
        "We are currently working. Updated 5 minutes ago",
        "We are currently working. Updated 9 minutes ago",
    ),
    ("Execution time: 0.04", "Execution time: 0.07"),
    ("Page made in 0.031 seconds", "Page made in 0.047 seconds"),
    ("Rendered in 12ms with 9 queries", "Rendered in 140ms with 11 queries"),
    ("Seite erstellt in 0,031 Sekunden", "Seite erstellt in 0,2 Sekunden"),
    ("Last reviewed: 3 March 2026", "Last reviewed: 14 December 2026"),
    (
        "This page was last updated on March 3rd, 2026.",
        "This page was last updated on May 1, 2026.",
    ),
    ("Last updated\n2026-03-03", "Last updated\n2026-12-14"),
    ("Updated March 2026", "Updated April 2026"),
    ("Updated: 2027-01-01T10:00:00Z", "Updated: 2027-01-02T07:00:00Z"),
    (
        "Zuletzt aktualisiert am 03.03.2026, 14:05 Uhr",
        "Zuletzt aktualisiert am 04.03.2026, 9:05 Uhr",
    ),
    ("Stand: 3. März 2026", "Stand: 4. Mai 2026"),
    ("Dernière mise à jour le 1er mars 2026", "Dernière mise à jour le 4 août 2026"),
    ("Última actualización: 3 de marzo de 2026", "Última actualización: 4 de mayo de 2026"),
    ("最終更新日:2026年3月3日", "最終更新日:2026年5月14日"),
    ("Server time: 12:00:01", "Server time: 12:05:07"),
    ("Prices as of 9:00 am", "Prices as of 10:15 am"),
    ("09:47:12", "10:47:28"),
    ("Sat, 02 Jan 2027 04:12:00 EST", "Sat, 02 Jan 2027 05:47:11 EST"),
    ("It is 10:12", "It is 11:47"),
    ("Friday, 1 January 2027", "Saturday, 2 January 2027"),
    ("1,234 views", "1,290 views"),
    ("999 views · 1 like", "1.2K views · 2 likes"),
    ("No comments", "1 comment"),
    ("Views: 12 | Comments (3)", "Views: 15 | Comments (4)"),
    ("12\nvotes\n3\nviews", "13\nvotes\n9\nviews"),
    ("120 points by ann 2 hours ago | discuss", "131 points by ann 3 hours ago | 4 comments"),
    ("It has been viewed 1,234 times.", "It has been viewed 1,235 times."),
    ("14 people are viewing this", "9 people are viewing this"),
    ("1.234 Aufrufe", "1.301 Aufrufe"),
    ("Ends in 2h 5m", "Ends in 1h 5m"),
    ("3 days left", "23 hours left"),
    ("Request ID: 9f3ab0c1", "Request ID: 77aa01fe"),
    ("© 2026 Ferries", "© 2027 Ferries"),
    ("one two\nthree four", "one\ntwo three\nfour"),
    ("本規約は当社が\n提供します。", "本規約は当社が提供\nします。"),
    ("Ends in 02:14:33", "Ends in 01:14:30"),
    ("Uptime: 12 days, 3 hours", "Uptime: 12 days, 4 hours"),
    ("Last updated by Ann on 2 May 2026", "Last updated by Ann on 9 May 2026"),
    ("Next review due: 2 May 2027", "Next review due: 2 May 2029"),
    ("Last incident: 2 days ago", "Last incident: 3 days ago"),
]
CHANGES = [
    ("Opens at 09:00", "Opens at 10:00"),
    ("We are now answering mail sent 3 days ago", "We are now answering mail sent 12 days ago"),
    ("The last case was reported 45 days ago", "The last case was reported 1 day ago"),
    ("Opens at 09:47", "Opens at 10:47"),
    ("Mon–Fri 9:00–17:00", "Mon–Fri 9:00–16:47"),
    ("10:30", "10:45"),
    ("Departs 08:12", "Departs 10:47"),
    ("Deadline: 1 January 2027", "Deadline: 2 January 2027"),
    ("1 January 2027", "2 January 2027"),
    ("Effective 3 March 2026", "Effective 4 May 2026"),
    ("It will be updated on 3 March 2027", "It will be updated on 4 May 2027"),
    ("5:00 PM PT", "5:00 PM ET"),
    ("Only 3 left", "Only 2 left"),
    ("12 in stock", "11 in stock"),
    ("Stock\n5\nComments", "Stock\n4\nComments"),
    ("Stock: 5 Comments: 3", "Stock: 4 Comments: 3"),
    ("Comments\n5 seats free", "Comments\n4 seats free"),
    ("Ships in 3 days", "Ships in 2 days"),
    ("Refunds within 30 days", "Refunds within 5 days"),
    ("Closes in 3 days", "Closes in 10 days"),
    ("Delivery today", "Delivery 5 Jan"),
    ("Available today", "Available tomorrow"),
    ("Up to 250 views", "Up to 150 views"),
    ("250 downloads per month", "150 downloads per month"),
    ("10,000 views", "5,000 views"),
    ("You may try 3 times", "You may try 5 times"),
    ("Boils in 90 seconds", "Boils in 120 seconds"),
    ("Updated price: 12.50", "Updated price: 13.50"),
    ("Updated 2 hours ago: €5", "Updated 3 hours ago: €6"),
    ("Updated 2 hours ago\nRoute 5 runs", "Updated 3 hours ago\nRoute 5 is closed"),
    ("Your position: 3", "Your position: 2"),
    ("Version 1.2.3", "Version 1.2.4"),
    ("Last updated version 1.10.12", "Last updated version 1.11.12"),
    ("Last incident: 3 months ago", "Last incident: 2 minutes ago"),
    ("Not if bought more than 30 days ago", "Not if bought more than 14 days ago"),
    ("Your token expires in 90 days", "Your token expires in 30 days"),
    ("Effective as of 1 March 2026", "Effective as of 1 April 2026"),
    ("New fares as of March 1, 2027", "New fares as of February 1, 2027"),
    ("Revised date: 2027-03-04", "Revised date: 2027-03-09"),
    ("Geändert: 04.03.2027", "Geändert: 09.03.2027"),
    ("Bags are checked at 10:30", "Bags are checked at 11:00"),
    ("Refunds are processed in 30 seconds", "Refunds are processed in 90 seconds"),
    ("The motion passed with 51 votes", "The motion passed with 49 votes"),
    ("Smith: 1,234 votes", "Smith: 1,734 votes"),
    ("Lap time: 1.04", "Lap time: 1.07"),
    ("Green Party: 1,234 votes", "Green Party: 1,734 votes"),
    ("Basic: 50 downloads", "Basic: 20 downloads"),
    ("A pass for 10 visits", "A pass for 12 visits"),
    ("We do not refund", "We do refund"),
]


@pytest.mark.parametrize(("old", "new"), STAMPS)
def test_a_stamp_is_no_change(old, new):
    assert not is_told(old, new)


@pytest.mark.parametrize(("old", "new"), STAMPS)
def test_exact_tells_a_stamp(old, new):
    assert is_told(old, new, exact=True)


@pytest.mark.parametrize(("old", "new"), STAMPS)
def test_a_change_beside_a_stamp_is_told(old, new):
    assert is_told(f"Fare €5\n{old}", f"Fare €6\n{new}")


@pytest.mark.parametrize(("old", "new"), CHANGES)
def test_what_only_looks_like_a_stamp_is_told(old, new):
    assert is_told(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Last updated: 3 March 2026", "Last updated: 4 May 2026"),
        ("Last updated\n3 March 2026", "Last updated\n4 May 2026"),
        ("1,234 views", "1,290 views"),
        ("09:47:12", "10:47:28"),
    ],
)
def test_a_select_that_holds_little_else_is_what_the_user_asked_for(old, new):
    assert is_told(old, new, around="{}", text={"select": "p"})


def test_a_select_that_holds_more_overlooks_its_stamps():
    assert not is_told("2 hours ago", "3 hours ago", "News\nPosted {}", text={"select": "main"})


def test_a_named_field_is_never_a_stamp():
    named = comparison(fields={"text": "p", "views": "b"})
    old, new = ({"text": f"{n} hours ago", "views": f"{n} views"} for n in (2, 3))
    assert named.differences(old, new).keys() == {"text", "views"}


RECORD = {"id": 7, "title": "Kettle", "author": "ann"}


@pytest.mark.parametrize(
    ("name", "old", "new", "is_a_change"),
    [
        ("updated_at", "2027-01-01T10:00:00Z", "2027-01-02T10:00:00Z", False),
        ("lastModified", 1798000000000, 1798000500000, False),
        ("position", 3, 4, False),
        ("votes", 3, 40, False),
        ("points", 3, 40, False),
        ("num_comments", None, 1, False),
        ("stats", {"views": 1, "size": 2}, {"views": 5, "size": 2}, False),
        ("age", "2 hours ago", "3 hours ago", False),
        ("stats", {"views": 1, "size": 2}, {"views": 5, "size": 3}, True),
        ("position", "Baker", "Cook", True),
        ("position", {"lat": 1}, {"lat": 2}, True),
        ("updated", False, True, True),
        ("comments", "None yet", "Fix the lid", True),
        ("deadline", "2027-01-01T10:00:00Z", "2027-01-02T10:47:28Z", True),
        ("resolved_at", None, "2027-01-02T10:47:28Z", True),
        ("stock_count", 3, 2, True),
        ("uptime", 99.99, 87.2, True),
        ("uptime", 86400, 90000, False),
        ("limits", {"downloads": 50}, {"downloads": 20}, True),
        ("price_last_updated", "2027-01-01", "2027-01-02", False),
    ],
)
def test_in_json_a_stamp_is_known_by_its_name_and_its_value(name, old, new, is_a_change):
    records = comparison(items="$[*]", key=["id"])
    assert bool(records.differences(RECORD | {name: old}, RECORD | {name: new})) is is_a_change


def test_a_position_among_no_other_records_is_told():
    assert is_told(14, 3, around='{{\n"case": "A1",\n"position": {}\n}}')
    assert not is_told(2, 3, around='[\n{{\n"position": 1\n}},\n{{\n"position": {}\n}}\n]')


def test_the_points_of_a_team_are_no_votes():
    teams = comparison(items="$[*]", key=["team"])
    assert teams.differences({"team": "A", "points": 3}, {"team": "A", "points": 6})


@pytest.mark.parametrize("keys", [{"watch": ["votes"]}, {"alerts": ["votes > 30"]}])
def test_a_member_that_the_user_names_is_no_stamp(keys):
    records = comparison(items="$[*]", key=["id"], **keys)
    assert records.differences(RECORD | {"votes": 3}, RECORD | {"votes": 40})


@pytest.mark.parametrize(
    ("items", "old", "new"),
    [
        ("$[*]", {"a": "x", "rank": 1}, {"a": "x", "rank": 2}),
        ("li", {"text": "Lid fixed, 2 hours ago"}, {"text": "Lid fixed, 3 hours ago"}),
    ],
)
def test_an_item_without_a_key_is_the_same_with_another_stamp(items, old, new):
    (match,) = comparison(items=items).matches([old], [new])
    assert (match.before, match.after) == ([0], [0])
