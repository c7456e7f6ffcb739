"""EventBridge's part on a laptop: ticking once, or until stopped."""

import logging
import threading
from contextlib import closing, suppress

from scrapline.domain.errors import UnavailableError
from scrapline.domain.scheduling.invoker import Invoker
from scrapline.engine.tick import TickReport, notify_if_due, tick
from scrapline.runtime import Runtime

LONGEST_TICK_SECONDS = 600  # far more than lingering and building an index take

_log = logging.getLogger(__name__)


def tick_once(runtime: Runtime, partition: tuple[int, int] = (0, 1)) -> TickReport:
    """On this machine, it waits for the scrapes and then for the deliveries that they caused."""
    db, pool = runtime.db, runtime.pool
    if runtime.stack:
        return tick(db, runtime.functions, artifacts=runtime.artifacts, partition=partition)
    report = tick(
        db, pool, artifacts=runtime.artifacts, partition=partition, pause=pool.wait_for_one
    )
    pool.wait()
    report.notified |= notify_if_due(db, pool)
    pool.wait()
    return report


class Ticker:
    """Ticks in the background. Closing it gives the runs that are live time to finish."""

    def __init__(self, runtime: Runtime, interval: float, place: str | None = None) -> None:
        self._runtime, self._interval = runtime, interval
        self._pool = runtime.pool
        self._invoker: Invoker = runtime.functions if runtime.stack and not place else self._pool
        # A stack runs the scraps that have no place. Without one, this machine has to.
        self._places = [place] if runtime.stack or not place else [None, place]
        if runtime.stack:
            self._pool.send_elsewhere = runtime.functions.notify_after_a_run
        self._stop = threading.Event()
        self._checks_since_a_tick = 0
        self._thread = threading.Thread(target=self._keep_ticking, daemon=True)
        self._thread.start()

    def check(self) -> None:
        """Call this once a second. It raises if the ticks have stopped for good."""
        # Checks are counted and not seconds, so that a machine's sleep is not taken for a hang.
        self._checks_since_a_tick += 1
        if not self._thread.is_alive():
            raise UnavailableError("The ticks stopped on an error. Start `scrapline up` again.")
        if self._is_stuck:
            raise UnavailableError("A tick is stuck. Start `scrapline up` again.")

    def close(self) -> None:
        self._stop.set()
        with closing(self._pool):
            if not self._is_stuck:
                self._thread.join()
            self._pool.wait()

    @property
    def _is_stuck(self) -> bool:
        return self._checks_since_a_tick > self._interval + LONGEST_TICK_SECONDS

    def _keep_ticking(self) -> None:
        while not self._stop.is_set():
            try:
                db, artifacts = self._runtime.db, self._runtime.artifacts
                tick(
                    db,
                    self._invoker,
                    artifacts=artifacts,
                    places=self._places,
                    stop=self._stop,
                    pause=self._pool.wait_for_one,
                )
            except UnavailableError as error:
                _log.error("%s", error, extra={"event": "tick.failed"})
                with suppress(UnavailableError):
                    self._runtime.revive()
            except Exception:
                _log.exception(
                    "The tick failed, and will be tried again.", extra={"event": "tick.failed"}
                )
            self._checks_since_a_tick = 0
            self._stop.wait(self._interval)
