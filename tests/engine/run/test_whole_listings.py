"""A listing is read to its end. One that cannot be is a window, and an empty feed is a result."""

import pytest

from scrapline.domain import limits
from scrapline.manage.why import why
from scrapline.results.builders import scrap_info
from tests.support.site import Reply
from tests.support.watching import HOOK, LISTING, shelve, told

WHOLE = LISTING.replace(", max: 5", "")


def stock(count):
    return {f"n{n}": 10 for n in range(count)}


def stall(site, number):
    """That page takes longer than the run has."""
    page, held = site.pages["/"], site.held("")
    site["/"] = lambda request: (held if request.query.get("p") == str(number) else page)(request)


def test_66_items_on_22_pages(world, site):
    prices = stock(66)
    shelve(site, prices, per_page=3)
    world.apply(WHOLE)
    assert (world.run().item_count, world.runs()[0].partial) == (66, False)
    del prices["n4"]
    shelve(site, prices | {"n65": 5}, per_page=3)
    world.run()
    assert told(world) == [("changed", "n65 changed", "n4 removed")]


def test_a_written_max_is_a_window_without_a_notice(world, site):
    shelve(site, stock(66), per_page=3)
    world.apply(LISTING.replace("max: 5", "max: 20"))
    run = world.run()
    assert (run.item_count, run.partial, run.warnings, told(world)) == (60, True, (), [])


@pytest.mark.parametrize("at_first", [66, 30])
def test_the_pages_past_the_twentieth_are_first_read_in_silence(world, site, at_first):
    world.apply(LISTING.replace("max: 5", "max: 20"))
    for count in (at_first, 66):
        shelve(site, stock(count), per_page=3)
        world.run()
    told(world)
    world.apply(WHOLE)
    # As the released version left it: the same spec, and a window of 20 pages.
    world.db.raw.scraps.update_one({}, {"$set": {"baseline.shape": world.scrap().spec.shape}})
    prices = {"new": 1} | stock(66)
    prices["n3"] = prices.pop("n3")  # it moves to the very end
    shelve(site, prices, per_page=3)
    assert (world.run().item_count, told(world)) == (67, [("changed", "new added")])


@pytest.mark.parametrize("keys", [WHOLE, WHOLE.replace("key: name\n", "")], ids=["key", "no key"])
@pytest.mark.parametrize("stalls", [(4, 2, 6, None, 3), (None, 2, 5, None)])
def test_a_window_that_time_sets_is_told_once_and_raises_no_alert(
    world, site, monkeypatch, keys, stalls
):
    monkeypatch.setattr(limits, "OUT_OF_SIGHT", 2)
    world.apply(keys + "timeout: 1s")
    for number in stalls:
        shelve(site, stock(20))
        stall(site, number)
        run = world.run()
        assert (run.outcome, run.pages, run.changes) == ("ok", (number or 11) - 1, ())
    (notice,) = world.webhooks()
    assert notice["type"] == "scrap.unfinished"
    assert "Raise `timeout`" in notice["data"]["reason"]


@pytest.mark.parametrize(("limit", "most"), [("PAGES", 3), ("ITEMS", 7), ("RESULT_BYTES", 400)])
def test_a_listing_over_a_limit_is_a_window_that_says_so(world, site, monkeypatch, limit, most):
    monkeypatch.setattr(limits, limit, most)
    prices = stock(20)
    shelve(site, prices)
    world.apply(WHOLE)
    assert (world.run().outcome, told(world)) == ("ok", [("unfinished",)])
    assert scrap_info(world.scrap()).latest == "6 items, a window"
    assert sum("a window of 3 pages" in line for line in why(world.db, "s")) == 1
    for first in ({"x": 10, "y": 10}, {}):
        shelve(site, first | prices)
        world.run()
    assert told(world) == [("changed", "x added", "y added")]


def test_a_person_is_told_why(world, site, inbox, monkeypatch):
    monkeypatch.setattr(limits, "PAGES", 2)
    shelve(site, stock(20))
    world.apply(WHOLE.replace(HOOK, "notify: ['${secret:MAIL_URL}']\n"))
    world.run(), world.deliver()
    (mail,) = inbox
    assert mail["Subject"] == "s reads only part of its listing"


def test_a_listing_without_end_leaves_time_to_follow(scrape, site):
    site["/"] = lambda r: f"<li><a href=/d?{r.query.get('p', 1)}>x</a></li>"
    stall(site, 3)
    site["/d"] = "<b>7</b>"
    follow = "follow: {from: link, fields: {n: b}}\ntimeout: 5s"
    result = scrape("items: li\nfields: {link: a @href}\npages: {param: p}\n" + follow)
    assert ([item["n"] for item in result.items], result.coverage.cut) == (["7", "7"], "time")


@pytest.mark.parametrize(
    ("query", "pages", "is_said"),
    [
        ("?p=3", "{next: a.next}", True),
        ("?seite=3", "{param: seite, max: 1}", True),
        ("?from=40", "{param: from, step: 2, max: 1}", True),
        ("?p=1", "{next: a.next}", False),
    ],
)
def test_that_earlier_pages_are_skipped_is_said(scrape, site, query, pages, is_said):
    shelve(site, stock(10))
    result = scrape(f"url: SITE/{query}\nitems: li\npages: {pages}")
    assert ("earlier pages are skipped" in "".join(result.warnings)) is is_said


RSS = '<?xml version="1.0"?><rss><channel><title>News</title>{}</channel></rss>'


@pytest.mark.parametrize(
    ("keys", "page", "outcome"),
    [
        ("items: $.open[*]", {"open": []}, "ok"),
        ("items: $.open", {"open": []}, "ok"),
        ("items: $[*]", [], "ok"),
        ("items: $.open[?@.n > 1]", {"open": [{"n": 1}]}, "ok"),
        ("items: $.days[*].slots[*]", {"days": []}, "ok"),
        ("items: $.days[*].slots[*]", {"days": [{"slots": []}]}, "ok"),
        ("items: item", RSS.format(""), "ok"),
        ("items: entry", '<feed xmlns="http://www.w3.org/2005/Atom"><id>1</id></feed>', "ok"),
        ("items: $.days[*].slots[*]", {"days": [{"times": []}]}, "failed"),
        ("items: $.open[*]", {"renamed": []}, "failed"),
        ("items: $.open[*]", {"open": None}, "failed"),
        ("items: $.open[*]", {"open": [], "error": "Try later"}, "failed"),
        ("items: $.open[*]\nexpect: {min_items: 1}", {"open": []}, "failed"),
        ("items: entry", RSS.format("<item><title>A</title></item>"), "failed"),
        ("items: item", Reply("<html><p>Back soon"), "failed"),
    ],
)
def test_an_empty_feed_or_list_is_a_result_if_it_is_there(world, site, keys, page, outcome):
    site["/"] = page
    world.apply(keys)
    assert world.run().outcome == outcome


def test_a_list_may_empty_and_fill_but_not_collapse(world, site):
    world.apply(HOOK + "items: $.open[*]\nkey: id\nretry: {attempts: 1}")
    for count in (0, 1, 0):
        site["/"] = {"open": [{"id": n} for n in range(count)]}
        world.run()
    assert told(world) == [("changed", "0 added"), ("changed", "0 removed")]
    for count in (12, 0):
        site["/"] = {"open": [{"id": n} for n in range(count)]}
        run = world.run()
    assert run.error_code == "collapsed"
