"""One, two and four ticks on a three-node replica set."""

import statistics
import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from pymongo import monitoring

from benchmarks.fleet import SPAWN, Fleet, Relay
from benchmarks.rig import Rig, Row, emptied, seed_due
from benchmarks.scheduling import wait_until_settled
from scrapline.engine.tick import tick
from scrapline.store.connection import Database
from tests.support.mongod import ReplicaSet

_DUE = 3000


class _ClaimTimer(monitoring.CommandListener):
    """How long each bulk claim takes to be acknowledged by a majority."""

    def __init__(self) -> None:
        self.claims: set[int] = set()
        self.milliseconds: list[float] = []

    def started(self, event: monitoring.CommandStartedEvent) -> None:
        if event.command.get("update") == "scraps":
            self.claims.add(event.request_id)

    def succeeded(self, event: monitoring.CommandSucceededEvent) -> None:
        if event.request_id in self.claims:
            self.milliseconds.append(event.duration_micros / 1000)

    def failed(self, event: monitoring.CommandFailedEvent) -> None:
        raise AssertionError(event.failure)


def _tick(uri: str, invoker: Relay, partition: tuple[int, int], ready: Any, results: Any) -> None:
    monitoring.register(timer := _ClaimTimer())
    ready.wait()
    tick(Database(uri), invoker, partition=partition, linger=600)
    results.put(timer.milliseconds)


def replicated(rig: Rig) -> Iterator[Row]:
    rates: dict[int, list[float]] = {1: [], 2: [], 4: []}
    latencies: dict[int, list[float]] = {ticks: [] for ticks in rates}
    with closing(ReplicaSet(rig.folder / "replicas")) as replicas:
        uri = f"{replicas.uri}/bench"
        for ticks in [*rates] * 3:
            with closing(emptied(uri, 100)) as db, closing(Fleet(uri, rig.folder)) as fleet:
                seed_due(db, _DUE)
                ready, results = SPAWN.Barrier(ticks + 1), SPAWN.SimpleQueue()
                for index in range(ticks):
                    SPAWN.Process(
                        target=_tick, args=(uri, fleet.invoker, (index, ticks), ready, results)
                    ).start()
                ready.wait()
                began = time.perf_counter()
                latencies[ticks] += [ms for _ in range(ticks) for ms in results.get()]
                wait_until_settled(db)
                rates[ticks].append(_DUE / (time.perf_counter() - began))
                assert db.runs.count_documents({}) == _DUE
    for ticks, measured in rates.items():
        cuts = statistics.quantiles(latencies[ticks], n=100, method="inclusive")
        yield Row(
            f"Three nodes, {ticks} tick{'s' * (ticks > 1)}",
            f"{statistics.median(measured):,.0f}/s",
            f"a bulk claim: p50 {cuts[49]:.0f} ms, p99 {cuts[98]:.0f} ms",
        )
