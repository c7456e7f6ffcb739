"""Warm worker processes in Lambda's place. Each takes one event at a time.

The caps in the database bound how many are busy, so the pool needs no limit of its own.
"""

import logging
import platform
import threading
import time
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import partial
from typing import Any

from scrapline.domain.errors import ScraplineError
from scrapline.domain.scheduling.invoker import AFTER_A_RUN
from scrapline.domain.scheduling.scrap import FINISH_SECONDS, Claim
from scrapline.domain.timers import Timer
from scrapline.local.processes import Nursery, WorkerProcess, new_nursery
from scrapline.settings import Settings

NOTIFY_SECONDS = 120
IDLE_SECONDS = 20  # after which a worker goes, and gives its memory back
_MARGIN_SECONDS = 5  # more than a run needs, and still well inside its lease

_log = logging.getLogger(__name__)


def seconds_for(timeout: timedelta) -> float:
    """How long a worker is given for a scrape with that timeout."""
    return timeout.total_seconds() + FINISH_SECONDS + _MARGIN_SECONDS


def _system_proxies() -> dict[str, str]:
    """Asking macOS for its proxies can crash a forked process, so workers get them as variables.

    Python asks only while no such variable is set, so there is always `no_proxy`.
    """
    if platform.system() != "Darwin":
        return {}
    from urllib.request import getproxies

    return {"no_proxy": "localhost"} | {f"{name}_proxy": url for name, url in getproxies().items()}


class WorkerPool:
    def __init__(self, settings: Settings, *, idle_seconds: float = IDLE_SECONDS) -> None:
        self._settings, self._idle_seconds = settings, idle_seconds
        self._idle: dict[WorkerProcess, Timer] = {}  # each with the timer that retires it
        self._busy: dict[WorkerProcess, dict[str, Any]] = {}
        self._nursery: Nursery | None = None
        self._threads: list[threading.Thread] = []
        self._lock = threading.Lock()
        self._one_ended = threading.Event()
        self._alerts_owed, self._sending = threading.Event(), threading.Lock()
        # With a stack, its notify function sends, also what this machine has scraped.
        self.send_elsewhere: Callable[[], None] | None = None

    def scrape(self, claims: Sequence[Claim]) -> list[Claim]:
        for claim in claims:
            self._in_background("scrape", claim.event, seconds_for(claim.timeout))
        return []

    def notify(self) -> None:
        self._in_background("notify", {}, NOTIFY_SECONDS)

    def call(self, function: str, event: dict[str, Any], seconds: float) -> dict[str, Any]:
        """Invoke a function and wait for its answer."""
        with self._lock:
            process = self._take_idle() or self._new_worker()
            self._busy[process] = event
        try:
            return process.call(function, event, seconds)
        except ScraplineError:
            raise
        except BaseException:
            process.kill()  # it is in the middle of an answer, so it cannot take another event
            raise
        finally:
            with self._lock:
                del self._busy[process]
                self._idle[process] = Timer(self._idle_seconds, partial(self._retire, process))
            self._one_ended.set()

    def pid_of(self, run_id: str) -> int | None:
        with self._lock:
            return next(
                (p.pid for p, event in self._busy.items() if event.get("run_id") == run_id), None
            )

    def wait_for_one(self, seconds: float) -> None:
        """Until something has ended since the last call, so that its slot is not left idle."""
        self._one_ended.wait(seconds)
        self._one_ended.clear()

    def wait(self) -> None:
        """Until everything that was invoked has ended."""
        while self._threads:
            self._threads[-1].join()
            self._threads.pop()

    def close(self) -> None:
        """Kill what is still running: its lease will expire, and its fire be retried."""
        with self._lock:
            idle, busy = list(iter(self._take_idle, None)), list(self._busy)
            nursery, self._nursery = self._nursery, None
        for process in busy:
            process.kill()
        for process in idle:
            process.hang_up()
        for process in idle:
            process.wait()
        if nursery:
            nursery.close()

    def _new_worker(self) -> WorkerProcess:
        if self._nursery and not self._nursery.alive:
            self._nursery.close()
            self._nursery = None
        self._nursery = self._nursery or new_nursery()
        return self._nursery.new_worker({**_system_proxies(), **self._settings.environment()})

    def _take_idle(self) -> WorkerProcess | None:
        """The one that was used last, so that the others stay idle and go."""
        while self._idle:
            process, timer = self._idle.popitem()
            timer.cancel()
            if process.alive:
                return process
            process.wait()
        return None

    def _retire(self, process: WorkerProcess) -> None:
        with self._lock:
            # It may have been taken, and even given back, as its timer went off.
            if process not in self._idle or self._idle[process].due_at > time.monotonic():
                return
            del self._idle[process]
        process.hang_up()
        process.wait()

    def _send_after_a_run(self) -> None:
        """One notifier serves all the runs that end while it is at work."""
        self._alerts_owed.set()
        while self._alerts_owed.is_set() and self._sending.acquire(blocking=False):
            try:
                self._alerts_owed.clear()
                self.call("notify", AFTER_A_RUN, NOTIFY_SECONDS)
            finally:
                self._sending.release()

    def _in_background(self, function: str, event: dict[str, Any], seconds: float) -> None:
        def invoke() -> None:
            try:
                if self.call(function, event, seconds).get("deliveries"):
                    (self.send_elsewhere or self._send_after_a_run)()
            except (ScraplineError, OSError) as error:
                _log.warning(
                    "%s", error, extra={"event": "worker.failed", "run": event.get("run_id")}
                )

        thread = threading.Thread(target=invoke, daemon=True)
        thread.start()
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
