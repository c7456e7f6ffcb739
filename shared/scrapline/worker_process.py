"""A worker process of the pool: the scrape and notify functions, behind a socket.

Each message is a line of JSON. The first that it gets is its environment.
"""

import json
import logging
import os
import socket
from contextlib import suppress
from typing import Any

from scrapline.domain.errors import ScraplineError
from scrapline.domain.scheduling.invoker import AFTER_A_RUN
from scrapline.engine.delivery.notify import notify
from scrapline.engine.run.worker import Worker
from scrapline.files import read_spec
from scrapline.manage.dispatch import handle_scrape
from scrapline.processes import end_descendants
from scrapline.runtime import Runtime
from scrapline.settings import Settings, dashboard_address


class _ToPool(logging.Handler):
    def __init__(self, to_pool: socket.socket) -> None:
        super().__init__()
        self._socket = to_pool

    def emit(self, record: logging.LogRecord) -> None:
        self.send("log", record.name, record.levelno, record.getMessage())

    def send(self, *message: Any) -> None:
        # If the pool has gone, the run is still finished and recorded.
        with suppress(ConnectionError):
            self._socket.sendall(json.dumps(message).encode() + b"\n")


def serve(to_pool: socket.socket) -> None:
    """Until the pool hangs up."""
    pool, log = _ToPool(to_pool), logging.getLogger("scrapline")
    log.addHandler(pool)
    log.setLevel(logging.INFO)
    pool.send("ready", os.getpid())
    with suppress(ConnectionError), to_pool.makefile("rb") as lines:
        if not (environment := lines.readline()):
            return
        os.environ.clear()
        os.environ.update(json.loads(environment))
        runtime = Runtime(Settings.chosen(), owns_process=True)
        for line in lines:
            try:
                pool.send("answer", _answer(runtime, *json.loads(line)))
            except ScraplineError as error:
                pool.send("error", type(error).__name__, str(error))
    end_descendants()


def _answer(runtime: Runtime, function: str, event: dict[str, Any], seconds: float) -> object:
    if function == "notify":
        return notify(
            runtime.db,
            runtime.secrets,
            seconds,
            dashboard_address(),
            spares_people=event == AFTER_A_RUN,
        )

    def worker() -> Worker:
        # As on Lambda: whoever made a claim has checked the format and the indexes.
        return Worker(runtime.connection, runtime.secrets, runtime.artifacts)

    return handle_scrape(
        event, seconds, worker=worker, secrets=runtime.secrets, read_spec=read_spec
    )
