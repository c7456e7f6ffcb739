"""From pages to alerts: none that is false, and none that is lost."""

import json
import random
from base64 import b85encode
from email.utils import parsedate_to_datetime

import pytest

from scrapline.domain import limits
from scrapline.manage import control, history
from scrapline.manage.status import status
from scrapline.results.as_json import to_json
from scrapline.results.builders import run_info
from tests.support.site import Reply, redirect
from tests.support.watching import HOOK, LISTING, PRICE, TEN, change, shelve, told

CHALLENGE = "<title>Just a moment...</title><h1>Checking your browser</h1>"


def test_a_hard_week_gives_no_false_alert_and_misses_none(world, site):
    def day(prices=None, **options):
        if prices:
            shelve(site, prices, **options)
        world.run()
        return told(world)

    world.apply(LISTING)
    assert day({"a": 1, "b": 2, "c": "6.40"}) == []
    assert day({"c": "6.4", "a": 1, "b": 2}) == []
    assert day({"c": "6.4", "d": 4, "a": 1, "b": 2}) == [("changed", "d added")]
    stock = {"c": "6.4", "d": 4, "a": 1, "b": "1.50"}
    assert day(stock) == [("changed", "b changed")]
    assert day(stock, css="product") == [("failing",)]
    for broken in (CHALLENGE, Reply("", 429), ""):
        site["/"] = broken
        assert day() == []
    assert len(world.items()) == 4
    site["/hook"] = Reply("", 503)
    day(stock)
    day({"c": "6.4", "d": 4, "b": "1.50"})
    site["/hook"] = ""
    world.pass_time(minutes=5)
    assert told(world) == [("recovered",), ("changed", "a removed")]
    assert [run.outcome for run in world.runs()[4:8]] == ["failed", "blocked", "blocked", "failed"]


def test_a_failure_that_a_retry_mends_says_nothing(world, site):
    world.apply(HOOK + PRICE)
    for page in ("<b>10</b>", Reply("", 429), "", "<b>10</b>"):
        site["/"] = page
        world.run()
    assert [run.outcome for run in world.runs()] == ["ok", "blocked", "failed", "ok"]
    assert told(world) == []


def test_a_challenge_is_not_a_text_change(world, site):
    world.apply(HOOK)
    world.run()
    site["/"] = CHALLENGE
    assert world.run().outcome == "blocked"
    assert world.items() == [{"text": "Hello"}]


def test_a_partial_run_reports_no_removals_and_keeps_what_it_did_not_see(world, site):
    world.apply(LISTING)
    shelve(site, TEN)
    world.run()
    shelve(site, TEN | {"a": 2}, broken=3)
    assert world.run().partial
    assert told(world) == [("changed", "a changed")]
    shelve(site, {"new": 1} | TEN | {"a": 2})
    assert world.run().partial
    assert told(world) == [("changed", "new added")]
    assert len(world.items()) == 10  # the eleventh is now beyond `max`


def test_a_lost_page_fails_the_run_while_attempts_remain(world, site):
    world.apply(LISTING.replace("attempts: 1", "attempts: 2"))
    shelve(site, TEN, broken=3)
    assert [(run.outcome, run.partial) for run in (world.run(), world.run())] == [
        ("failed", False),
        ("ok", True),
    ]
    shelve(site, TEN)
    world.run()
    assert told(world) == []  # the first baseline lacked pages, so their items are not news


def test_a_collapse_is_refused_until_it_is_accepted(world, site):
    world.apply(LISTING)
    shelve(site, TEN)
    world.run()
    shelve(site, {"a": 1})
    assert world.run().error_code == "collapsed"
    assert len(world.items()) == 10
    control.accept(world.db, "s")
    assert [run.outcome for run in world.tick()] == ["ok"]
    assert (len(world.items()), world.scrap().accept) == (1, False)


@pytest.mark.parametrize(
    ("yaml", "broken"),
    [
        (
            "items: p\nkey: n\nfields: {n: i, note: {from: u, optional: true}}",
            "".join(f"<p><i>{n}</i>" for n in range(10)),
        ),
        ("", "<p>1</p>"),
    ],
)
def test_a_vanished_field_or_a_shrunken_text_is_a_collapse(world, site, yaml, broken):
    site["/"] = "".join(f"<p><i>{n}</i><u>x</u>" for n in range(10))
    world.apply(yaml)
    world.run()
    site["/"] = broken
    assert world.run().error_code == "collapsed"


def test_a_threshold_fires_if_already_met_and_then_on_crossing(world, site):
    world.apply(HOOK + PRICE + "alerts: [price < 400]")
    alerts = []
    for price in (390, 380, 410, 399):
        site["/"] = f"<b>{price}</b>"
        world.run()
        alerts.append(len(told(world)))
    assert alerts == [1, 0, 0, 1]


def test_a_result_too_large_leaves_the_baseline_alone(world, site):
    world.apply()
    world.run()
    site["/"] = "x" * (limits.RESULT_BYTES + 1)
    assert world.run().error_code == "too_large"
    assert world.items() == [{"text": "Hello"}]


def test_what_mongodb_would_choke_on_is_stored_whole(world, site):
    row = {"$ref": "a", "$id": 2**70, "a.b\0": "\ud83d", "price": "$19.99"}
    site["/"] = Reply(
        b"\xef\xbb\xbf" + json.dumps([row]).encode(), 200, {"Content-Type": "application/json"}
    )
    world.apply("items: $[*]")
    world.run()
    assert world.items() == [{"$ref": "a", "$id": 2**70, "a.b\ufffd": "\ufffd", "price": "$19.99"}]


def test_a_page_that_is_always_lost_does_not_hide_additions_on_the_others(world, site):
    world.apply(LISTING)
    for stock in (TEN, {"new": 1} | TEN):
        shelve(site, stock, broken=2)
        world.run()
    assert told(world) == [("changed", "new added")]


def test_keyless_items_that_share_a_name_cross_a_threshold_one_by_one(world):
    world.apply(HOOK + "items: $[*]\nalerts: [price < 10]")
    runs = [
        change(world, [{"name": "Mug", "price": price} for price in prices])
        for prices in ([8, 15], [7, 14], [6, 9])
    ]
    assert [len(run.alerts) for run in runs] == [1, 0, 1]


def test_without_a_key_a_threshold_still_fires_only_on_crossing(world, site):
    world.apply(LISTING.replace("key: name\n", "alerts: [price < 400]\n"))
    alerts = []
    for prices in ({"a": 410}, {"a": 390}, {"a": 380}, {"a": 380, "b": 5}):
        shelve(site, prices)
        world.run()
        alerts.append(len(told(world)))
    assert alerts == [0, 1, 0, 1]


def test_rules_read_json_numerals_and_warn_if_they_cannot_fire(world):
    world.apply(HOOK + "items: $[*]\nkey: id\nalerts: [price drops 10%, cost < 5, prise changes]")
    change(world, [{"id": 1, "price": "20.00", "cost": "$9"}])
    run = change(world, [{"id": 1, "price": "15.00", "cost": "$4"}])
    assert run.rules_fired == ["price drops 10%"]
    assert "`type: money`" in run.warnings[0]
    assert "Did you mean 'price'?" in run.warnings[1]


def test_a_removed_scrap_that_is_applied_again_has_its_baseline_and_history(world, site):
    world.apply(HOOK + PRICE)
    for price in (10, 9):
        change(world, f"<b>{price}</b>")
    world.webhooks()
    world.apply("name: other", prune=True)
    assert (status(world.db).scraps, world.claim()) == (1, [])
    world.pass_time(days=364)
    world.claim()
    assert world.apply(HOOK + PRICE)[0].restored
    change(world, "<b>8</b>")
    assert [hook["data"]["changes"][0]["old"]["amount"] for hook in world.webhooks()] == ["9"]
    assert len(list(history.changes(world.db, [world.scrap()]))) == 2


def shop_of(count, css="price"):
    def page(request):
        number = int(request.query.get("p", 1))
        rows = (f'<li><i>{n}</i><b class="{css}">€5</b></li>' for n in range(count))
        more = f'<a class="next" href="?p={number + 1}">Next</a>' * (number * 10 < count)
        return "".join(list(rows)[number * 10 - 10 : number * 10]) + more

    return page


def test_a_field_that_vanishes_from_a_window_is_a_collapse(world, site):
    world.apply(
        HOOK + "items: li\nkey: name\npages: {next: a.next, max: 2}\nalerts: [price changes]\n"
        "fields: {name: i, price: {from: .price, type: money, optional: true}}"
    )
    change(world, shop_of(30))
    assert change(world, shop_of(30, css="cost")).error_code == "collapsed"
    assert told(world) == []


def test_a_new_item_is_added_after_a_first_run_that_lost_a_page(world, site):
    world.apply(LISTING)
    shelve(site, TEN, broken=3)
    world.run()
    shelve(site, {"new": 1} | dict.fromkeys("abcdefghi", 1))
    world.run()
    assert told(world) == [("changed", "new added")]


def test_without_a_key_a_threshold_in_a_window_fires_at_each_crossing(world, site):
    world.apply(LISTING.replace("key: name\n", "alerts: [price < 5]\n").replace("max: 5", "max: 1"))
    alerts = []
    for price in (10, 4, 10, 4):
        shelve(site, {"a": price, "b": 20, "c": 20})
        world.run()
        alerts.append(len(told(world)))
    assert alerts == [0, 1, 0, 1]


def test_a_feed_that_rolls_on_shows_what_is_there_now(world, site):
    world.apply(LISTING.replace("max: 5", "max: 2"))
    for newest in range(21, 67, 5):
        shelve(site, {f"n{n}": 1 for n in range(newest, newest - 21, -1)}, per_page=10)
        run = world.run()
    assert [change.kind for change in run.changes] == ["added"] * 5
    assert [item["name"] for item in world.items()] == [f"n{n}" for n in range(66, 46, -1)]
    shelve(site, {f"n{n}": 1 for n in range(66, 46, -1)}, per_page=10)
    run = world.run()
    assert (run.outcome, run.partial, run.changes, len(world.items())) == ("ok", False, (), 20)


def test_an_item_that_returns_to_the_window_is_not_news(world, site):
    world.apply(LISTING.replace("max: 5", "max: 1"))
    for order in ("abc", "cab", "bca"):
        shelve(site, dict.fromkeys(order, 1))
        world.run()
    assert told(world) == [("changed", "c added")]


def test_a_redirect_to_an_older_file_is_not_taken_for_no_change(world, site):
    def file(price, modified):
        def serve(request):
            since = request.headers["If-Modified-Since"]
            if since and parsedate_to_datetime(since) >= parsedate_to_datetime(modified):
                return Reply("", 304)
            return Reply(f"<b>{price}</b>", 200, {"Last-Modified": modified})

        return serve

    site["/new"] = file(10, "Tue, 02 Jun 2026 00:00:00 GMT")
    site["/old"] = file(7, "Mon, 01 Jun 2026 00:00:00 GMT")
    world.apply(PRICE)
    for target in ("/new", "/new", "/old"):
        change(world, redirect(target))
    assert site.hits("/new")[-1].headers["If-Modified-Since"]
    assert world.items()[0]["price"]["amount"] == "7"


def test_one_passing_page_with_a_script_does_not_keep_the_scrap_in_the_browser(world, site):
    world.apply(PRICE)
    answers = ["<p>Back in a second</p><script>1</script>"]
    runs = [change(world, "<b>10</b>")]
    site["/"] = lambda _: answers.pop() if answers else "<b>10</b>"
    runs += [world.run(), world.run()]
    assert [(run.outcome, run.fetched_with) for run in runs] == [
        ("ok", "http"),
        ("ok", "browser"),
        ("ok", "http"),
    ]


def test_items_that_do_not_compress_may_all_change(world, site):
    noise = random.Random(1)
    world.apply("items: $[*]\nkey: id")
    for _ in range(2):
        rows = [{"id": n, "v": b85encode(noise.randbytes(5600)).decode()} for n in range(1000)]
        run = change(world, rows)
    assert (run.outcome, len(world.runs()[-1].changes), world.items()) == ("ok", 1000, rows)


def test_the_json_of_a_very_wide_item_grows_with_its_width(world):
    world.apply("items: $[*]\nkey: id")
    for value in range(2):
        run = change(world, [{"id": 1} | {f"field{n}": value for n in range(4000)}])
    printed = to_json(run_info(run))
    assert len(printed["changes"]) == 4000
    assert len(json.dumps(printed)) < 8 * limits.MB


def test_a_short_secret_does_not_mask_a_price(world, site, monkeypatch):
    monkeypatch.setenv("SCRAPLINE_SECRET_PIN", "1299")
    world.apply(HOOK + PRICE + "headers: {X-Pin: '${secret:PIN}'}")
    for price in ("1399.00", "1299.00"):
        change(world, f"<b>€{price}</b>")
    assert world.items()[0]["price"]["amount"] == "1299.00"
    assert len(told(world)) == 1
