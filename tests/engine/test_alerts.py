"""From pages to alerts: none that is false, and none that is lost."""

import csv
import io
import json
import os
import threading
from email import message_from_bytes, policy
from pathlib import Path

import pytest
from aiosmtpd.controller import Controller
from standardwebhooks import Webhook

from scrapline.domain import limits
from scrapline.manage import control, history
from scrapline.manage.export import export
from scrapline.manage.status import status
from scrapline.manage.why import why
from tests.support.mongod import free_port
from tests.support.site import Reply
from tests.support.world import eventually

HOOK = "notify: [{webhook: SITE/hook}]\n"
PRICE = "fields: {price: {from: b, type: money}}\n"
LISTING = (
    HOOK
    + """items: li.item
key: name
fields: {name: i, price: {from: b, type: money}}
retry: {attempts: 1}
pages: {next: a.next, max: 5}
"""
)
CHALLENGE = "<title>Just a moment...</title><h1>Checking your browser</h1>"


def shelve(site, prices, per_page=2, css="item", broken=None):
    names = list(prices)

    def page(request):
        number = int(request.query.get("p", 1))
        rows = "".join(
            f'<li class="{css}"><i>{n}</i><b>€{prices[n]}</b></li>'
            for n in names[(number - 1) * per_page : number * per_page]
        )
        more = f'<a class="next" href="?p={number + 1}">Next</a>' * (number * per_page < len(names))
        return Reply("", 500) if number == broken else rows + more

    site["/"] = page


def told(world):
    return [
        (
            hook["type"].removeprefix("scrap."),
            *(f"{c['key']} {c['kind']}" for c in hook["data"]["changes"]),
        )
        for hook in world.webhooks()
    ]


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


TEN = dict.fromkeys("abcdefghij", 1)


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
    assert len(world.items()) == 11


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
        ("", "<p>Back soon</p>"),
    ],
)
def test_a_vanished_field_or_a_shrunken_text_is_a_collapse(world, site, yaml, broken):
    site["/"] = "".join(f"<p><i>{n}</i><u>x</u>" for n in range(10))
    world.apply(yaml)
    world.run()
    site["/"] = broken
    assert world.run().error_code == "collapsed"


def test_an_edit_to_what_is_extracted_is_a_silent_baseline(world, site):
    site["/"] = "<b>1</b><i>2</i>"
    world.apply(HOOK + "fields: {n: b}")
    world.run()
    world.apply(HOOK + "fields: {n: i}")
    assert world.run().to_json()["changes"] == []
    assert (told(world), world.items()) == ([], [{"n": "2"}])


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


def change(world, page):
    world.site["/"] = page
    return world.run()


def test_a_webhook_is_signed_and_keeps_its_id_through_retries(world, site, monkeypatch):
    monkeypatch.setenv("SCRAPLINE_SECRET_KEY", key := "whsec_" + "c2NyYXBsaW5l" * 3)
    world.apply(PRICE + 'notify: [{webhook: SITE/hook, secret: "${secret:KEY}"}]')
    change(world, "<b>€10</b>")
    run = change(world, "<b>€9</b>")
    answers = [Reply("", 503), Reply("", 503), ""]
    site["/hook"] = lambda _: answers.pop(0)
    assert world.claim().notified == 1
    assert world.deliver()["retrying"] == 1
    assert world.claim().notified == 0
    assert "Deliveries pending: 1" in why(world.db, "s")[-1]
    for _ in range(3):
        world.pass_time(minutes=1)
        world.deliver()
    posts = site.hits("/hook")
    assert len(posts) == 3
    assert len({post.headers["webhook-id"] for post in posts}) == 1
    body = Webhook(key).verify(posts[-1].body, dict(posts[-1].headers))
    (entry,) = body["data"]["changes"]
    assert (
        body["type"],
        body["data"]["run_id"],
        entry["old"]["amount"],
        entry["new"]["amount"],
    ) == ("scrap.changed", run.id, "10", "9")
    assert key not in str([list(world.db.raw[name].find()) for name in ("scraps", "runs")])


def test_a_delivery_fails_after_a_day_and_frees_its_lane(world, site):
    world.apply(HOOK)
    for page in "abc":
        change(world, page)
    site["/hook"] = lambda request: Reply("", 500 if b'"old":"a"' in request.body else 200)
    assert world.deliver() == {"sent": 0, "retrying": 1, "failed": 0}
    world.pass_time(hours=24)
    assert world.deliver() == {"sent": 1, "retrying": 0, "failed": 1}
    assert status(world.db)["deliveries_failed"] == 1


def test_a_hanging_channel_delays_no_other(world, site):
    site["/dead"] = site.held("")
    world.apply("notify: [{webhook: SITE/dead}, {webhook: SITE/hook}]")
    for page in "abc":
        change(world, page)
    sender = threading.Thread(target=world.deliver)
    sender.start()
    eventually(lambda: len(site.hits("/hook")) == 2, 8)
    site.released.set()
    sender.join()


def test_a_webhook_is_not_redirected(world, site, other_site):
    site["/hook"] = Reply("", 307, {"Location": other_site.url})
    world.apply(HOOK)
    for page in "ab":
        change(world, page)
    assert world.deliver()["retrying"] == 1
    assert other_site.log == []


def test_apprise_delivers_by_mail_and_by_http(world, site, monkeypatch):
    class Inbox(list):
        async def handle_DATA(self, _server, _session, envelope):
            self.append(message_from_bytes(envelope.content, policy=policy.default))
            return "250 OK"

    smtp = Controller(inbox := Inbox(), hostname="127.0.0.1", port=free_port())
    smtp.start()
    monkeypatch.setenv(
        "SCRAPLINE_SECRET_MAIL",
        f"mailto://127.0.0.1:{smtp.port}?from=a@example.com&to=b@example.com",
    )
    world.apply(
        f'fields: {{name: h1, n: b}}\nnotify: ["${{secret:MAIL}}", "json://127.0.0.1:{site.server_port}/hook"]'
    )
    for n in "12":
        change(world, f"<h1>&lt;img src=x&gt; Mug</h1><b>{n}</b>")
    (posted,) = world.webhooks()
    smtp.stop()
    assert "Mug: n 1 → 2" in posted["message"]
    (mail,) = inbox
    assert mail["Subject"] == "s: 1 change"
    assert "Mug: n 1 → 2" in mail.get_body(["plain"]).get_content()
    assert "<img" not in mail.get_body(["html", "plain"]).get_content()


def test_a_failed_delivery_keeps_its_secret(world, monkeypatch):
    monkeypatch.setenv("SCRAPLINE_SECRET_URL", "gopher://hunter2-token")
    world.apply('notify: [{webhook: "${secret:URL}"}, "${secret:URL}"]')
    for page in "ab":
        change(world, page)
    assert world.deliver()["retrying"] == 2
    assert "hunter2" not in str(list(world.db.runs.find()))


def test_one_items_history_and_the_exports(world, site):
    world.apply("items: $[*]\nkey: id")
    change(world, [{"id": 1, "v": -1}])
    change(world, [{"id": 1, "v": -2}, {"id": 2, "v": "=1+1", "later": 'a,"b"\né'}])
    last = change(
        world,
        [
            {"id": 1, "v": {"amount": "-3.50", "currency": "EUR"}},
            {"id": 2, "v": "=1+1", "later": 'a,"b"\né'},
        ],
    )
    scrap = world.scrap()

    def table(**options):
        text = "".join(export(world.db, scrap, "csv", **options))
        assert text.startswith("\ufeff")
        return list(csv.reader(io.StringIO(text[1:], newline="")))

    assert table() == [
        ["id", "v", "v.currency", "later"],
        ["1", "-3.50", "EUR", ""],
        ["2", "'=1+1", "", 'a,"b"\né'],
    ]
    assert [row[3] for row in table(changes=True)] == ["kind", "changed", "added", "changed"]
    recent = [
        json.loads(line)
        for line in export(world.db, scrap, "jsonl", changes=True, since=last.started_at)
    ]
    assert [entry["old"] for entry in recent] == [-2]
    assert [len(run.changes) for run in history.changed_runs(world.db, scrap, key="1")] == [1, 1]


def test_a_failed_run_keeps_its_page_until_it_expires(world, site):
    world.apply("fields: {n: .gone}")
    (key,) = world.run().evidence
    artifacts = world.worker.artifacts
    assert artifacts.get(key) == b"<h1>Hello</h1>"
    os.utime(Path(artifacts.locate(key)).parent, (0, 0))
    world.run()
    assert artifacts.get(key) is None


def test_a_page_that_is_always_lost_does_not_hide_additions_on_the_others(world, site):
    world.apply(LISTING)
    for stock in (TEN, {"new": 1} | TEN):
        shelve(site, stock, broken=2)
        world.run()
    assert told(world) == [("changed", "new added")]


def test_a_delivery_that_keeps_killing_the_notifier_is_given_up(world, site):
    world.apply(HOOK)
    for page in "ab":
        change(world, page)
    world.db.runs.update_one({"changed": True}, {"$set": {"deliveries.0.tries": 100}})
    assert (world.deliver()["failed"], site.hits("/hook")) == (1, [])


def numbered(site, pages, end):
    site["/"] = lambda request: [*pages, end][min(int(request.query.get("p", 1)) - 1, len(pages))]


NUMBERED = HOOK + "pages: {param: p}\nretry: {attempts: 1}\n"
DOCUMENTS = [f"<html><li>{n}</li></html>" for n in "abc"]
ROWS = [{"rows": [n]} for n in "abc"]
FAULTS = [
    ("li", DOCUMENTS, "<p>No results</p>", "<h1>Sorry, something went wrong</h1>"),
    ("li", DOCUMENTS, Reply("", 404), ""),
    ("$.rows[*]", ROWS, {"rows": []}, {"message": "The index is being rebuilt"}),
    ("li", DOCUMENTS, "<p>No results</p>", "<title>Server Error</title>Sorry."),
    ("$.rows[*].n", [{"rows": [{"n": n}]} for n in "abc"], {"rows": []}, {"rows": [], "error": 1}),
    ("$.rows", ROWS, {"rows": []}, Reply("", 400)),
]


@pytest.mark.parametrize(("items", "pages", "end", "fault"), FAULTS)
def test_a_broken_numbered_page_is_lost_and_not_the_end(world, site, items, pages, end, fault):
    world.apply(f"{NUMBERED}items: {items}")
    for served in (pages, [pages[0], fault, pages[2]], pages):
        numbered(site, served, end)
        world.run()
    assert ([run.partial for run in world.runs()], told(world)) == ([False, True, False], [])
    numbered(site, pages[:2], end)
    world.run()
    assert told(world) == [("changed", "None removed")]


@pytest.mark.parametrize(("items", "pages", "end", "fault"), FAULTS)
def test_a_site_may_end_its_listing_with_what_looks_like_a_fault(
    world, site, items, pages, end, fault
):
    world.apply(f"{NUMBERED}items: {items}")
    for served, last in ((pages, fault), (pages[:2], fault), (pages[:2], end)):
        numbered(site, served, last)
        assert not world.run().partial
    assert told(world) == [("changed", "None removed")]


def test_a_new_way_of_ending_can_be_accepted(world, site):
    world.apply(f"{NUMBERED}items: li")
    numbered(site, DOCUMENTS, Reply("", 404))
    world.run()
    numbered(site, DOCUMENTS, Reply("", 400))
    assert "scrapline accept" in world.run().warnings[0]
    control.accept(world.db, "s")
    assert [run.partial for run in (*world.tick(), world.run())] == [False, False]


def test_a_fault_that_cut_the_first_baseline_short_gives_no_additions(world, site):
    world.apply(f"{NUMBERED}items: li")
    numbered(site, DOCUMENTS[:1], "Something went wrong")
    assert "Page 2 is an error" in world.run().warnings[0]
    numbered(site, DOCUMENTS, "No results")
    assert (world.run().item_count, told(world)) == (3, [])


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
    assert (status(world.db)["scraps"], world.claim()) == (1, [])
    world.pass_time(days=364)
    world.claim()
    assert world.apply(HOOK + PRICE)[0].restored
    change(world, "<b>8</b>")
    assert [hook["data"]["changes"][0]["old"]["amount"] for hook in world.webhooks()] == ["9"]
    assert len(list(history.changed_runs(world.db, world.scrap()))) == 2
