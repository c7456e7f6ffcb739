"""What becomes of a fire: missed, retried, dead, denied."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise

import pytest

from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.errors import BadInputError
from scrapline.domain.scheduling import transitions
from scrapline.domain.scheduling.conclusion import conclude
from scrapline.domain.scheduling.scrap import Lease, Quota
from scrapline.manage import control, history
from scrapline.manage.status import status, timeline
from scrapline.manage.why import why
from scrapline.results.as_json import to_json
from scrapline.store import charges, leases
from tests.support.site import Reply
from tests.support.world import specs_from

HOOK = "notify: [{webhook: SITE/hook}]\n"


def hourly_far_from_now(world):
    return f"cron: {(world.now.minute + 30) % 60} * * * *\n"


def test_three_days_down_gives_one_run_and_records_the_gap(world):
    world.apply("cron: '* * * * *'")
    oldest = world.scrap().next_fire_at - timedelta(days=3)
    world.pass_time(days=3)
    (run,) = world.tick()
    assert run.fire.at == oldest + timedelta(minutes=run.fire.skipped)
    assert run.fire.skipped in (4319, 4320)
    assert world.scrap().next_fire_at == run.fire.at + timedelta(minutes=1)


def test_catch_up_runs_the_last_ten_oldest_first_at_their_own_times(world, site):
    world.apply(hourly_far_from_now(world) + "url: SITE/?hour=${fire:%d %H}\nmissed: catch_up")
    world.pass_time(hours=13)
    runs = [run for _ in range(12) for run in world.tick()]
    assert [run.fire.skipped for run in runs] == [3] + [0] * 9
    assert all(
        later.fire.at - earlier.fire.at == timedelta(hours=1) for earlier, later in pairwise(runs)
    )
    assert [request.query["hour"] for request in site.hits()] == [
        f"{run.fire.at:%d %H}" for run in runs
    ]


def test_hourly_with_jitter_for_48_hours_does_not_drift(world):
    start = world.now.replace(minute=0, second=0, microsecond=0)
    scrap = transitions.created("id", "mug", specs_from("every: hourly", "http://a")["s"], start)
    started = []
    for minute in range(48 * 60):
        now = start + timedelta(minutes=minute)
        if scrap.due_at <= now:
            scrap = transitions.claimed(scrap, Lease("r", 0, "a#0", now, None, "owner", now), now)
            scrap = replace(scrap, fire=replace(scrap.fire, attempt=1))
            scrap = transitions.settled(scrap, conclude(scrap, Scraped(), now).run)
            started.append(now)
    assert len(started) == 48
    assert len({moment.minute for moment in started[1:]}) == 1


def test_a_one_off_fires_once_and_cannot_be_set_in_the_past(world):
    with pytest.raises(BadInputError, match="in the past"):
        world.apply("name: fine\n---\nat: 2020-01-01T00:00Z")
    assert world.db.scraps.count_documents({}) == 0
    once = f"at: {(world.now + timedelta(hours=1)).isoformat()}"
    world.apply(once)
    assert world.tick() == []
    world.pass_time(hours=2)
    assert len(world.tick()) == 1
    assert [entry.action for entry in world.apply(once)] == ["unchanged"]
    assert world.scrap().due_at is None


def test_a_fire_is_retried_then_dies_and_can_be_redriven(world, site):
    site["/"] = Reply("", 500)
    world.apply(hourly_far_from_now(world) + "retry: {attempts: 2}")
    world.pass_time(hours=1)
    (first,) = world.tick()
    assert world.tick() == []
    assert "waiting to retry: attempt 2 of 2" in why(world.db, "s")[0]
    world.pass_time(seconds=38)
    (second,) = world.tick()
    assert (first.verdict, second.verdict, second.fire.id) == ("retry", "dead", first.fire.id)
    assert [run.id for run in history.recent_runs(world.db, None, dead=True)] == [second.id]
    assert world.scrap().due_at > world.now
    assert "scrapline redrive s" in " ".join(why(world.db, "s"))
    site["/"] = "<p>Back</p>"
    control.redrive(world.db, "s")
    (third,) = world.tick()
    assert (third.trigger, third.outcome, third.fire.at) == ("redrive", "ok", first.fire.at)
    with pytest.raises(BadInputError, match="no dead fire"):
        control.redrive(world.db, "s")


def test_retry_after_wins_and_a_404_is_not_retried(world, site):
    world.apply()
    site["/"] = Reply("", 429, {"Retry-After": "600"})
    run = world.run()
    assert (run.outcome, round((run.retry_at - run.started_at).total_seconds(), -2)) == (
        "blocked",
        600,
    )
    site["/"] = Reply("", 404)
    run = world.run()
    assert (run.fire.attempt, run.verdict) == (2, "dead")


def test_a_scrap_that_keeps_killing_its_worker_is_suspended(world):
    world.apply(hourly_far_from_now(world) + HOOK + "retry: {attempts: 1}")
    for _ in range(5):
        world.pass_time(hours=1)
        for claim in world.claim():
            leases.start(world.db, claim.scrap_id, claim.run_id, "a worker that dies", 60)
    assert [run.outcome for run in world.runs()] == ["crashed"] * 3
    assert "suspended" in why(world.db, "s")[0]
    assert [hook["type"] for hook in world.webhooks()] == ["scrap.failing", "scrap.suspended"]
    control.resume(world.db, "s")
    assert [run.outcome for run in world.tick()] == ["ok"]


def test_a_quota_charges_a_fire_once_and_denies_before_any_fetch(world, site):
    control.set_quota(world.db, "$acme.inc", 1, "month")
    world.apply(HOOK + "account: $acme.inc")
    site["/"] = Reply("", 500)
    assert world.run().outcome == "failed"
    site["/"] = "<p>Back</p>"
    assert [world.run().outcome for _ in range(3)] == ["ok", "denied", "denied"]
    assert len(site.hits()) == 2
    assert [hook["type"] for hook in world.webhooks()] == ["quota.exhausted"]
    assert to_json(status(world.db))["quotas"] == [
        {"account": "$acme.inc", "limit": 1, "per": "month", "used": 1}
    ]


def test_racing_charges_never_pass_the_limit(world):
    quota, now = Quota("a", 7, "day"), world.now
    with ThreadPoolExecutor(8) as threads:
        paid = list(
            threads.map(lambda n: charges.charge(world.db, quota, f"fire{n // 2}", now), range(40))
        )
    assert world.db.charges.count_documents({}) == 7
    assert paid[::2] == paid[1::2]
    assert charges.charge(world.db, quota, "tomorrow", now + timedelta(days=1))


def test_history_expires_by_keep_and_the_baseline_never(world, site):
    world.apply("keep: {runs: 1h, changes: 90d}")
    world.run()
    world.run()
    site["/"] = "<h1>Changed</h1>"
    world.run()
    stored = world.db.runs.find().sort("fence")
    assert [(run["expire_at"] - run["started_at"]).days for run in stored] == [90, 2, 90]
    assert world.db.runs.index_information()["expiry"]["expireAfterSeconds"] == 0
    assert list(world.db.latest.index_information()) == ["_id_"]


def test_apply_reports_writes_only_what_differs_and_prunes(world):
    world.apply("name: a\n---\nname: b\n---\nname: c")
    wanted = "name: a\n---\nname: b\nitems: li\n---\nname: d"
    before = list(world.db.scraps.find())
    plan = world.apply(wanted, prune=True, dry_run=True)
    assert list(world.db.scraps.find()) == before
    assert world.apply(wanted, prune=True) == plan
    assert [(e.name, e.action, e.keys) for e in plan] == [
        ("a", "unchanged", ()),
        ("b", "updated", ("items",)),
        ("d", "created", ()),
        ("c", "removed", ()),
    ]
    assert world.db.scraps.find_one({"name": "a"}) == before[0]


def test_status_and_why_explain_a_backlog(world):
    control.limits(world.db, 1)
    world.apply("name: a\nevery: weekly\npriority: high\n---\nname: b\nevery: weekly")
    assert "No tick has ever run" in why(world.db, "b")[1]
    world.claim()
    assert "all 1 slots are busy" in why(world.db, "b")[0]
    world.pass_time(minutes=10)
    found = to_json(status(world.db))
    assert [found[key] for key in ("due", "running", "stuck_leases", "ticks_stopped")] == [
        1,
        1,
        1,
        False,
    ]
    assert found["oldest_due_seconds"] >= 600


def test_the_timeline_counts_every_fire_of_the_next_day(world):
    world.apply(
        "each: {n: [1, 2, 3]}\nevery: hourly\n---\nname: d\nevery: daily\n---\nname: manual"
    )
    assert sum(timeline(world.db, world.now)) == 3 * 24 + 1


def test_a_redrive_waits_out_an_open_fires_backoff(world, site):
    world.apply()
    for reply in (Reply("", 404), Reply("", 429, {"Retry-After": "600"})):
        site["/"] = reply
        world.run()
    control.redrive(world.db, "s")
    assert world.tick() == []
    site["/"] = "<p>Back</p>"
    world.pass_time(minutes=11)
    assert [run.trigger for run in world.tick() + world.tick()] == ["manual", "redrive"]


@pytest.mark.parametrize("is_from_the_last_release", [False, True])
def test_a_late_redrive_of_an_older_page_leaves_the_baseline(world, site, is_from_the_last_release):
    world.apply("url: SITE/?day=${fire:%F}\nevery: daily\nretry: {attempts: 1}\n" + HOOK)
    world.db.scraps.update_one({}, {"$set": {"fire.at": world.now - timedelta(days=1)}})
    site["/"] = Reply("", 500)
    world.tick()
    site["/"] = lambda request: f"The offers of {request.query['day']}"
    world.run()
    newest = world.items()
    if is_from_the_last_release:
        world.db.scraps.update_one({}, {"$unset": {"baseline_fire_at": ""}})
    control.redrive(world.db, "s")
    (redriven,) = world.tick()
    assert (redriven.outcome, redriven.changes, len(redriven.snapshots)) == ("ok", (), 1)
    assert world.items() == newest
    assert world.run().changes == ()
