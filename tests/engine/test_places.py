"""Scraps that run only on a machine of their own place."""

import pytest

from scrapline.engine.tick import tick
from scrapline.manage import control
from scrapline.manage.status import status
from scrapline.manage.why import why
from tests.support.dashboard import address_in, call
from tests.support.patience import patience
from tests.support.profile import operations
from tests.support.watching import HOOK
from tests.support.world import Claims, eventually

HOME = "every: daily\nplace: Home\n"


def names(world, claims):
    return sorted(world.start(claim).scrap for claim in claims)


def test_each_tick_claims_only_its_own_places_under_the_same_caps(world):
    world.apply(f"name: cloud\nevery: daily\n---\nname: a\n{HOME}---\nname: b\n{HOME}")
    assert world.claim(places=["office"]) == []
    assert status(world.db).last_tick_at is None  # it does not pass for the stack's tick
    in_the_cloud = world.claim()
    assert world.report.backlog_seconds == 0
    at_home = world.claim(places=["home"])
    assert names(world, in_the_cloud) == ["cloud"]
    assert len(names(world, at_home)) == 1  # the host's cap is 2


def test_an_edit_of_its_place_takes_back_a_claim_that_has_not_started(world):
    world.apply("every: daily")
    (claim,) = world.claim()
    world.apply(HOME)
    assert (world.start(claim), world.claim()) == (None, [])
    assert names(world, world.claim(places=["home"])) == ["s"]


def test_an_absence_is_shown_and_told_once(world, inbox, spawn):
    channels = 'notify: [{webhook: SITE/hook}, "${secret:MAIL_URL}"]'
    world.apply(f"each: {{n: [1, 2, 3]}}\n{HOME}{channels}")
    world.tick()
    assert world.webhooks() == []
    for absence in (1, 2):
        world.pass_time(days=2)
        for _ in range(2):
            world.tick()
            world.db.places.update_one({}, {"$set": {"told": False}})  # as if killed before that
        (hook,) = world.webhooks()
        assert (hook["type"], len(inbox)) == ("place.unserved", absence)
        assert "`scrapline up --place home`" in why(world.db, "s/1")[0]
        assert status(world.db).unserved_places == ["home"]
        if absence == 1:
            url = address_in(spawn("ui", "--port", 0).stdout.readline())
            assert b"waiting for the place home" in call(url).data
            assert b"No machine has served" in call(f"{url}scraps/s%2F1").data
        while names(world, world.claim(places=["home"])):
            assert status(world.db).unserved_places == []


def test_an_idle_tick_reads_little_whatever_waits_at_an_absent_place(world):
    world.apply(HOME + HOOK)
    world.pass_time(days=1)
    scrap = world.db.scraps.find_one()
    copies = [
        scrap | {"_id": f"{n}", "name": f"{n}", "priority": f"home:{n % 3}"} for n in range(3000)
    ]
    with patience():
        world.db.scraps.insert_many(copies)
    world.tick()
    world.deliver()
    with operations(world.db) as entries:
        report = tick(world.db, Claims())  # which would linger for 50 s if it had a backlog
    assert sum(one.get("keysExamined", 0) + one.get("docsExamined", 0) for one in entries) <= 25
    assert (report.claimed, report.backlog_seconds) == (0, 0)


@pytest.mark.parametrize(
    ("options", "run"), [((), {"cloud"}), (("--place", "home"), {"cloud", "s"})]
)
def test_up_without_a_stack(world, spawn, options, run):
    world.apply(f"{HOME}---\nname: cloud")
    spawn("up", "--no-ui", "--interval", "200ms", *options)
    for done in (1, 2):  # the second shows that a whole tick has passed
        control.queue_run(world.db, "cloud")
        eventually(
            lambda done=done: len(world.runs("cloud")) == done and not world.scrap("cloud").lease
        )
    eventually(lambda: set(world.db.runs.distinct("scrap")) == run)
