"""`keep` applies to what is stored, and `rm --purge` makes room at once."""

from datetime import timedelta

import pytest
from pymongo.collection import Collection
from pymongo.errors import OperationFailure

from scrapline.domain.errors import UnavailableError
from scrapline.manage import control
from tests.support.site import Reply
from tests.support.watching import HOOK, PRICE, change

OWN = ("scraps", "runs", "history", "revisions", "latest", "snapshots", "outbox")


@pytest.fixture
def past(world):
    world.apply(PRICE + HOOK)
    for page in ("<b>€1</b>", "<b>€2</b>", Reply("Gone", 404)):
        change(world, page)
    world.apply(PRICE + HOOK + "tags: [edited]")


def days_left(world):
    def of(collection, field="expire_at"):
        found = world.db.raw[collection].find({field: {"$exists": True}})
        return sorted(round((one[field] - world.now) / timedelta(days=1)) for one in found)

    return {name: of(name) for name in ("runs", "history")} | {
        "pages": of("snapshots", "keep_until")
    }


def test_by_default_a_changed_page_stays_as_long_as_its_change(world, past):
    assert days_left(world) == {"runs": [30, 365, 365], "history": [365], "pages": [30, 365, 365]}


@pytest.mark.parametrize(
    ("keep", "expected"),
    [
        ("{runs: 3d, changes: 9d}", {"runs": [3, 9, 9], "history": [9], "pages": [9, 9, 30]}),
        ("{pages: 5d, changes: 2y}", {"runs": [30, 730, 730], "history": [730], "pages": [5] * 3}),
        (
            "{runs: forever, changes: Forever, pages: forever}",
            {"runs": [36_500] * 3, "history": [36_500], "pages": [36_500] * 3},
        ),
    ],
)
def test_an_edit_applies_to_what_is_stored_and_can_be_taken_back(world, past, keep, expected):
    before = days_left(world)
    world.apply(f"{PRICE}keep: {keep}")
    assert days_left(world) == expected
    world.apply(PRICE)
    assert days_left(world) == before


def test_entries_that_do_not_say_when_they_ended_follow_too(world, past):
    world.db.history.update_many({}, {"$unset": {"ended_at": ""}})
    world.apply(PRICE + "keep: {changes: 9d}")
    assert days_left(world)["history"] == [9]


def test_a_tick_catches_up_on_a_run_that_was_live_during_the_edit(world, site):
    world.apply()
    site["/"] = lambda _: world.apply("keep: {changes: 5d}") and "Hello"
    world.run()
    world.claim()
    assert (days_left(world)["runs"], world.scrap().former_keep) == ([5], None)


def left(world, home):
    counts = {name: world.db.raw[name].count_documents({}) for name in OWN}
    return {name: n for name, n in counts.items() if n}, list(home.glob("snapshots/*/*"))


@pytest.mark.parametrize("was_removed", [False, True])
def test_purge_leaves_nothing(world, past, cli, home, was_removed):
    if was_removed:
        cli("rm", "s")
    assert "all history" in cli("rm", "s", "--purge").stdout
    assert left(world, home) == ({}, [])
    cli("rm", "s", "--purge", status=2)


def test_purge_works_on_a_database_that_takes_only_deletions(world, past, home, monkeypatch):
    def refuse(*_, **__):
        raise OperationFailure("you are over your space quota, using 513 MB of 512 MB", 8000)

    for name in ("update_one", "update_many", "insert_one", "insert_many", "bulk_write"):
        monkeypatch.setattr(Collection, name, refuse)
    with pytest.raises(UnavailableError, match="rm NAME --purge"):
        control.remove(world.db, "s")
    control.purge(world.db, world.artifacts, "s")
    assert left(world, home) == ({}, [])


def test_what_a_live_run_stores_is_purged_by_the_next_tick(world, past, site, home):
    site["/"] = lambda _: control.purge(world.db, world.artifacts, "s") or "<b>€3</b>"
    world.run()
    world.claim()
    assert left(world, home) == ({}, [])
