"""Real ticks and workers, raced, killed and frozen."""

import fcntl
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import psutil
import pytest

from scrapline.domain.errors import UnavailableError
from scrapline.engine.tick import tick
from scrapline.local.pool import WorkerPool
from scrapline.manage import control
from scrapline.settings import Settings
from scrapline.store.connection import Database
from tests.support.mongod import durable_mongod
from tests.support.site import most_at_once
from tests.support.world import World, eventually


@pytest.fixture
def pool():
    with closing(WorkerPool(Settings.chosen())) as workers:
        yield workers


def has_ended(process):
    try:
        # Its files stay open until the last of its threads has gone.
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
    except psutil.NoSuchProcess:
        return True


def fetching_worker(world, pool):
    tick(world.db, pool)
    assert world.site.arrived.wait(60)
    return pool.pid_of(world.scrap().lease.run_id)


def test_three_racing_ticks_fetch_each_of_18_once_and_at_most_3_at_a_time(world, site, spawn):
    site["/"] = lambda _: time.sleep(0.1) or "<p>x</p>"
    control.limits(world.db, 3, 10)
    world.apply(f"url: SITE/?n=${{n}}\neach: {{n: {list(range(18))}}}\nevery: weekly")
    assert [process.wait(120) for process in [spawn("tick") for _ in range(3)]] == [0, 0, 0]
    assert sorted(int(request.query["n"]) for request in site.hits()) == list(range(18))
    assert most_at_once(site.hits()) <= 3
    assert world.db.runs.count_documents({"outcome": "ok"}) == 18


@pytest.mark.parametrize("schedule", ["every: weekly", ""])
def test_a_killed_worker_is_recorded_as_crashed_and_its_fire_retried(world, site, pool, schedule):
    site["/"] = site.held("<p>x</p>")
    world.apply(schedule)
    if not schedule:
        control.queue_run(world.db, "s")
    os.kill(fetching_worker(world, pool), signal.SIGKILL)
    site.released.set()
    assert world.tick() == []
    for seconds in (76, 38):
        world.pass_time(seconds=seconds)
        world.tick()
    crashed, retried = world.runs()
    assert (crashed.outcome, retried.outcome) == ("crashed", "ok")
    assert (retried.fire.id, retried.fire.attempt) == (crashed.fire.id, 2)


def test_a_worker_frozen_past_its_lease_changes_nothing(world, site, pool):
    world.apply("notify: [{webhook: SITE/hook}]\nretry: {backoff: 0s}")
    world.run()
    site["/"] = site.held("<p>Stale</p>")
    control.queue_run(world.db, "s")
    os.kill(frozen := fetching_worker(world, pool), signal.SIGSTOP)
    site.released.set()
    site["/"] = "<p>Fresh</p>"
    world.pass_time(seconds=76)
    assert [run.outcome for run in world.tick()] == ["ok"]
    before = [
        list(collection.find()) for collection in (world.db.scraps, world.db.runs, world.db.latest)
    ]
    os.kill(frozen, signal.SIGCONT)
    pool.wait()
    assert [
        list(collection.find()) for collection in (world.db.scraps, world.db.runs, world.db.latest)
    ] == before
    assert [hook["data"]["changes"][0]["new"] for hook in world.webhooks()] == ["Fresh"]


def test_the_pool_kills_a_frozen_worker_with_its_browser(site, pool):
    def freeze(_request):
        worker = psutil.Process(pool.pid_of(None))  # a dry run has no id
        family.extend([worker, *worker.children(recursive=True)])
        worker.suspend()

    family = []
    site["/"] = freeze
    with pytest.raises(UnavailableError, match="ran out of time"):
        pool.call("scrape", {"spec": {"url": site.url, "browser": True}}, 14)
    assert len(family) > 2  # the worker, the driver and the browser
    eventually(lambda: all(map(has_ended, family)))


def test_the_watchdog_ends_a_process_that_ignores_its_deadline():
    code = """
from scrapline.domain.deadline import Deadline
from scrapline.engine.run.watchdog import GRACE_SECONDS, watchdog
with watchdog(Deadline(-GRACE_SECONDS)):
    while True: pass"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)
    assert (done.returncode, "did not stop" in done.stderr) == (1, True)


def test_up_outlives_the_database_and_runs_due_work_once(site, spawn, home, tmp_path, monkeypatch):
    with closing(durable_mongod(tmp_path / "db")) as mongod, closing(Database(mongod.uri)) as db:
        monkeypatch.setenv("SCRAPLINE_MONGODB_URI", mongod.uri)
        up, world = spawn("up", "--interval", "200ms", "--no-ui"), World(db, site, home)
        assert "Ticking" in up.stdout.readline()
        world.apply(f"at: {(world.now + timedelta(seconds=4)).isoformat()}")
        mongod.close()
        assert "cannot be reached" in up.stderr.readline()
        mongod.start()
        eventually(site.hits)
        up.terminate()
        assert (up.wait(60), len(site.hits())) == (0, 1)


def test_two_commands_share_one_private_embedded_database_that_keeps_its_data(
    cli, spawn, write, home, monkeypatch
):
    try:
        racing = [spawn("apply", write(f"{name}.yaml", "url: SITE/")) for name in "ab"]
        assert [process.wait(120) for process in racing] == [0, 0]
        mongod = psutil.Process(int((home / "db/data/mongod.lock").read_text()))
        assert {connection.family for connection in mongod.net_connections("all")} == {
            socket.AF_UNIX
        }
        address = mongod.cmdline()[mongod.cmdline().index("--bind_ip") + 1]
        assert [path.stat().st_mode & 0o777 for path in (Path(address).parent, home / "db")] == [
            0o700,
            0o700,
        ]
        assert "Stopped" in cli("db", "stop").stdout
        cli("pause", "a")
        mongod = psutil.Process(int((home / "db/data/mongod.lock").read_text()))
        mongod.kill()
        eventually(lambda: has_ended(mongod))
        monkeypatch.setenv("SCRAPLINE_HOME", str(home.rename(home.with_name("moved"))))
        assert [line["mode"] for line in cli("ls", "--json").lines] == ["paused", "active"]
    finally:
        cli("db", "stop")


@pytest.mark.parametrize("browser", ["false", "true"])
def test_ctrl_c_during_a_manual_run_frees_its_lease(world, site, spawn, browser):
    site["/"] = site.held("<p>x</p>")
    world.apply(f"browser: {browser}")
    run = spawn("run", "s")
    assert site.arrived.wait(60)
    run.send_signal(signal.SIGINT)
    assert (run.wait(50), run.stderr.read().strip()) == (130, "")
    assert (world.scrap().lease, world.runs()[0].error_code) == (None, "interrupted")


def test_idle_workers_go(site):
    with closing(WorkerPool(Settings.chosen(), idle_seconds=0)) as pool:
        site["/"] = lambda _: workers.append(psutil.Process(pool.pid_of(None))) or "<p>x</p>"
        workers = []
        for _ in range(3):
            assert pool.call("scrape", {"spec": {"url": site.url}}, 60)["outcome"] == "ok"
        eventually(lambda: not any(worker.is_running() for worker in workers))


def test_the_pool_outlives_the_process_that_it_forks_workers_from(site, pool, monkeypatch):
    site["/"] = lambda _: workers.append(psutil.Process(pool.pid_of(None))) or "<p>x</p>"
    event, workers = {"spec": {"url": site.url, "headers": {"X": "${secret:LATE}"}}}, []
    for value in ("first-value", "second-value"):
        monkeypatch.setenv("SCRAPLINE_SECRET_LATE", value)
        assert pool.call("scrape", event, 60)["outcome"] == "ok"
        assert site.hits()[-1].headers["X"] == value
        family = [workers[-1].parent(), workers[-1]]
        for process in family:
            process.kill()
        eventually(lambda family=family: all(map(has_ended, family)))


def test_a_closed_pool_leaves_no_process(site, pool):
    def note_the_family(_request):
        nursery = psutil.Process(pool.pid_of(None)).parent()
        family.extend([nursery, *nursery.children(recursive=True)])
        return "<p>x</p>"

    family, site["/"] = [], note_the_family
    pool.call("scrape", {"spec": {"url": site.url, "browser": True}}, 60)
    pool.close()
    assert len(family) > 3
    eventually(lambda: all(map(has_ended, family)))


@pytest.mark.parametrize("output", ["a closed pipe", "a full disk", "a pipe that nobody reads"])
def test_up_keeps_ticking_when_its_log_cannot_be_written(world, site, output):
    reader, writer = os.pipe()
    if output == "a full disk":
        os.dup2(os.open("/dev/full", os.O_WRONLY), writer)
    elif output == "a pipe that nobody reads":
        os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
    else:
        os.close(reader)
    command = [sys.executable, "-m", "scrapline", "up", "--interval", "100ms", "--no-ui"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=writer) as up:
        try:
            for name in "ab":
                world.db.scraps.insert_one(  # which makes the tick itself log a line
                    {
                        "_id": name,
                        "name": f"damaged {name}",
                        "priority": 1,
                        "due_at": world.now,
                        "rev": 1,
                    }
                )
                world.apply(f"name: {name}\nevery: weekly")
                eventually(lambda name=name: world.scrap(name).last)
        finally:
            up.terminate()
        assert up.wait(60) == 0


@pytest.mark.parametrize(
    ("sabotage", "said"),
    [
        ("scheduler.tick = lambda *_, **__: sys.exit()", "ticks stopped"),
        (
            "scheduler.tick = lambda *_, **__: time.sleep(600); scheduler.LONGEST_TICK_SECONDS = 1",
            "is stuck",
        ),
        ("uvicorn.Server.run = lambda *_: sys.exit()", "dashboard stopped"),
    ],
)
def test_up_exits_when_a_part_of_it_has_stopped(db, sabotage, said):
    code = f"""
import sys, time, uvicorn
from scrapline.cli.main import main
from scrapline import scheduler
{sabotage}
main()"""
    command = [sys.executable, "-c", code, "up", "--interval", "100ms", "--port", "0"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, said in done.stderr) == (3, True)


def test_a_command_ends_with_its_output_and_status_and_skips_only_the_handlers_of_libraries():
    program = """
import atexit, sys
from scrapline.startup import at_exit, quick_exit
atexit.register(print, "a library's")
at_exit.callback(print, "our own")
with quick_exit():
    print("no end of line", end=", ")
    sys.exit(4)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (4, "no end of line, our own\n")
