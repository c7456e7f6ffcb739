"""Upgrading a database that the release of stored format 2 was using.

That release wrote the samples. The worker of `died` had recorded its run and got no further.
"""

import base64
import json
import zlib
from datetime import UTC, datetime

import pytest

from scrapline.manage.versions import items_at
from scrapline.store import migrations
from scrapline.store.migrations import to_format_3
from tests.store import samples
from tests.store.interruptions import assert_three_at_once_agree, writes_killed_after
from tests.support.clock import let_documents_expire

KEY = "k3yOfTheSampleShop77"


@pytest.fixture
def shown(world, site):
    found = json.loads(samples.read("2-as-shown.json", site))
    site.pages |= found["pages"]
    for key, content in found["files"].items():
        world.artifacts.put(key, base64.b64decode(content))
    load(world)
    return found["scraps"]


def load(world):
    samples.load(world.db, "2-in-use.jsonl", world.site)
    long_over = datetime(2020, 1, 1, tzinfo=UTC)
    world.db.scraps.update_one({"name": "died"}, {"$set": {"lease.expires_at": long_over}})


def reprice(world, name, old, new):
    world.site[f"/{name}"] = world.site.pages[f"/{name}"].replace(f"€{old}<", f"€{new}<")
    return world.run(name)


def test_it_holds_the_same_items_history_and_runs(world, shown):
    assert migrations.prepare(world.db)
    for name, released in shown.items():
        assert world.items(name) == released["items"]
        if world.scrap(name).baseline.coverage.reach == "whole" and name != "died":
            assert items_at(world.db, world.scrap(name), world.now) == released["items"]
        assert [[entry.kind, entry.item] for entry in world.history(name)] == released["history"]
        assert [run.id for run in world.runs(name)] == released["runs"]


def test_the_first_runs_afterwards_report_only_what_was_still_owed(world, shown):
    migrations.prepare(world.db)
    runs = [world.run(name) for _ in range(2) for name in shown]
    assert not any(run.error or run.silent or run.met for run in runs)
    assert [(run.scrap, one.key) for run in runs for one in run.changes] == [("doubted", "b")]
    assert [item["about"] for item in world.items("followed")] == ["About a", "About b", "About c"]
    assert [one.kind for one in reprice(world, "filtered", 90, 40).changes] == ["added"]


def test_extremes_are_taken_from_history_and_then_outlive_it(world, shown):
    migrations.prepare(world.db)
    let_documents_expire(world.db, world.now.replace(year=4000))
    assert reprice(world, "lowest", 50, 40).rules_fired == []
    assert reprice(world, "lowest", 40, 9).rules_fired == ["price is lowest"]


def test_a_run_that_an_old_worker_recorded_before_it_died_is_finished(world, shown):
    world.claim()
    assert [entry.kind for entry in world.history("died")] == ["first", "first", "changed"]
    assert [one.old["price"]["amount"] for one in reprice(world, "died", 7, 6).changes] == ["7"]


def test_a_typed_credential_leaves_its_runs_and_deliveries(world, shown):
    def copies():
        queued = [zlib.decompress(one["content"]) for one in world.db.outbox.find()]
        return repr([world.db.runs.distinct("link"), queued]).count(KEY)

    assert copies() == 2
    migrations.prepare(world.db)
    assert copies() == 0


def test_it_can_be_killed_after_any_write(world, shown):
    assert writes_killed_after(world.db, lambda: load(world)) > 20


def test_it_can_run_three_times_at_once(world, shown):
    assert_three_at_once_agree(world.db, lambda: load(world))


def test_a_long_history_is_read_over_several_ticks(world, shown, monkeypatch):
    migrations.prepare(world.db)
    at_once = list(world.db.latest.find().sort("_id"))
    load(world)
    monkeypatch.setattr(to_format_3, "_ROWS_AT_ONCE", 1)
    scrap = world.db.scraps.find_one({"name": "lowest"})
    out_of_time = [to_format_3.convert(world.db, scrap, 0) is None for _ in range(3)]
    assert out_of_time == [True, True, False]
    migrations.prepare(world.db)
    assert list(world.db.latest.find().sort("_id")) == at_once
