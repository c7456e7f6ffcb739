"""EventBridge's part on a laptop: ticking once, or until stopped."""

import logging
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from scrapline.domain.errors import UnavailableError
from scrapline.domain.ports import Invoker
from scrapline.engine.tick import TickReport, notify_if_due, tick
from scrapline.local.pool import WorkerPool
from scrapline.local.runtime import Runtime
from scrapline.store.connection import Database

_log = logging.getLogger(__name__)


def tick_and_wait(
    db: Database, pool: WorkerPool, partition: tuple[int, int] = (0, 1)
) -> TickReport:
    """One tick, then its scrapes, and then the deliveries that they caused."""
    report = tick(db, pool, partition=partition)
    pool.wait()
    report.notified |= notify_if_due(db, pool)
    pool.wait()
    return report


@contextmanager
def ticking(runtime: Runtime, interval: float) -> Iterator[None]:
    """Tick in the background. On leaving, the runs that are live are given time to finish."""
    stop = threading.Event()
    with closing(WorkerPool()) as pool:
        invoker = runtime.functions if runtime.stack else pool
        thread = threading.Thread(
            target=_keep_ticking, args=(runtime, invoker, interval, stop), daemon=True
        )
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()
            pool.wait()


def _keep_ticking(
    runtime: Runtime, invoker: Invoker, interval: float, stop: threading.Event
) -> None:
    while not stop.is_set():
        try:
            tick(runtime.db, invoker, stop=stop)
        except UnavailableError as error:
            _log.error("%s", error, extra={"event": "tick.failed"})
            with suppress(UnavailableError):
                runtime.revive()
        except Exception:
            _log.exception(
                "The tick failed, and will be tried again.", extra={"event": "tick.failed"}
            )
        stop.wait(interval)
