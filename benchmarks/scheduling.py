"""The scheduler: throughput, claims, idle ticks, bursts, cold starts and `apply`."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta
from functools import partial
from itertools import product

from benchmarks import peers
from benchmarks.fleet import PROCESSES, Fleet
from benchmarks.page_runner import Claims
from benchmarks.rig import Rig, Row, idle_scrap, insert, medians, seconds, seed_due
from scrapline.engine.tick import tick
from scrapline.runtime import Runtime
from scrapline.scheduler import tick_once
from scrapline.settings import Settings
from scrapline.store import leases, meta
from scrapline.store.connection import Database
from tests.support.profile import operations

DUE = 5000
_CLIENTS = "; [client(name) for name in ('ssm', 'lambda')]"
_COLD_OURS = (
    "import runpy; runpy.run_path('functions/tick/app.py'); from scrapline.aws.clients import "
    "client; from scrapline.store.connection import Database; Database('mongodb://127.0.0.1')"
)
_COLD_FLOOR = (
    "import pymongo, croniter; from boto3 import client; from aws_lambda_powertools import "
    "Logger, Metrics; from aws_lambda_powertools.utilities import parameters; "
    "Logger(); Metrics(); pymongo.MongoClient(connect=False)"
)


def wait_until_settled(db: Database) -> None:
    while db.scraps.find_one(leases.LEASED):
        time.sleep(0.02)


def _forget_agenda(rig: Rig) -> None:
    """Each side starts on new collections: Agenda is much slower on one that was only emptied."""
    with closing(Database(rig.uri)) as db:
        db.raw.client.drop_database("agenda")


def throughput(rig: Rig) -> Iterator[Row]:
    commands: dict[str, float] = {}

    def commands_so_far(db: Database) -> int:
        counts = db.raw.command("serverStatus")["metrics"]["commands"]
        return sum(
            count["total"]
            for count in counts.values()
            if isinstance(count, dict) and "total" in count
        )

    def ours() -> float:
        with closing(rig.database(cap=100)) as db, closing(Fleet(rig.uri, rig.folder)) as fleet:
            seed_due(db, DUE)
            before, began = commands_so_far(db), time.perf_counter()
            tick(db, fleet.invoker, linger=600)
            wait_until_settled(db)
            took = time.perf_counter() - began
            commands["ours"] = (commands_so_far(db) - before) / DUE
            assert db.runs.count_documents({"outcome": "ok"}) == DUE
            assert not db.latest.find_one(), "a run was not taken to be unchanged"
        return DUE / took

    def agenda(lock_limit: int, processes: int) -> float:
        _forget_agenda(rig)
        result = peers.agenda(rig.mongod.uri, "drain", DUE, lock_limit, processes)
        commands["agenda"] = min(commands.get("agenda", 99), result["commands"] / DUE)
        return DUE / result["seconds"]

    # As many processes as our workers and tick, or one if that suits it better.
    settings = product((0, 100), (1, PROCESSES + 1))
    mine, *theirs = medians(3, ours, *(partial(agenda, *one) for one in settings))
    best = max(theirs)
    yield Row(
        "5,000 due no-op scraps, cap 100", f"{mine:,.0f}/s", f"Agenda {best:,.0f}/s", mine / best
    )
    mine, best = commands["ours"], commands["agenda"]
    yield Row(
        "MongoDB commands for an unchanged run", f"{mine:.2f}", f"Agenda {best:.2f}", best / mine
    )


def idle(rig: Rig) -> Iterator[Row]:
    def poll(size: int) -> float:
        return peers.agenda(rig.mongod.uri, "idle", size)["seconds"]

    _forget_agenda(rig)
    with closing(rig.database()) as db:
        template, stored = idle_scrap(meta.read(db).now), 0
        for size in (10_000, 100_000, 1_000_000):
            insert(
                db.scraps,
                (
                    template
                    | {
                        "_id": f"{n:024}",
                        "name": f"s{n:07}",
                        "due_at": template["due_at"] + timedelta(seconds=n * 7919 % 86400),
                    }
                    for n in range(stored, size)
                ),
            )
            stored = size
            tick(db, Claims())  # which may tell, once, that the database is filling
            examined = _examined_by_a_tick(db)
            mine, theirs = medians(
                3, partial(seconds, partial(tick, db, Claims())), partial(poll, size)
            )
            yield Row(
                f"Idle tick with {size:,} scraps",
                f"{mine * 1000:.1f} ms, {examined} keys and documents",
                f"Agenda {theirs * 1000:,.0f} ms",
                theirs / mine,
            )
    _forget_agenda(rig)


def absent(rig: Rig) -> Iterator[Row]:
    with closing(rig.database()) as db:
        now = meta.read(db).now
        due = idle_scrap(now) | {"due_at": now - timedelta(hours=1)}
        own = (
            {"_id": f"{n:024}", "name": f"s{n}", "priority": f"home:{n % 3}"}
            for n in range(100_000)
        )
        insert(db.scraps, (due | keys for keys in own))
        tick(db, Claims())  # which tells of the absence
        (took,) = medians(7, partial(seconds, partial(tick, db, Claims())))
        examined = _examined_by_a_tick(db)
    yield Row(
        "Idle tick with 100,000 scraps due at an absent place",
        f"{took * 1000:.1f} ms, {examined} keys and documents",
    )


def _examined_by_a_tick(db: Database) -> int:
    with operations(db) as entries:
        tick(db, Claims())
    return sum(one.get("keysExamined", 0) + one.get("docsExamined", 0) for one in entries)


def burst(rig: Rig) -> Iterator[Row]:
    def slow(_request: object) -> str:
        time.sleep(1)
        return "<p>Slow</p>"

    rig.site["/slow"] = slow
    with closing(rig.database(cap=5)) as db, closing(Runtime(Settings.chosen())) as runtime:
        seed_due(db, 200, f"{rig.site.url}/slow")
        took = seconds(lambda: tick_once(runtime))
        while db.runs.count_documents({"outcome": "ok"}) < 200 and took < 120:
            took += seconds(lambda: tick_once(runtime))
    yield Row("200 one-second scrapes, cap 5", f"{took:.1f} s", "the limit, 40 s", 40 / took)


def cold_start(_rig: Rig) -> Iterator[Row]:
    memory = {}

    def start(code: str) -> float:
        report = "; import psutil; print(psutil.Process().memory_info().rss, took)"
        timed = (
            f"import time; began = time.perf_counter(); {code}{_CLIENTS}; "
            f"took = time.perf_counter() - began{report}"
        )
        rss, took = subprocess.check_output([sys.executable, "-c", timed]).split()
        memory[code] = int(rss) / 2**20
        return float(took)

    mine, floor = medians(11, partial(start, _COLD_OURS), partial(start, _COLD_FLOOR))
    yield Row(
        "Tick cold start",
        f"{mine * 1000:.0f} ms, {memory[_COLD_OURS]:.0f} MB",
        f"its libraries alone {floor * 1000:.0f} ms",
        floor / mine,
    )


def applying(rig: Rig) -> Iterator[Row]:
    def apply(count: int) -> float:
        rig.database().close()
        documents = (
            f"name: s{n}\nurl: https://shop{n % 50}.example/{n}\nevery: hourly\nproduct: true\n"
            for n in range(count)
        )
        (file := rig.folder / "scraps.yaml").write_text("---\n".join(documents))
        command = [sys.executable, "-m", "scrapline", "apply", str(file)]
        return seconds(lambda: subprocess.run(command, check=True, capture_output=True))

    large, small = medians(3, partial(apply, 10_000), partial(apply, 1000))
    yield Row("`apply` of 10,000 scraps", f"{large:.1f} s", f"1,000 scraps {small:.1f} s")
