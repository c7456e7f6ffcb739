"""A delivery waits for its channel, follows an edit of it, and fits what the receiver takes."""

import json
from datetime import timedelta

import pytest

from scrapline.manage import control
from scrapline.manage.status import status
from tests.support.clock import let_documents_expire
from tests.support.site import Reply
from tests.support.watching import HOOK, change

TYPO = "notify: [{webhook: SITE/hoook}]\n"


def changes(world, pages, yaml=HOOK):
    world.apply(yaml)
    return [change(world, page) for page in pages]


def news(bodies):
    return [entry["new"] for body in bodies for entry in body["data"]["changes"]]


def chat(site, keys=""):
    return f"notify: [{{to: 'json://127.0.0.1:{site.server_port}/hook'{keys}}}]\n"


def test_a_channel_that_is_down_for_weeks_gets_every_change_in_order(world, site):
    changes(world, "abc")
    site["/hook"] = Reply("", 500)
    for _ in range(120):
        assert world.deliver() == {"sent": 0, "retrying": 1, "failed": 0}
        world.pass_time(hours=3)
    change(world, "d")
    assert status(world.db).deliveries_overdue == 1
    site["/hook"] = ""
    assert news(world.webhooks()) == ["b", "c", "d"]
    assert status(world.db).deliveries_overdue == 0


@pytest.mark.parametrize("how", ["its run expires", "its scrap is removed"])
def test_it_is_given_up_when(world, site, how):
    changes(world, "ab")
    site["/hook"] = Reply("", 500)
    world.deliver()
    world.pass_time(days=2)
    if how == "its run expires":
        let_documents_expire(world.db, world.now + timedelta(days=366))
    else:
        control.remove(world.db, "s")
    assert world.deliver()["failed"] == 1


@pytest.mark.parametrize(("is_a_chat", "refusal"), [(False, 422), (False, 403), (True, 400)])
def test_messages_that_are_refused_for_a_day_let_the_others_pass(world, site, is_a_chat, refusal):
    taken = []

    def receive(request):
        if b"spam" in request.body:
            return Reply("", refusal)
        taken.append(request.body.decode())
        return ""

    site["/hook"] = receive
    changes(world, ["start", "spam", "good1", "good2", "good3"], chat(site) if is_a_chat else HOOK)
    assert world.deliver()["sent"] == 0
    world.pass_time(hours=24)
    for _ in range(3):
        world.pass_time(hours=1)
        world.deliver()
    assert (len(taken), status(world.db).deliveries_pending) == (2, 2)
    site["/hook"] = ""
    world.pass_time(hours=1)
    assert world.deliver()["sent"] == 2


def test_a_corrected_webhook_gets_what_waited_at_once_with_the_same_ids(world, site):
    runs = changes(world, "abc", TYPO)
    world.deliver()
    world.apply(HOOK)
    change(world, "d")
    assert news(world.webhooks()) == ["b", "c", "d"]
    assert site.hits("/hook")[0].headers["webhook-id"] == runs[1].deliveries[0].id
    assert len(site.hits("/hoook")) == 1
    assert [d.state for run in world.runs() for d in run.deliveries] == ["sent"] * 3


def test_a_run_that_began_before_the_edit_is_rerouted_too_and_not_overtaken(world, site):
    changes(world, "a", TYPO)
    site["/"] = lambda _: world.apply(HOOK) and "b"
    world.run()
    change(world, "c")
    assert (news(world.webhooks()), site.hits("/hoook")) == (["b", "c"], [])


def test_only_the_edited_channel_gets_it_again(world, site):
    site["/other"] = ""
    changes(world, "ab", "notify: [{webhook: SITE/hoook}, {webhook: SITE/other}]")
    world.deliver()
    world.apply("notify: [{webhook: SITE/other}, {webhook: SITE/hook}]")
    assert (news(world.webhooks()), len(site.hits("/other"))) == (["b"], 1)


def test_a_webhook_that_becomes_a_chat_gets_words(world, site):
    changes(world, ["one", "two"], TYPO)
    world.apply(chat(site))
    (posted,) = world.webhooks()
    assert "+ two" in posted["message"]


def test_a_removed_channel_is_sent_nothing_and_one_added_later_gets_it(world, site):
    changes(world, "ab", TYPO)
    world.apply("")
    world.deliver()
    assert (site.hits("/hoook"), status(world.db).deliveries_pending) == ([], 0)
    world.apply(HOOK)
    assert news(world.webhooks()) == ["b"]


def test_a_digest_that_waits_is_shared_out_when_one_of_its_scraps_is_edited(world, site):
    def digest(path):
        return f"notify: [{{webhook: SITE/{path}, digest: hourly}}]\n"

    world.apply(f"name: a\n{digest('down')}---\nname: b\n{digest('down')}")
    for page in "12":
        site["/"] = page
        world.run("a"), world.run("b")
    world.pass_time(hours=2)
    assert world.deliver()["retrying"] == 1
    world.apply(f"name: a\n{digest('hook')}")
    site["/down"] = ""
    assert world.deliver()["sent"] == 2
    for path, scrap in (("/hook", "a"), ("/down", "b")):
        messages = json.loads(site.hits(path)[-1].body)["data"]["messages"]
        assert [message["data"]["scrap"] for message in messages] == [scrap]


def test_a_person_gets_the_backlog_as_one_message(world, site):
    changes(world, ["<b>1</b>", "<b>2</b>"], chat(site) + "fields: {n: b}")
    site["/hook"] = Reply("", 503)
    world.deliver()
    for page in ("<b>1</b>", "<b>3</b>"):
        change(world, page)
    world.pass_time(days=3)
    site["/hook"] = ""
    (posted,) = world.webhooks()
    assert posted["title"] == "3 changes in s"
    moves = [line.partition(",")[0] for line in posted["message"].splitlines() if "→" in line]
    assert moves == ["s: n 1 → 2", "s: n 2 → 1", "s: n 1 → 3"]
    assert status(world.db).deliveries_pending == 0


def test_a_burst_is_one_message_that_names_the_scraps_that_do_not_fit(world, site):
    world.apply(f"each: {{n: {list(range(10, 30))}}}\n{chat(site)}")
    for page in ("old " * 40, "new " * 40):
        site["/"] = page
        for n in range(10, 30):
            world.run(f"s/{n}")
    (posted,) = world.webhooks()
    assert posted["title"] == "20 changes in 20 scraps"
    assert [n for n in range(10, 30) if f"s/{n}" not in posted["message"]] == []


@pytest.mark.parametrize("keys", ["", ", digest: 1m"])
def test_after_a_413_every_change_arrives_once_in_smaller_bodies(world, site, keys):
    taken = {}

    def receive(request):
        if len(request.body) > 20_000:
            return Reply("", 413)
        taken[request.headers["webhook-id"]] = json.loads(request.body)
        return ""

    site["/hook"] = receive
    pages = [[{"id": n, "v": f"{v}{n}" * 20} for n in range(300)] for v in "abc"]
    changes(world, pages, f"items: $[*]\nkey: id\nnotify: [{{webhook: SITE/hook{keys}}}]")
    world.pass_time(minutes=2)
    assert world.deliver()["retrying"] == 0
    bodies = [one for body in taken.values() for one in body["data"].get("messages", [body])]
    assert news(bodies) == [item["v"] for page in pages[1:] for item in page]


def test_one_change_that_is_too_large_is_cut_round_its_difference(world, site):
    site["/hook"] = lambda request: Reply("", 413 if len(request.body) > 20_000 else 200)
    changes(world, [f"{'word ' * 9000}within {days} days{' word' * 9000}" for days in (30, 5)])
    (entry,) = world.webhooks()[-1]["data"]["changes"]
    assert ("within 30 days" in entry["old"], "within 5 days" in entry["new"]) == (True, True)
    assert world.runs()[-1].deliveries[0].state == "sent"


def test_a_2xx_counts_whatever_its_body(world, site):
    changes(world, "ab")
    site["/hook"] = Reply("not gzip", 200, {"Content-Encoding": "gzip"})
    assert world.deliver()["sent"] == 1


def test_each_channel_hears_once_that_the_database_is_filling(world, site):
    world.apply(f"each: {{n: [1, 2]}}\n{HOOK}---\nname: b\n{chat(site, ', digest: 1d')}")
    control.limits(world.db, database_mb=100)

    def types_after_ticks():
        world.claim(), world.claim()
        return sorted(body.get("title") or body["type"] for body in world.webhooks())

    assert types_after_ticks() == []
    for _ in range(2):
        control.limits(world.db, database_mb=1)
        world.db.probes.insert_one({"filler": "x" * 800_000})
        assert types_after_ticks() == ["Scrapline's database is filling up", "database.filling"]
        assert types_after_ticks() == []
        control.limits(world.db, database_mb=100)
        assert types_after_ticks() == []
    assert "rm NAME --purge" in site.hits("/hook")[0].body.decode()
