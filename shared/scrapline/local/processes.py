"""The pool's side of its processes: the nursery, and each worker that is forked from it."""

import json
import logging
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import UnavailableError, error_from
from scrapline.processes import kill_descendants
from scrapline.startup import at_exit


def _socket_pair() -> tuple[socket.socket, socket.socket]:
    """Blocking, whatever the program that uses the API gave `socket.setdefaulttimeout`."""
    pair = socket.socketpair()
    for end in pair:
        end.setblocking(True)
    return pair


class Nursery:
    def __init__(self) -> None:
        self._orders, theirs = _socket_pair()
        with theirs:
            # In its own session, so that Ctrl-C at the terminal does not cut a run short.
            self._popen = subprocess.Popen(
                [sys.executable, "-P", "-m", "scrapline.nursery"],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                start_new_session=True,
            )

    @property
    def alive(self) -> bool:
        return self._popen.poll() is None

    def new_worker(self, environment: Mapping[str, str]) -> "WorkerProcess":
        """It does not wait for the worker to start."""
        ours, theirs = _socket_pair()
        with theirs:
            socket.send_fds(self._orders, [b"+"], [theirs.fileno()])
        return WorkerProcess(ours, environment)

    def close(self) -> None:
        """Workers that it has forked are left running."""
        self._orders.close()
        self._popen.kill()
        self._popen.wait()


_started_early: list[Nursery] = []


def start_early() -> None:
    """For a command that is likely to need workers: their imports then overlap its own."""
    _started_early.append(nursery := Nursery())
    at_exit.callback(nursery.close)


def new_nursery() -> Nursery:
    return _started_early.pop() if _started_early else Nursery()


class WorkerProcess:
    def __init__(self, to_worker: socket.socket, environment: Mapping[str, str]) -> None:
        self._socket, self._lines = to_worker, to_worker.makefile("rb")
        self._environment = dict(environment)
        self._is_killed = False
        self.pid: int | None = None  # once it has started

    @property
    def alive(self) -> bool:
        """It is not our child, but its end of the socket closes when it dies."""
        if self._is_killed:
            return False
        try:
            return bool(self._socket.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT))
        except BlockingIOError:
            return True
        except OSError:
            return False

    def call(self, function: str, event: dict[str, Any], seconds: float) -> dict[str, Any]:
        with suppress(ConnectionError):
            # As on Lambda, starting up does not count against the invocation's time.
            if self.pid is None and (ready := self._lines.readline()):
                self.pid = json.loads(ready)[1]
                self._send(self._environment)
            with Deadline(seconds).enforced_by(self.kill):
                self._send([function, event, seconds])
                if (answer := self._answer()) is not None:
                    return answer
        self.kill()
        raise UnavailableError("A worker was killed or ran out of time. Its lease will expire.")

    def kill(self) -> None:
        if self.pid and self.alive:
            kill_descendants(self.pid)
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
        self._is_killed = True
        # One that has yet to start finds that we have gone, and never gets its event.
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def hang_up(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)

    def wait(self) -> None:
        """For it to go, after `hang_up`."""
        with Deadline(10).enforced_by(self.kill), suppress(ConnectionError):
            self._lines.read()
        self._lines.close()
        self._socket.close()

    def _send(self, message: object) -> None:
        self._socket.sendall(json.dumps(message).encode() + b"\n")

    def _answer(self) -> dict[str, Any] | None:
        """None if it died first."""
        # Log lines come back the same way, so that the command decides how they are shown.
        while (line := self._lines.readline()).endswith(b"\n"):
            match json.loads(line):
                case ["log", name, level, message]:
                    logging.getLogger(name).log(level, "%s", message)
                case ["answer", answer]:
                    return dict(answer)
                case ["error", kind, message]:
                    raise error_from(kind, message) or UnavailableError(message)
        return None
