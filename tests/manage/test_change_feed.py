"""The feed for scripts misses nothing and repeats nothing."""

import json
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from threading import Event

import pytest

from scrapline.domain.changes.change_ids import Bookmark
from scrapline.domain.errors import BadInputError
from scrapline.manage import control, history
from scrapline.manage.change_feed import changes_after
from scrapline.manage.export import export
from scrapline.results.builders import run_info
from scrapline.store import projections
from tests.support.watching import HOOK, change

ROWS = "items: $[*]\nkey: id\n"


class Script:
    """It reads one change at a time, and remembers only the last id."""

    def __init__(self, world, scraps=None):
        self.world, self.scraps, self.last = world, scraps, "0"

    def poll(self):
        found = []
        while more := list(
            islice(changes_after(self.world.db, self.scraps, Bookmark.of(self.last)), 1)
        ):
            found.append(f"{more[0].scrap} {more[0].new}")
            self.last = more[0].id
        return found


@pytest.fixture
def two(world):
    world.apply("---\n".join(f"name: {name}\nurl: SITE/{name}\n{ROWS}" for name in "ab"))
    for name in "ab":
        offer(world, name, 1, 1)
        world.run(name)
    return world


def offer(world, name, *prices):
    world.site[f"/{name}"] = [{"id": n, "price": price} for n, price in enumerate(prices)]


def test_a_run_that_finishes_after_a_later_one_is_not_missed(two):
    script, only_b = Script(two), Script(two, [two.scrap("b")])
    arrived, released = Event(), Event()

    def slowly(_request):
        arrived.set()
        released.wait(30)
        return [{"id": 0, "price": 2}, {"id": 1, "price": 3}]

    two.site["/a"] = slowly
    offer(two, "b", 4, 1)
    with ThreadPoolExecutor() as threads:
        slow = threads.submit(two.run, "a")
        assert arrived.wait(30)
        two.run("b")
        early = script.poll()
        assert only_b.poll() == ["b 4"]
        released.set()
        slow.result()
    assert early + script.poll() == ["a 2", "a 3", "b 4"]
    assert script.poll() == only_b.poll() == []


def test_a_worker_that_dies_after_its_record_delays_and_repeats_nothing(two, monkeypatch):
    script = Script(two)
    offer(two, "a", 2, 1)
    offer(two, "b", 3, 1)
    with monkeypatch.context() as dying, pytest.raises(ZeroDivisionError):
        dying.setattr(projections, "project", lambda *_: 1 / 0)
        two.run("a")
    two.run("b")
    assert script.poll() == ["a 2", "b 3"]
    two.pass_time(minutes=5)
    two.tick()
    assert two.items("a")[0]["price"] == 2 and script.poll() == []


def test_a_claim_holds_the_feed_until_it_has_run(two):
    script = Script(two)
    control.queue_run(two.db, "a")
    (claim,) = two.claim()
    offer(two, "a", 2, 1)
    offer(two, "b", 3, 1)
    two.run("b")
    assert script.poll() == []
    two.start(claim)
    assert script.poll() == ["b 3", "a 2"]


def test_runs_of_one_instant_and_one_that_has_expired_keep_their_places(two):
    for name in "ab":
        offer(two, name, 2, 3)
    first, _ = two.run("a"), two.run("b")
    two.db.runs.update_many({"changed": True}, {"$set": {"started_at": first.started_at}})
    script = Script(two)
    assert sorted(script.poll()) == ["a 2", "a 3", "b 2", "b 3"]
    two.db.runs.delete_one({"_id": Bookmark.of(script.last).run_id})
    offer(two, "a", 2, 5)
    two.run("a")
    assert script.poll() == ["a 5"]
    for wrong in ("", "7", script.last[:-12] + "0" * 12):
        with pytest.raises(BadInputError, match="from the beginning"):
            list(changes_after(two.db, None, Bookmark.of(wrong)))


def test_a_change_has_one_id_and_its_rules_everywhere(world):
    world.apply(ROWS + HOOK + "alerts: [price drops]")
    change(world, [{"id": "a", "price": 5}, {"id": "b", "price": 5}])
    run = change(world, [{"id": "a", "price": 6}, {"id": "b", "price": 4}])
    scraps = [world.scrap()]
    rise, drop = told = [(one.id, one.rules) for one in history.changes(world.db, scraps)]
    assert (rise[1], drop[1]) == ([], ["price drops"]) and rise[0] != drop[0]
    assert [(one.id, one.rules) for one in run_info(run).changes] == told
    assert [(one.id, one.rules) for one in history.changes(world.db, scraps, key="b")] == [drop]
    world.db.history.update_many({}, {"$unset": {"rules": ""}})  # as before format 3
    assert [one.rules for one in history.changes(world.db, scraps, key="b")] == [drop[1]]
    lines = map(json.loads, export(world.db, scraps, "jsonl", of="changes"))
    assert [(one["id"], one["rules"]) for one in lines] == told
    assert drop[0] in "".join(export(world.db, scraps, "csv", of="changes"))
    (hook,) = world.webhooks()
    assert [(one["id"], one["rules"]) for one in hook["data"]["changes"]] == [drop]
