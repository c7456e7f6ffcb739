from datetime import timedelta

from scrapline.manage import history
from scrapline.store import quiet_runs
from tests.support.site import Reply
from tests.support.watching import change


def backdate(world, hours):
    earlier = {
        name: {"$subtract": [f"${name}", hours * 3_600_000]} for name in ("started_at", "fire.at")
    }
    world.db.runs.update_many({}, [{"$set": earlier}])


def lived(world, runs):
    """Two scraps, an hour between runs, with a change and a failure among them."""
    world.apply("retry: {attempts: 1}")
    world.apply("name: other\nurl: SITE/other")
    world.site["/other"] = "still"
    for number in range(runs):
        change(world, Reply("", 500) if number == 12 else f"edition {number > 7}")
        world.run("other")
        backdate(world, 1)
    backdate(world, 60)


def listings(client):
    selections = [{"name": "s"}, {}, {"name": "*"}, {"name": "s", "offset": 9, "limit": 7}]
    return [list(client.runs(**selection)) for selection in selections]


def fold(world):
    for name in ("s", "other"):
        quiet_runs.fold(world.db, world.scrap(name).id, world.now)


def test_folded_runs_are_listed_and_found_as_before(world, client):
    lived(world, 23)
    before = listings(client)
    fold(world)
    assert world.db.runs.count_documents({}) == 6
    assert listings(client) == before
    assert [client.find_run(run.run_id) for run in before[1]] == before[1]


def test_a_fold_that_is_cut_off_shows_no_run_twice_and_is_finished_later(world, client):
    lived(world, 10)
    before, documents = listings(client), list(world.db.runs.find())
    fold(world)
    folded = world.db.runs.count_documents({})
    world.db.runs.insert_many([one for one in documents if not world.db.runs.find_one(one["_id"])])
    assert listings(client) == before
    fold(world)
    assert (world.db.runs.count_documents({}), listings(client)) == (folded, before)


def test_runs_fold_by_themselves_but_not_while_they_are_young(world):
    world.apply()
    for _ in range(24):
        change(world, "still")
    assert world.db.runs.count_documents({}) == 24
    backdate(world, 49)
    for _ in range(24):
        world.run()
    assert world.db.runs.count_documents({"started_at": {"$lt": world.now - timedelta(1)}}) == 2
    assert len(list(history.recent_runs(world.db, world.scrap()))) == 48
