"""Warm workers for runs that fetch nothing: threads in two processes, in Lambda's place."""

import multiprocessing
import queue
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.scheduling.scrap import Claim
from scrapline.engine.run.worker import Worker
from scrapline.local.artifacts import FolderArtifacts
from scrapline.local.secrets import LocalSecrets
from scrapline.store.connection import Database

PROCESSES, THREADS = 2, 16
SPAWN = multiprocessing.get_context("spawn")


class Relay:
    """An invoker that can be handed to a tick in any process."""

    def __init__(self, inboxes: list[Any]) -> None:
        self._inboxes = inboxes

    def scrape(self, claims: Sequence[Claim]) -> list[Claim]:
        for index, inbox in enumerate(self._inboxes):
            inbox.put(claims[index :: len(self._inboxes)])
        return []

    def notify(self) -> None:
        raise AssertionError("these scraps have no channels")


class Fleet:
    def __init__(self, uri: str, folder: Path) -> None:
        inboxes, ready = (
            [SPAWN.SimpleQueue() for _ in range(PROCESSES)],
            SPAWN.Barrier(PROCESSES + 1),
        )
        self.invoker = Relay(inboxes)
        self._processes = [
            SPAWN.Process(target=_serve, args=(uri, folder, inbox, ready)) for inbox in inboxes
        ]
        for process in self._processes:
            process.start()
        ready.wait()

    def close(self) -> None:
        for process in self._processes:
            process.kill()
            process.join()


def _serve(uri: str, folder: Path, inbox: Any, ready: Any) -> None:
    worker = Worker(
        Database(uri, pool=THREADS),
        LocalSecrets(folder),
        FolderArtifacts(folder),
        lambda _: Scraped(),
    )
    claims: queue.SimpleQueue[Claim] = queue.SimpleQueue()

    def work() -> None:
        while claim := claims.get():
            worker.run_claim(claim.scrap_id, claim.run_id, 120)

    for _ in range(THREADS):
        threading.Thread(target=work, daemon=True).start()
    ready.wait()
    while True:
        for claim in inbox.get():
            claims.put(claim)
