"""Upgrading a database that the release of stored format 1 was using.

That release wrote the samples: `1-in-use` while one of its workers was fetching, `1-late-writes`
when that worker finished, and `1-as-shown` is what it then printed and sent.
"""

import json
from datetime import UTC, datetime, timedelta

import pytest

from scrapline.domain.errors import UnavailableError
from scrapline.files.reader import read_text
from scrapline.manage import history
from scrapline.manage.versions import items_at
from scrapline.results.as_json import to_json
from scrapline.results.builders import run_info
from scrapline.store import migrations, schema
from tests.store import samples
from tests.store.interruptions import assert_three_at_once_agree, stored, writes_killed_after
from tests.support.clock import let_documents_expire


@pytest.fixture
def shown(site):
    found = json.loads(samples.read("1-as-shown.json", site))
    site.pages |= found["pages"]
    return found


def in_use(world):
    samples.load(world.db, "1-in-use.jsonl", world.site)
    live = {"$set": {"lease.expires_at": datetime.now(UTC) + timedelta(minutes=5)}}
    world.db.scraps.update_one({"name": "running"}, live)


def let_the_old_worker_finish(world):
    for collection, document in samples.documents("1-late-writes.jsonl", world.site):
        world.db.raw[collection].replace_one({"_id": document["_id"]}, document, upsert=True)


def idle(world):
    in_use(world)
    let_the_old_worker_finish(world)


def without(later, record):
    """The release's changes lacked those keys."""
    changes = [{k: v for k, v in one.items() if k not in later} for one in record["changes"]]
    return record | {"changes": changes}


def assert_nothing_is_lost(world, shown):
    for name, released in shown["scraps"].items():
        # The release also listed the items that had left a feed's window.
        assert world.items(name) == released["items"][: 2 if name == "feed" else None]
        runs = (to_json(run_info(run)) for run in world.runs(name))
        assert [without(("id", "rules", "passages"), run) for run in runs] == released["runs"]
    world.pass_time(hours=2)
    world.deliver()
    posts = world.site.hits("/hook")
    assert len(posts) == len(shown["pending"]) == 5
    for post in posts:
        body = json.loads(post.body)
        body["data"] = without(("id", "passages"), body["data"])
        assert body == shown["pending"][post.headers["webhook-id"]]
    assert {post.headers["webhook-id"] for post in posts} == shown["pending"].keys()


def story(world, name, key=None):
    rows = history.rows(world.db, [world.scrap(name)], key=key)
    return [(row["kind"], row["item"]["price"]["amount"]) for row in rows]


def test_it_holds_the_same_items_changes_runs_and_deliveries(world, shown):
    idle(world)
    migrations.prepare(world.db)
    assert_nothing_is_lost(world, shown)


def test_history_is_built_from_the_runs_and_the_baselines(world, shown):
    idle(world)
    migrations.prepare(world.db)
    assert story(world, "listing", "a") == [("first", "1")]
    assert story(world, "listing", "b") == [("first", "2"), ("changed", "20"), ("changed", "21")]
    assert story(world, "listing", "c") == [("first", "3"), ("removed", "3"), ("added", "30")]
    assert story(world, "product") == [("first", "9.50")]
    let_documents_expire(world.db, world.now.replace(year=4000))
    assert sorted(amount for _, amount in story(world, "listing")) == ["1", "21", "30", "4"]


def test_the_first_runs_afterwards_report_a_real_change_and_nothing_else(world, site, shown):
    idle(world)
    migrations.prepare(world.db)
    site["/product"] = shown["pages"]["/product"].replace("9.50", "8.00")
    site["/failing"] = "<b>€7</b>"
    runs = {name: world.run(name) for name in shown["scraps"]}
    assert {run.outcome for run in runs.values()} == {"ok"}
    assert not any(run.silent or run.warnings for run in runs.values())
    assert [(name, c.old) for name, run in runs.items() for c in (*run.changes, *run.met)] == [
        ("product", {"price": {"amount": "9.50", "currency": "EUR"}})
    ]
    assert [(name, d.type) for name, run in runs.items() for d in run.deliveries] == [
        ("product", "scrap.changed"),
        ("failing", "scrap.recovered"),
    ]


def test_an_edit_straight_afterwards_keeps_the_baseline(world, site, shown):
    idle(world)
    migrations.prepare(world.db)
    world.apply(
        "name: running\nurl: http://127.0.0.1/running\nproxy: SITE\n"
        "fields: {price: {from: [b, i], type: money}}"
    )
    site["/running"] = "<i>€5</i>"
    assert [change.old["price"]["amount"] for change in world.run("running").changes] == ["9"]


def test_a_run_that_an_old_worker_finishes_meanwhile_is_not_lost(world, shown):
    in_use(world)
    world.claim()
    with pytest.raises(UnavailableError, match="waits for any run"):
        schema.prepare(world.db)
    assert world.scrap("running").lease
    let_the_old_worker_finish(world)
    world.claim()
    assert "upgrade" not in world.db.meta.find_one()
    assert_nothing_is_lost(world, shown)
    assert story(world, "running") == [("first", "10"), ("changed", "9")]


def test_a_run_that_an_old_worker_recorded_before_it_died_is_settled(world, shown):
    in_use(world)
    world.claim()
    late = dict(samples.documents("1-late-writes.jsonl", world.site))
    world.db.runs.insert_one(late["runs"] | {"items": late["latest"]["items"]})
    world.pass_time(minutes=6)
    world.claim()
    assert_nothing_is_lost(world, shown)
    assert (world.scrap("running").lease, world.run("running").changes) == (None, ())


@pytest.fixture
def uninterrupted(world):
    idle(world)
    migrations.prepare(world.db)
    return stored(world.db)


def test_it_can_be_killed_after_any_write(world, shown):
    assert writes_killed_after(world.db, lambda: idle(world)) > 40
    assert_nothing_is_lost(world, shown)


def test_it_can_run_three_times_at_once(world):
    assert_three_at_once_agree(world.db, lambda: idle(world))


def test_one_that_runs_out_of_time_lets_nothing_run_until_it_is_done(world, uninterrupted):
    idle(world)
    assert not migrations.prepare(world.db, seconds=0)
    with pytest.raises(UnavailableError, match="being upgraded"):
        schema.prepare(world.db)
    assert migrations.prepare(world.db)
    assert stored(world.db) == uninterrupted


def test_a_command_upgrades_the_database_that_it_is_pointed_at(world, cli, shown):
    idle(world)
    assert cli("items", "listing", "--json").lines == shown["scraps"]["listing"]["items"]
    assert world.db.meta.find_one()["format"] > 1


def test_the_same_keys_are_stored_as_the_same_spec(world):
    """Or the first `apply` after an upgrade would look like an edit of every scrap."""
    for collection, document in samples.documents("1-in-use.jsonl", world.site):
        if collection == "scraps":
            written = {"name": "s"} | json.loads(document["spec"])
            (loaded,) = read_text(json.dumps(written), "s")
            assert (loaded.spec.json, loaded.spec.shape) == (
                document["spec"],
                document["baseline"]["shape"],
            )


def test_its_history_gives_the_items_of_the_present(world, shown):
    idle(world)
    migrations.prepare(world.db)
    for name in shown["scraps"]:
        if items := world.items(name):
            # The release did not note when an item left a feed's window.
            then = items_at(world.db, world.scrap(name), world.now)
            assert then[: len(items) if name == "feed" else None] == items
