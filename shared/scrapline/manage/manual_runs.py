"""Running several scraps by hand: as many at once as the caps allow, and no more."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import zip_longest

from scrapline.domain.errors import BusyError
from scrapline.domain.scheduling.scrap import LEASE_GRACE, Scrap
from scrapline.results import RunInfo
from scrapline.store import meta
from scrapline.store.connection import Database

_MOST_AT_ONCE = 6  # each is a process on this machine
_PAUSE_SECONDS, _PATIENCE_SECONDS = 0.2, 120


def run_all(
    db: Database,
    scraps: Sequence[Scrap],
    run: Callable[[str], RunInfo],
    send: Callable[[], None] | None,
) -> Iterator[RunInfo]:
    """In the order that they finish. Raises BusyError if one finds no slot for minutes."""
    limits = meta.read(db).limits
    by_host: dict[str, list[Scrap]] = {}
    for scrap in scraps:
        by_host.setdefault(scrap.spec.host, []).append(scrap)
    turns = {host: threading.Semaphore(limits.per_host) for host in by_host}

    def in_its_turn(scrap: Scrap) -> RunInfo:
        with turns[scrap.spec.host]:
            waits = _PATIENCE_SECONDS + (scrap.spec.timeout + LEASE_GRACE).total_seconds()
            give_up = time.monotonic() + waits
            while True:
                try:
                    if scrap.spec.host not in meta.read(db).rests or time.monotonic() > give_up:
                        return run(scrap.name)
                except BusyError:  # ticks hold the slots, or this very scrap
                    if time.monotonic() > give_up:
                        raise
                time.sleep(_PAUSE_SECONDS)

    owes_alerts = False
    threads = ThreadPoolExecutor(min(limits.concurrency, _MOST_AT_ONCE))
    try:
        in_turn = (scrap for line in zip_longest(*by_host.values()) for scrap in line if scrap)
        for done in as_completed([threads.submit(in_its_turn, scrap) for scrap in in_turn]):
            owes_alerts |= bool(done.result().deliveries)
            yield done.result()
        if send and owes_alerts:  # at the end, so that a person gets them as one message
            send()
    finally:
        threads.shutdown(cancel_futures=True)
