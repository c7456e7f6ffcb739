"""Digests that say how things stand."""

import json

import pytest

from scrapline import Client
from scrapline.domain.alerts.deliveries import channel_id
from scrapline.engine.delivery import gatherer
from tests.support.site import Reply

KEYS = """items: $[*]
key: name
every: 6h
retry: {attempts: 1}
expect: {min_items: 0}
fields: {name: $.name, price: {from: $.price, type: money}, ours: {value: "OURS", type: money}}
alerts: [price < ours]
notify: [CHANNEL]
"""
HOOK = "{webhook: SITE/hook, digest: 1d}"
MAIL = '{to: "${secret:MAIL_URL}", digest: 1d}'


def watch(world, channel=HOOK, ours="50"):
    world.apply(KEYS.replace("CHANNEL", channel).replace("OURS", ours))


def prices(world, **by_name):
    world.site["/"] = [{"name": name, "price": f"€{price}"} for name, price in by_name.items()]
    assert world.run().outcome == "ok"


def next_morning(world):
    """The scrap is read again, as it would have been, before its digest is due."""
    world.pass_time(days=1)
    world.tick()
    return [one["data"] for one in world.webhooks() if one["type"] == "scrap.digest"]


def told(entries):
    return [(one["key"], one["gap"] and one["gap"]["amount"]) for one in entries]


def test_a_digest_goes_when_anything_has_moved_and_only_then(world):
    watch(world)
    prices(world, a=45, b=30, c=60)
    (first,) = next_morning(world)
    assert (told(first["standing"]), first["ended"]) == ([("b", "20"), ("a", "5")], [])
    assert first["standing"][0]["values"]["price"] == {"amount": "30", "currency": "EUR"}
    assert (first["standing"][0]["rule"], len(first["messages"])) == ("price < ours", 1)

    prices(world, a=45, b=30, c=70)
    with Client() as client:
        assert client.status().deliveries_pending == 0
    assert next_morning(world) == []

    prices(world, a=20, b=30, c=70)
    assert world.webhooks() == []
    (cut,) = next_morning(world)
    assert (told(cut["standing"]), cut["messages"]) == ([("a", "30"), ("b", "20")], [])
    assert [one["was"] for one in cut["standing"]] == [
        {"price": {"amount": "45", "currency": "EUR"}},
        {},
    ]

    prices(world, a=55, c=70)
    (last,) = next_morning(world)
    assert (last["standing"], told(last["ended"])) == ([], [("a", None), ("b", None)])
    assert [one["item"] and one["values"]["price"]["amount"] for one in last["ended"]] == [
        "55",
        None,
    ]
    assert next_morning(world) == []
    world.claim()
    assert world.db.outbox.find_one({"due_at": {"$exists": True}}) is None


def test_an_undercut_that_came_and_went_between_two_digests_has_ended(world):
    watch(world)
    for price in (60, 40, 60):
        prices(world, a=price)
    (digest,) = next_morning(world)
    assert (digest["standing"], told(digest["ended"]), len(digest["messages"])) == (
        [],
        [("a", None)],
        1,
    )


@pytest.mark.parametrize(
    ("rule", "was"),
    [("slot != none", [{"slot": "on Tuesday"}]), ("slot contains day", [])],
)
def test_a_compared_value_moves_a_digest_and_a_searched_text_does_not(world, site, rule, was):
    world.apply(f"every: 6h\nfields: {{slot: $.slot}}\nalerts: [{rule}]\nnotify: [{HOOK}]")
    for slot in ("on Tuesday", "on Friday"):
        site["/"] = {"slot": slot}
        world.run()
        digests = next_morning(world)
    assert [one["was"] for digest in digests for one in digest["standing"]] == was


def test_lowering_our_own_price_ends_an_undercut(world):
    watch(world)
    prices(world, a=45)
    next_morning(world)
    watch(world, ours="44")
    world.run()
    (digest,) = next_morning(world)
    assert [one["was"]["ours"]["amount"] for one in digest["ended"]] == ["50"]


def test_a_failing_scrap_is_neither_current_nor_ended(world, site):
    watch(world)
    prices(world, a=45, b=40)
    next_morning(world)
    prices(world, a=60, b=30)
    site["/"] = Reply("", 500)
    (digest,) = next_morning(world)
    assert [(one["key"], one["stale"], one["state"]) for one in digest["standing"]] == [
        ("b", True, "failing"), ("a", True, "failing"),
    ]  # fmt: skip
    assert (digest["ended"], digest["stale"], next_morning(world)) == ([], ["s"], [])
    prices(world, a=60, b=30)
    (digest,) = next_morning(world)
    assert (told(digest["standing"]), told(digest["ended"]), digest["stale"]) == (
        [("b", "20")],
        [("a", None)],
        [],
    )


@pytest.mark.parametrize("is_waiting", [False, True])
def test_what_ended_follows_an_edit_of_its_channel(world, site, is_waiting):
    site["/old"] = ""
    watch(world, HOOK.replace("/hook", "/old"))
    prices(world, a=45, b=40)
    next_morning(world)
    prices(world, a=60, b=40)
    if is_waiting:
        site["/old"] = Reply("", 503)
        next_morning(world)
    watch(world)
    (digest,) = next_morning(world)
    assert (told(digest["standing"]), told(digest["ended"])) == ([("b", "10")], [("a", None)])


def test_a_receiver_that_takes_only_small_bodies_gets_every_entry_once(world, site):
    watch(world)
    site["/hook"] = lambda request: Reply("", 413 if len(request.body) > 3000 else 200)
    prices(world, **{f"n{n}": n for n in range(1, 31)})
    next_morning(world)
    taken = [json.loads(hit.body)["data"] for hit in site.hits("/hook") if len(hit.body) <= 3000]
    assert [one["key"] for data in taken for one in data.get("standing", ())] == [
        f"n{n}" for n in range(1, 31)
    ]
    assert sum(len(one["data"]["changes"]) for data in taken for one in data["messages"]) == 30


def test_a_chat_keeps_what_moved_when_it_has_no_room_for_all(world, site):
    watch(world, f'{{to: "{site.url.replace("http", "json")}/chat", digest: 1d}}')
    site["/chat"] = ""
    many = {f"n{n}": n / 10 for n in range(1, 301)}
    for price in (49, 48):
        prices(world, **many, **{"<@all>": price})
        next_morning(world)
    sent = json.loads(site.hits("/chat")[-1].body)
    assert sent["title"] == "Digest: 301 standing (1 moved)"
    assert sent["message"].startswith("Standing: price < ours\n• n1 at ")
    assert "‹＠all› at " in sent["message"]
    assert "price 48 EUR, ours 50: 2 EUR under. price 49 → 48 EUR" in sent["message"]
    assert sent["message"].endswith(f"… and {301 - sent['message'].count('•')} more")


def test_digests_that_waited_go_as_one_with_all_that_ended(world, inbox, monkeypatch):
    watch(world, MAIL)
    prices(world, a=45, **{"<b>": 40, "c": 30})
    next_morning(world)
    monkeypatch.delenv("SCRAPLINE_SECRET_MAIL_URL")
    prices(world, a=60, **{"<b>": 40, "c": 30})
    next_morning(world)
    monkeypatch.setenv("SCRAPLINE_SECRET_MAIL_URL", inbox.url)
    prices(world, a=60, **{"<b>": 35, "c": 70})
    next_morning(world)
    _, both = inbox
    assert both["Subject"] == "1 standing (1 moved), 1 ended, 1 ended earlier"
    assert "&lt;b&gt;" in both.get_body(["html"]).get_content()
    assert "price 45 → 60 EUR" in both.get_body(["plain"]).get_content()


def stall_once(monkeypatch, meanwhile):
    """A sender stops once it has seen how things stand, for longer than it holds its channel."""
    survey = gatherer.survey

    def stalling(*arguments):
        seen = survey(*arguments)
        monkeypatch.setattr(gatherer, "survey", survey)
        meanwhile(channel_id(arguments[1]))
        return seen

    monkeypatch.setattr(gatherer, "survey", stalling)


def gather_now(world, channel):
    world.db.outbox.update_many({"due_at": {"$exists": True}}, {"$set": {"due_at": world.now}})
    gatherer.gather(world.db, channel, "digest", world.now)


def test_a_stalled_sender_leaves_a_reminder_that_was_set_anew(world, monkeypatch):
    def meanwhile(channel):
        gather_now(world, channel)
        prices(world, a=30, b=80)

    watch(world)
    prices(world, a=45, b=60)
    next_morning(world)
    prices(world, a=45, b=70)
    stall_once(monkeypatch, meanwhile)
    digests = next_morning(world) + next_morning(world)
    assert [told(one["standing"]) for one in digests] == [[("a", "20")]]


def test_what_a_stalled_sender_tells_too_late_is_put_right(world, monkeypatch):
    def meanwhile(channel):
        prices(world, a=45)
        gather_now(world, channel)

    watch(world)
    prices(world, a=45)
    next_morning(world)
    prices(world, a=30)
    stall_once(monkeypatch, meanwhile)
    digests = next_morning(world) + next_morning(world)
    assert told(digests[-1]["standing"]) == [("a", "5")]


def test_a_sender_that_dies_after_clearing_a_reminder_loses_nothing_held_back(
    world, site, monkeypatch
):
    def clear_and_die(*arguments):
        clear(*arguments)
        raise SystemExit

    watch(world)
    prices(world, a=45)
    next_morning(world)
    prices(world, a=60)
    site["/"] = Reply("", 500)
    world.run()
    clear = gatherer.reminders.clear
    with monkeypatch.context() as patched, pytest.raises(SystemExit):
        patched.setattr(gatherer.reminders, "clear", clear_and_die)
        gather_now(world, world.db.outbox.find_one({"reminded": {"$ne": None}})["channel_id"])
    prices(world, a=60)
    (digest,) = next_morning(world)
    assert told(digest["ended"]) == [("a", None)]
