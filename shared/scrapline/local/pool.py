"""Warm worker processes in Lambda's place. Each takes one event at a time, on its stdin.

The caps in the database bound how many are busy, so the pool needs no limit of its own.
"""

import json
import logging
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any

from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ScraplineError, UnavailableError, error_from
from scrapline.domain.scheduling.scrap import FINISH_SECONDS, Claim
from scrapline.scraping.processes import kill_descendants
from scrapline.settings import Settings

NOTIFY_SECONDS = 120
IDLE_SECONDS = 20  # after which a worker goes, and gives its memory back
_MARGIN_SECONDS = 5  # more than a run needs, and still well inside its lease

_log = logging.getLogger(__name__)


def seconds_for(timeout: timedelta) -> float:
    """How long a worker is given for a scrape with that timeout."""
    return timeout.total_seconds() + FINISH_SECONDS + _MARGIN_SECONDS


class WorkerPool:
    def __init__(self, settings: Settings, *, idle_seconds: float = IDLE_SECONDS) -> None:
        self._settings, self._idle_seconds = settings, idle_seconds
        self._idle: dict[_Process, threading.Timer] = {}  # each with the timer that retires it
        self._busy: dict[_Process, dict[str, Any]] = {}
        self._threads: list[threading.Thread] = []
        self._lock = threading.Lock()
        self._one_ended = threading.Event()

    def scrape(self, claims: Sequence[Claim]) -> list[Claim]:
        for claim in claims:
            self._in_background("scrape", claim.event, seconds_for(claim.timeout))
        return []

    def notify(self) -> None:
        self._in_background("notify", {}, NOTIFY_SECONDS)

    def call(self, function: str, event: dict[str, Any], seconds: float) -> dict[str, Any]:
        """Invoke a function and wait for its answer."""
        with self._lock:
            process = self._take_idle() or _Process(self._settings)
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
                self._idle[process] = timer = threading.Timer(
                    self._idle_seconds, self._retire, [process]
                )
                timer.daemon = True
                timer.start()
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
        for process in busy:
            process.kill()
        for process in idle:
            process.hang_up()
        for process in idle:
            process.wait()

    def _take_idle(self) -> "_Process | None":
        """The one that was used last, so that the others stay idle and go."""
        while self._idle:
            process, timer = self._idle.popitem()
            timer.cancel()
            if process.alive:
                return process
        return None

    def _retire(self, process: "_Process") -> None:
        with self._lock:
            # It may have been taken, and even given back, as its timer went off.
            if self._idle.get(process) is not threading.current_thread():
                return
            del self._idle[process]
        process.hang_up()
        process.wait()

    def _in_background(self, function: str, event: dict[str, Any], seconds: float) -> None:
        def invoke() -> None:
            try:
                self.call(function, event, seconds)
            except (ScraplineError, OSError) as error:
                _log.warning(
                    "%s", error, extra={"event": "worker.failed", "run": event.get("run_id")}
                )

        thread = threading.Thread(target=invoke, daemon=True)
        thread.start()
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]


class _Process:
    def __init__(self, settings: Settings) -> None:
        # In its own session, so that Ctrl-C at the terminal does not cut a run short.
        self._popen = subprocess.Popen(
            [sys.executable, "-P", "-m", "scrapline.local.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
            env=settings.environment(),
        )
        assert self._popen.stdin and self._popen.stdout
        self._input, self._output = self._popen.stdin, self._popen.stdout
        self._warm = False
        self.pid = self._popen.pid

    @property
    def alive(self) -> bool:
        return self._popen.poll() is None

    def call(self, function: str, event: dict[str, Any], seconds: float) -> dict[str, Any]:
        # As on Lambda, starting up does not count against the invocation's time.
        self._warm = self._warm or bool(self._output.readline())
        with Deadline(seconds).enforced_by(self.kill), suppress(BrokenPipeError):
            self._input.write(json.dumps([function, event, seconds]).encode() + b"\n")
            self._input.flush()
            # Log lines come back the same way, so that the command decides how they are shown.
            while (line := self._output.readline()).endswith(b"\n"):
                match json.loads(line):
                    case ["log", name, level, message]:
                        logging.getLogger(name).log(level, "%s", message)
                    case ["answer", answer]:
                        return dict(answer)
                    case ["error", kind, message]:
                        raise error_from(kind, message) or UnavailableError(message)
        self.kill()
        raise UnavailableError("A worker was killed or ran out of time. Its lease will expire.")

    def kill(self) -> None:
        if self.alive:
            kill_descendants(self.pid)
            self._popen.kill()
        self._popen.wait()

    def hang_up(self) -> None:
        with suppress(BrokenPipeError):
            self._input.close()

    def wait(self) -> None:
        with Deadline(10).enforced_by(self.kill):
            self._popen.wait()
        self._output.close()
