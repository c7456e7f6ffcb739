from datetime import timedelta

import pytest

from scrapline.engine.tick import tick
from scrapline.manage import control
from scrapline.manage.cost import Sizing, estimate
from scrapline.store import meta
from tests.support.world import Claims


def record_a_day(world, *, ticks, lingered):
    day = {"first_at": world.now - timedelta(days=1), "count": ticks, "seconds": ticks * 0.2}
    world.db.meta.update_one({}, {"$set": {"ticks": {"yesterday": day | {"lingered": lingered}}}})


def test_ticks_record_what_they_take_and_forget_it_after_a_week(world):
    old = {"first_at": world.now - timedelta(days=8), "count": 1, "seconds": 1}
    world.db.meta.update_one({}, {"$set": {"ticks": {"long ago": old}}})
    control.limits(world.db, 1)
    world.apply("each: {n: [1, 2]}\nevery: weekly")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("scrapline.engine.tick._SHORTEST_POLL", 0.01)
        invoker = Claims()
        invoker.scrape = lambda claims: [c for c in claims if not world.start(c)]
        tick(world.db, invoker)
    days = meta.read(world.db).ticks
    assert "long ago" not in days
    assert sum(day.count for day in days.values()) == 1
    assert all(sum(getattr(day, part) for day in days.values()) for part in ("seconds", "lingered"))


@pytest.mark.parametrize("ticks", [1440, 17_280], ids=["on Lambda", "on a laptop"])
def test_a_tick_that_always_waits_is_billed_for_that(world, ticks):
    record_a_day(world, ticks=ticks, lingered=1440 * 50)
    found = estimate(world.db, Sizing())
    assert found.tick_gb_seconds == pytest.approx(542_160, rel=0.001)
    assert found.lambda_usd_after_free_tier > 2


def test_the_stacks_parameters_and_the_free_allowances_count(world):
    record_a_day(world, ticks=1440, lingered=0)
    world.apply("every: hourly")
    usual = estimate(world.db, Sizing())
    assert (usual.ticks, usual.runs, usual.cold_starts) == (43_200, 720, 651)
    assert (usual.monitoring_usd, usual.monitoring_usd_after_free_tier) == (1.9, 0)
    other = estimate(world.db, Sizing(tick_every=timedelta(minutes=5), partitions=4))
    assert other.ticks == 34_560
    world.apply("every: 1m")
    on = {a: estimate(world.db, Sizing(architecture=a)).lambda_usd for a in ("x86_64", "arm64")}
    assert on["arm64"] == pytest.approx(0.8 * on["x86_64"], rel=0.01)


def test_bursts_in_one_minute_are_not_taken_for_every_minute(world):
    minute = {"first_at": world.now - timedelta(minutes=1), "count": 2, "seconds": 0.2}
    world.db.meta.update_one({}, {"$set": {"ticks": {"today": minute | {"lingered": 23}}}})
    assert estimate(world.db, Sizing()).tick_gb_seconds < 2000


def test_kms_and_s3_are_counted(world, site):
    world.apply("every: 1m")
    quiet = estimate(world.db, Sizing())
    assert quiet.secrets_usd == round((2 * 43_200 - 20_000) * 0.03 / 10_000, 2)
    for page in "ab":
        site["/"] = page
        world.run()
    busy = estimate(world.db, Sizing())
    assert busy.storage_and_logs_usd - quiet.storage_and_logs_usd == pytest.approx(0.11, abs=0.011)


def test_atlas_free_is_outgrown_by_traffic_that_it_has_room_for(world):
    for scraps, tier in ((100, "Free"), (130, "Flex")):
        world.apply(f"each: {{n: {list(range(scraps))}}}\nevery: 1m\nkeep: {{runs: 2d}}")
        found = estimate(world.db, Sizing())
        assert (found.atlas_tier, found.database_mb < 512) == (tier, True)


def test_the_alert_after_a_change_is_counted(world, site):
    world.apply("every: 1m")
    for page in "ab":
        site["/"] = page
        world.run()
    untold = estimate(world.db, Sizing()).gb_seconds
    world.apply("every: 1m\nnotify: [{webhook: SITE/hook}]")
    assert estimate(world.db, Sizing()).gb_seconds - untold == pytest.approx(
        43_200 / 2 * 0.5, rel=0.2
    )
