"""The lease protocol, one step at a time."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace

import pytest

from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.errors import BusyError, UnavailableError
from scrapline.engine.run import worker
from scrapline.engine.tick import tick
from scrapline.manage import control
from scrapline.manage.status import list_scraps, status
from scrapline.manage.why import why
from scrapline.results.builders import scrap_info
from scrapline.store import leases, memories, meta, schema
from tests.support.profile import operations
from tests.support.site import Reply
from tests.support.world import Claims


def many(count, host="127.0.0.1", name="s", extra=""):
    return (
        f"name: {name}\nurl: http://{host}/${{n}}\neach: "
        f"{{n: {list(range(count))}}}\nevery: daily\n{extra}"
    )


def test_a_due_scrap_runs_once_and_is_scheduled_again(world):
    world.apply("every: hourly\nfields: {title: h1}")
    (run,) = world.tick()
    assert (run.outcome, run.trigger, run.fire.attempt) == ("ok", "schedule", 1)
    assert world.items() == [{"title": "Hello"}]
    assert world.scrap().lease is None
    assert world.scrap().due_at > run.started_at
    assert "items" not in world.db.runs.find_one()


def test_an_event_delivered_twice_fetches_once(world, site):
    site["/"] = site.held("<p>x</p>")
    world.apply("every: daily")
    (claim,) = world.claim()
    with ThreadPoolExecutor() as threads:
        first = threads.submit(world.start, claim)
        site.arrived.wait(30)
        assert world.start(claim) is None
        site.released.set()
        assert first.result().outcome == "ok"
    assert world.start(claim) is None
    assert len(site.hits()) == 1


def test_racing_ticks_keep_to_the_caps(world):
    world.apply("---\n".join(many(6, f"127.0.0.{n}", f"h{n}") for n in range(1, 5)))
    with ThreadPoolExecutor(8) as threads:
        claims = [
            claim for batch in threads.map(lambda _: world.claim(), range(8)) for claim in batch
        ]
    claims += world.claim()
    assert len(claims) == len({claim.scrap_id for claim in claims}) == 5
    assert all(
        world.db.scraps.count_documents({"host": f"127.0.0.{n}", "lease": {"$exists": True}}) <= 2
        for n in range(1, 5)
    )


def test_a_pass_larger_than_one_batch_claims_everything(world):
    control.limits(world.db, 600, 600)
    world.apply(many(600))
    assert len(world.claim()) == world.db.scraps.count_documents(leases.LEASED) == 600


def test_a_lowered_cap_counts_the_leases_above_it(world):
    control.limits(world.db, 5, 5)
    world.apply(many(3))
    world.claim()
    control.limits(world.db, 3)
    world.apply(many(3, name="later"))
    assert world.claim() == []


def test_a_claim_that_never_starts_uses_no_attempt(world):
    world.apply("every: weekly")
    (lost,) = world.claim()
    world.pass_time(seconds=121)
    (claim,) = world.claim()
    assert world.report.unstarted == 1
    assert world.start(lost) is None
    assert world.start(claim).fire.attempt == 1


def test_a_failed_invoke_releases_with_a_backoff(world):
    world.apply("every: weekly")
    refusing = Claims()
    refusing.refuse = True
    assert tick(world.db, refusing).unstarted == 1
    assert world.scrap().lease is None
    assert world.claim() == []
    world.pass_time(seconds=21)
    assert [run.fire.attempt for run in world.tick()] == [1]


def test_a_release_does_not_evict_a_worker_that_has_started(world):
    world.apply("every: daily")
    (claim,) = world.claim()
    as_the_tick_saw_it = world.scrap()
    leases.start(world.db, claim.scrap_id, claim.run_id, "owner", 60)
    leases.release(world.db, as_the_tick_saw_it, claim.run_id)
    assert world.scrap().lease.owner == "owner"


def test_a_lease_ends_by_the_scraps_timeout_or_the_invocations(world):
    world.apply("name: a\nevery: daily\ntimeout: 20s\n---\nname: b\nevery: daily\ntimeout: 5m")
    started = [leases.start(world.db, c.scrap_id, c.run_id, "owner", 100) for c in world.claim()]
    assert {s.name: (s.lease.expires_at - s.lease.started_at).seconds for s in started} == {
        "a": 35,
        "b": 115,
    }


def test_a_slow_start_does_not_put_a_runs_end_in_the_future(world, monkeypatch):
    start, ten_seconds_on = leases.start, SimpleNamespace(monotonic=lambda: time.monotonic() + 10)

    def slowly(*arguments):
        monkeypatch.setattr(worker, "time", ten_seconds_on)
        return start(*arguments)

    monkeypatch.setattr(leases, "start", slowly)
    world.apply()
    assert world.run().outcome == "ok"
    assert world.scrap().last.at <= world.now


def test_a_timeout_that_the_function_cuts_short_is_reported(world):
    world.apply("timeout: 5m")
    assert "ScrapeTimeout" in world.worker.run_now(world.scrap().id, 60).warnings[0]


@pytest.mark.parametrize(("module", "step"), [(memories, "advance"), (leases, "settle")])
def test_the_reaper_rolls_a_recorded_run_forward(world, monkeypatch, module, step):
    world.apply("every: weekly\nfields: {title: h1}")
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(module, step, lambda *_: sys.exit())
        world.tick()
    world.pass_time(seconds=76)
    assert world.claim() == []
    assert [run.outcome for run in world.runs()] == ["ok"]
    assert (world.items(), world.scrap().lease) == ([{"title": "Hello"}], None)


def test_an_older_run_cannot_move_the_baseline(world):
    world.apply("fields: {title: h1}")
    first = world.run()
    its_memory = memories.memory_document(memories.memory(world.db, first.scrap_id))
    world.site["/"] = "<h1>Newer</h1>"
    world.run()
    memories.advance(world.db, first.scrap_id, first.fence, its_memory)
    assert world.items() == [{"title": "Newer"}]


@pytest.mark.parametrize("action", ["pause", "edit", "remove"])
def test_what_is_done_during_a_run_survives_it(world, action):
    def interfere(_job):
        if action == "edit":
            world.apply("cron: 0 0 1 1 *")
        else:
            getattr(control, action)(world.db, "s")
        return Scraped.of([{"text": "x"}])

    world.apply("every: 1m")
    world.worker = replace(world.worker, scrape=interfere)
    assert [run.outcome for run in world.tick()] == ["ok"]
    if action == "remove":
        assert list(list_scraps(world.db)) == []
        world.pass_time(days=365)
        world.claim()
        assert world.db.scraps.count_documents({}) == world.db.latest.count_documents({}) == 0
    elif action == "pause":
        assert (world.scrap().mode, world.scrap().due_at) == ("paused", None)
    else:
        assert world.scrap().due_at.timetuple()[1:5] == (1, 1, 0, 0)


@pytest.mark.parametrize("action", ["pause", "remove", "move"])
def test_a_claim_does_not_start_after_a_pause_a_removal_or_a_change_of_host(world, action):
    world.apply("every: daily")
    (claim,) = world.claim()
    if action == "move":
        world.apply("url: http://127.0.0.2/\nevery: daily")
    else:
        getattr(control, action)(world.db, "s")
    assert world.start(claim) is None


def test_a_manual_run_shares_the_lease_and_leaves_the_schedule(world):
    world.apply("cron: 0 0 1 1 *")
    control.pause(world.db, "s")
    before = world.scrap().next_fire_at
    assert world.run().trigger == "manual"
    control.queue_run(world.db, "s")
    control.queue_run(world.db, "s")
    (claim,) = world.claim()
    with pytest.raises(BusyError):
        world.run()
    world.start(claim)
    assert world.claim() == []
    assert (world.scrap().next_fire_at, world.scrap().mode) == (before, "paused")


def test_one_busy_host_never_blocks_the_others(world):
    world.apply(many(100))
    world.pass_time(hours=1)
    world.apply("name: quiet\nurl: http://127.0.0.2/\nevery: daily")
    assert len(world.claim()) == 3
    assert world.scrap("quiet").lease


@pytest.mark.parametrize(("asked", "kept", "status"), [(40, 40, 200), (86400, 60, 500)])
def test_scraps_take_turns_on_a_host_with_a_crawl_delay(world, site, asked, kept, status):
    site["/robots.txt"], site["/"] = f"User-agent: *\nCrawl-delay: {asked}", Reply("Hi", status)
    world.apply("name: first\nretry: {attempts: 1}")
    world.run("first")
    world.apply(f"each: {{n: {list(range(20))}}}\nevery: weekly")
    world.pass_time(seconds=kept - 30)
    world.apply("name: elsewhere\nurl: http://127.0.0.2/\nevery: weekly")
    assert [claim.scrap_id for claim in world.claim()] == [world.scrap("elsewhere").id]
    assert "asks for a crawl delay" in why(world.db, "s/0")[0]
    world.pass_time(seconds=30)
    (claim,) = world.claim()
    assert world.claim() == []
    world.start(claim)
    assert world.claim() == []
    assert world.run("first").trigger == "manual"


def test_a_host_that_has_dropped_its_crawl_delay_is_forgotten(world):
    meta.rest(world.db, "127.0.0.1", timedelta(seconds=10))
    world.pass_time(days=9)
    world.apply(many(3))
    assert len(world.claim()) == 2


@pytest.mark.parametrize(("waited", "winner"), [(14, "high/0"), (16, "low/0")])
def test_high_priority_goes_first_but_cannot_starve_low(world, waited, winner):
    control.limits(world.db, 1)
    world.apply(many(1, name="low", extra="priority: low\njitter: 0"))
    world.db.scraps.update_one({}, {"$set": {"due_at": world.now - timedelta(minutes=waited)}})
    world.apply(many(1, name="high", extra="priority: high"))
    world.claim()
    assert world.scrap(winner).lease


def test_partitions_share_the_scraps_between_them(world):
    control.limits(world.db, 100, 100)
    world.apply(many(40))
    shares = [len(world.claim(partition=(index, 3))) for index in range(3)]
    assert sum(shares) == 40
    assert all(shares)


def test_a_tick_lingers_while_work_waits_and_holds_no_alert_back(world, monkeypatch):
    class Inline(Claims):
        def scrape(self, claims):
            self.extend(map(world.start, claims))
            return []

    control.limits(world.db, 1)
    monkeypatch.setattr("scrapline.engine.tick._NOTIFY_EVERY_SECONDS", 0)
    world.apply("url: SITE/gone\neach: {n: [1, 2, 3, 4]}\nevery: weekly\nnotify: {webhook: SITE/}")
    assert tick(world.db, invoker := Inline()).claimed == 4
    assert invoker.notified > 1  # not only at its last pass


@pytest.mark.parametrize(
    "damage",
    [
        {"spec": "{"},
        {"spec": '{"url": "http://a", "cron": "x"}'},
        {"rev": "x"},
        {"fire": 7},
        {"lease": {"slot": 0}},
    ],
)
def test_a_damaged_document_is_set_aside_and_can_be_repaired(world, damage):
    scraps = "name: bad\nevery: weekly\n---\nname: good\nevery: weekly"
    world.apply(scraps)
    world.db.scraps.update_one({"name": "bad"}, {"$set": damage})
    assert [run.scrap for run in world.tick()] == ["good"]
    assert world.report.damaged == status(world.db).damaged == 1
    assert [scrap_info(scrap).state for scrap in list_scraps(world.db)] == ["damaged", "ok"]
    world.apply(scraps)
    assert [run.outcome for run in world.tick()] == ["ok"]


def test_damaged_limits_are_reported_and_do_not_stop_a_tick(world, caplog):
    world.apply("every: weekly")
    damage = {"concurrency": "x", "quotas": [{"limit": 1}], "rests": [{"until": 1}]}
    world.db.meta.update_one({}, {"$set": damage})
    assert [run.outcome for run in world.tick()] == ["ok"]
    assert "cap concurrency is damaged" in caplog.text
    assert "quota is damaged" in caplog.text


def test_a_missing_index_is_made_before_anything_is_claimed(world):
    world.db.scraps.drop_index("slot")
    world.claim()
    assert world.db.scraps.index_information()["slot"]["unique"]


def test_a_newer_format_is_refused(world):
    world.apply("every: daily")
    world.db.meta.update_one({}, {"$set": {"format": schema.FORMAT + 1}})
    with pytest.raises(UnavailableError, match="Upgrade Scrapline"):
        world.claim()
    assert world.scrap().lease is None


def test_writes_wait_for_a_majority(db):
    assert db.scraps.write_concern.document == {"w": "majority"}


def test_an_unchanged_run_is_three_commands_and_writes_no_snapshot(world, home):
    world.apply("every: hourly\nfields: {title: h1}")
    world.tick()
    files = {file: file.stat().st_mtime_ns for file in home.glob("snapshots/*/*")}
    world.pass_time(hours=2)
    (claim,) = world.claim()
    with operations(world.db) as commands:
        assert world.start(claim).outcome == "ok"
    assert [entry["ns"] for entry in commands] == ["tests.scraps", "tests.runs", "tests.scraps"]
    assert files
    assert {file: file.stat().st_mtime_ns for file in home.glob("snapshots/*/*")} == files
