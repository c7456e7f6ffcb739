"""Being a good sender: one at a time, patient, and heeding what the receiver says."""

import json
import threading
import time

import pytest

from scrapline.manage.health import check_channels
from scrapline.manage.why import why
from tests.support.site import Reply
from tests.support.world import eventually

HOOK = "notify: [{webhook: SITE/hook}]\n"


def queue(world, yaml=HOOK, scraps=1, pages="ab"):
    """Leaves each scrap with one delivery fewer than there are pages."""
    world.apply(f"each: {{n: {list(range(scraps))}}}\n{yaml}")
    for page in pages:
        world.site["/"] = page
        for n in range(scraps):
            world.run(f"s/{n}")


def test_a_channel_has_one_sender_and_wakes_no_other(world, site):
    queue(world, scraps=3)
    site["/hook"] = site.held("")
    first = threading.Thread(target=world.deliver)
    first.start()
    assert site.arrived.wait(30)
    assert world.claim().notified == 0
    assert (world.deliver()["sent"], len(site.hits("/hook"))) == (0, 1)
    site.released.set()
    first.join()
    assert (len(site.hits("/hook")), world.db.channels.count_documents({})) == (3, 0)


def test_a_notifier_that_waits_on_one_channel_takes_up_another(world, site):
    site["/slow"] = site.held("")
    queue(world, "notify: [{webhook: SITE/slow}]")
    sender = threading.Thread(target=world.deliver)
    sender.start()
    assert site.arrived.wait(30)
    queue(world, pages="c")
    eventually(lambda: site.hits("/hook"), 25)
    site.released.set()
    sender.join()


@pytest.mark.parametrize(
    ("channel", "seconds"), [("json://127.0.0.1:PORT/hook", 5), ("{webhook: SITE/hook}", 14)]
)
def test_a_slow_receiver_gets_a_message_once(world, site, channel, seconds):
    queue(world, f"notify: [{channel.replace('PORT', str(site.server_port))}]")
    site["/hook"] = lambda _: time.sleep(seconds) or ""
    assert world.deliver() == {"sent": 1, "retrying": 0, "failed": 0}


def test_a_webhook_that_is_gone_is_sent_nothing_until_it_is_tested(world, site):
    queue(world, pages="abc")
    site["/hook"] = Reply("", 410)
    assert world.deliver() == {"sent": 0, "retrying": 1, "failed": 0}
    queue(world, pages="d")
    world.pass_time(days=2)
    assert (world.deliver()["retrying"], len(site.hits("/hook"))) == (1, 1)
    assert "410 Gone" in why(world.db, "s/0")[-1]
    site["/hook"] = ""
    assert all(c.ok for c in check_channels(world.db, [world.scrap("s/0")], world.worker.secrets))
    assert world.deliver()["sent"] == 3


def test_a_new_address_in_the_secret_is_not_gone(world, site, monkeypatch):
    site["/old"] = Reply("", 410)
    for path, pages, sent in (("old", "ab", 0), ("hook", "c", 2)):
        monkeypatch.setenv("SCRAPLINE_SECRET_URL", f"{site.url}/{path}")
        queue(world, 'notify: [{webhook: "${secret:URL}"}]', pages=pages)
        world.pass_time(minutes=1)
        assert world.deliver()["sent"] == sent


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_rests_the_whole_channel(world, site, status):
    queue(world, scraps=3)
    site["/hook"] = Reply("", status, {"Retry-After": "7200"})
    assert world.deliver()["retrying"] == 1
    site["/hook"] = ""
    world.pass_time(minutes=118)
    assert (world.claim().notified, world.deliver()["sent"]) == (0, 0)
    world.pass_time(minutes=2)
    assert world.deliver()["sent"] == 3


@pytest.mark.parametrize("word", ["чайник", "電気ケトル", "🫖☕"])
def test_a_long_message_to_ntfy_is_shortened_by_bytes(world, site, word):
    world.apply(f"items: li\nnotify: ['ntfy://127.0.0.1:{site.server_port}/topic?mode=private']")
    for count in (1, 300):
        site["/"] = "".join(f"<li>{word * 8} {n}" for n in range(count))
        world.run()
    assert world.deliver()["sent"] == 1
    post = site.log[-1]
    message = json.loads(post.body)["message"]
    assert (post.method, "more, of 299 changes" in message) == ("POST", True)
    assert 1500 < len(message.encode()) <= 4096
