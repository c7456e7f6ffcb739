"""Rules that come true though the page stands still, and those that have nothing to go on."""

from datetime import timedelta

import pytest

from scrapline.domain.alerts import rules
from scrapline.domain.spec.spec import Spec
from scrapline.manage.apply import apply
from scrapline.manage.dry_run import dry_run
from scrapline.manage.why import why
from tests.support.site import Reply
from tests.support.watching import HOOK, PRICE, change, told

TENDERS = HOOK + "items: li\nkey: name\nfields: {name: i, date: {from: b, type: date}}\n"


@pytest.fixture
def on_day(world, monkeypatch):
    """Runs the scrap so many days from now, and gives what was told. No stored time is today."""
    real = rules._local_day

    def run(days):
        monkeypatch.setattr(rules, "_local_day", lambda *of: real(*of) + timedelta(days))
        assert world.run().outcome == "ok"
        return told(world)

    return run


def tenders(world, *, has_etag=False, **due_in):
    days = {name: (world.now + timedelta(n)).date() for name, n in due_in.items()}
    page = "".join(f"<li><i>{name}</i><b>{day}</b></li>" for name, day in days.items())
    same = Reply("", 304)
    fresh = Reply(page, headers={"ETag": '"1"'} if has_etag else {})
    world.site["/"] = lambda request: same if request.headers.get("If-None-Match") else fresh


@pytest.mark.parametrize("has_etag", [False, True])
def test_a_rule_fires_once_when_its_day_comes(world, on_day, has_etag):
    world.apply(TENDERS + "alerts: [date < today + 14d]\n")
    tenders(world, has_etag=has_etag, a=16, b=30)
    assert [on_day(n) for n in (0, 0, 2)] == [[], [], []]
    assert [on_day(n) for n in (3, 3, 4)] == [[("changed", "a added")], [], []]
    assert on_day(40) == [("changed", "b added")]
    asked_if_same = [hit for hit in world.site.hits("/") if hit.headers.get("If-None-Match")]
    assert len(asked_if_same) == 2 * has_etag
    assert [entry.kind for entry in world.history()] == ["first", "first"]


@pytest.mark.parametrize("rule", ["date = today + 7d", "date >= today and date <= today + 2d"])
def test_it_fires_late_if_no_run_fell_on_its_days(world, on_day, rule):
    world.apply(TENDERS + f"alerts: [{rule}]\n")
    tenders(world, a=9, b=40, past=-3)
    assert [on_day(n) for n in (0, 14, 15)] == [[], [("changed", "a added")], []]


def test_it_fires_if_the_item_changes_on_that_day_too(world, on_day):
    world.apply(TENDERS + "alerts: [date < today + 14d]\n")
    tenders(world, a=16)
    on_day(0)
    tenders(world, a=15)
    assert [on_day(n) for n in (5, 6)] == [[("changed", "a changed")], []]


def test_where_lets_items_in_and_out_by_the_day(world, on_day):
    world.apply(TENDERS + "where: date >= today and date < today + 7d\n")
    tenders(world, has_etag=True, a=2, b=8)
    assert on_day(0) == []
    assert on_day(2) == [("changed", "b added")]
    assert on_day(3) == [("changed", "a removed")]
    assert [item["name"] for item in world.items()] == ["b"]


@pytest.mark.parametrize(
    ("rule", "warning"),
    [
        ("price < ours", "price is in GBP and ours is in EUR"),
        ("name contains kettle and price != 3", "takes 'price != 3' as part of its text"),
    ],
)
def test_a_rule_with_nothing_to_go_on_is_warned_of(world, rule, warning):
    fields = "fields: {name: i, price: {from: b, type: money}, ours: {from: u, type: money}}"
    world.apply(f"{fields}\nalerts: [{rule}]\n")
    world.site["/"] = "<i>Kettle</i><b>£40</b><u>€50</u>"
    tried = dry_run("s", world.scrap().spec, world.worker.secrets, 60)
    assert warning in " ".join(tried.warnings)
    for _ in range(2):
        assert warning in " ".join(world.run().warnings)
    assert warning in " ".join(why(world.db, "s"))


def test_a_stored_rule_that_can_never_fire_still_runs(world):
    world.apply(PRICE)
    alerts = ["removed", "price > 10 and price < 5", "price drops"]
    apply(world.db, {"s": Spec.from_keys({**world.scrap().spec.keys, "alerts": alerts})})
    change(world, "<b>€9</b>")
    assert change(world, "<b>€8</b>").rules_fired == ["price drops"]


@pytest.mark.parametrize("has_etag", [False, True])
def test_the_message_of_a_day_that_has_come_has_both_dates(world, monkeypatch, has_etag):
    world.apply(TENDERS + "alerts: [date < today + 14d]\n")
    tenders(world, has_etag=has_etag, a=16)
    world.run()
    real = rules._local_day
    monkeypatch.setattr(rules, "_local_day", lambda *of: real(*of) + timedelta(3))
    due, limit = ((world.now + timedelta(n)).date() for n in (16, 17))
    title = world.run().message("scrap.changed").note().title
    assert title == f"s: a: now date < today + 14d (date {due}, today + 14d = {limit})"
