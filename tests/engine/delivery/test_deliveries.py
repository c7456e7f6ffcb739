"""The outbox: every alert is sent, in order, with the same id on every try."""

import json
import threading
from datetime import timedelta

from standardwebhooks import Webhook

from scrapline.domain import limits
from scrapline.manage.why import why
from tests.support.clock import let_documents_expire
from tests.support.profile import documents_read
from tests.support.site import Reply
from tests.support.watching import HOOK, PRICE, change, told
from tests.support.world import eventually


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
    assert key not in str(
        [list(world.db.raw[name].find()) for name in ("scraps", "runs", "outbox")]
    )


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


def test_apprise_delivers_by_mail_and_by_http(world, site, inbox):
    world.apply(
        f'fields: {{name: h1, n: b}}\nnotify: ["${{secret:MAIL_URL}}", "json://127.0.0.1:{site.server_port}/hook"]'
    )
    for n in "12":
        change(world, f"<h1>&lt;img src=x&gt; Mug</h1><b>{n}</b>")
    (posted,) = world.webhooks()
    assert "Mug: n 1 → 2" in posted["title"]
    (mail,) = inbox
    assert mail["Subject"] == "s: ‹img src=x› Mug: n 1 → 2"
    for kind in ("plain", "html"):
        assert all(part in mail.get_body([kind]).get_content() for part in ("Mug", "n 1 → 2"))
    assert "<img" not in mail.get_body(["html", "plain"]).get_content()


def test_a_failed_delivery_keeps_its_secret(world, monkeypatch):
    monkeypatch.setenv("SCRAPLINE_SECRET_URL", "gopher://hunter2-token")
    world.apply('notify: [{webhook: "${secret:URL}"}, "${secret:URL}"]')
    for page in "ab":
        change(world, page)
    assert world.deliver()["retrying"] == 2
    assert "hunter2" not in str([*world.db.runs.find(), *world.db.outbox.find()])


def test_a_delivery_that_keeps_killing_the_notifier_is_given_up(world, site):
    world.apply(HOOK)
    for page in "ab":
        change(world, page)
    world.db.outbox.update_one({}, {"$set": {"unended": 100}})
    assert (world.deliver()["failed"], site.hits("/hook")) == (1, [])


def test_a_failing_notice_that_was_given_up_is_told_again_to_that_channel(world, site):
    site["/fine"], site["/hook"] = "", Reply("", 503)
    world.apply(
        PRICE + "retry: {attempts: 1}\nnotify: [{webhook: SITE/hook}, {webhook: SITE/fine}]"
    )
    world.run()
    world.deliver()
    world.pass_time(days=31)
    let_documents_expire(world.db, world.now + timedelta(days=31))
    assert world.deliver()["failed"] == 1
    site["/hook"] = ""
    for _ in range(2):
        world.run()
    assert told(world) == [("failing",)]
    assert len(site.hits("/fine")) == 1


def test_the_reads_for_a_backlog_grow_with_its_length(world, site, monkeypatch):
    # Its looks for other channels go by the clock, so a slow machine would make more of them.
    monkeypatch.setattr("scrapline.engine.delivery.notify._LOOK_AGAIN_SECONDS", 600)
    world.apply(HOOK)
    for number in range(151):
        change(world, f"Page {number}")
    with documents_read(world.db) as read:
        assert world.deliver()["sent"] == 150
    assert read["outbox"] < 10 * 150
    sent = [json.loads(post.body)["data"]["changes"][0]["new"] for post in site.hits("/hook")]
    assert sent == [f"Page {number}" for number in range(1, 151)]


def test_a_live_channel_does_not_wait_for_192_that_hang(world, site):
    site["/dead"] = site.held("")
    channels = [f"{{webhook: 'SITE/dead?{n}'}}" for n in range(192)] + ["{webhook: SITE/hook}"]
    names = [f"s{n}" for n in range(0, 193, 8)]
    world.apply(
        "---\n".join(
            f"name: {name}\nnotify: [{', '.join(channels[8 * n : 8 * n + 8])}]\n"
            for n, name in enumerate(names)
        )
    )
    for page in "ab":
        site["/"] = page
        for name in names:
            world.run(name)
    sender = threading.Thread(target=world.deliver)
    sender.start()
    eventually(lambda: site.hits("/hook") and len(site.hits("/dead")) == 192)
    assert world.db.outbox.count_documents({"error": {"$type": "string"}}) == 0  # none timed out
    site.released.set()
    sender.join()


def test_a_huge_run_gives_each_webhook_a_body_within_the_limit(world, site):
    hooks = ", ".join(f"{{webhook: 'SITE/hook?{n}'}}" for n in range(5))
    world.apply(f"items: $[*]\nkey: id\nnotify: [{hooks}]")
    for value in range(2):
        change(world, [{"id": n} | dict.fromkeys("abcde", value) for n in range(10_000)])
    assert world.deliver()["sent"] == 5
    for post in site.hits("/hook"):
        data = json.loads(post.body)["data"]
        assert len(post.body) <= limits.WEBHOOK_BYTES
        assert len(data["changes"]) + data["omitted"] == 50_000


def test_a_damaged_delivery_fails_alone(world):
    world.apply(HOOK)
    for page in "abc":
        change(world, page)
    world.db.outbox.update_one({"fence": 2}, {"$set": {"content": b"?"}})
    assert world.deliver() == {"sent": 1, "retrying": 0, "failed": 1}
    assert "damaged" in world.runs()[1].deliveries[0].error
