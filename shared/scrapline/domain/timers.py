"""Timers that are cheap to set and cancel: one sleeping thread serves the whole process.

A run sets several, and hardly any goes off. A thread for each would cost more than its writes.
"""

import math
import os
import threading
import time
from collections.abc import Callable


class Timer:
    """Calls `action` in a thread of its own, unless it is cancelled within `seconds`."""

    def __init__(self, seconds: float, action: Callable[[], object]) -> None:
        self.due_at, self._action = time.monotonic() + seconds, action
        self._thread: threading.Thread | None = None
        _clock.add(self)

    def cancel(self) -> None:
        """It is too late for one that has gone off."""
        _clock.discard(self)

    def join(self) -> None:
        """After `cancel`: until its action has ended, if it had begun."""
        if self._thread:
            self._thread.join()

    def go_off(self) -> None:
        thread = threading.Thread(target=self._action, daemon=True)
        thread.start()
        self._thread = thread


class _Clock:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._changed = threading.Condition()
        self._timers: set[Timer] = set()
        self._wakes_at = math.inf
        self._thread: threading.Thread | None = None

    def add(self, timer: Timer) -> None:
        with self._changed:
            self._timers.add(timer)
            if not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._keep_time, name="timers", daemon=True)
                self._thread.start()
            elif timer.due_at < self._wakes_at:
                self._changed.notify()

    def discard(self, timer: Timer) -> None:
        with self._changed:
            self._timers.discard(timer)

    def _keep_time(self) -> None:
        with self._changed:
            while True:
                now = time.monotonic()
                for timer in [timer for timer in self._timers if timer.due_at <= now]:
                    timer.go_off()
                    self._timers.remove(timer)
                self._wakes_at = min((timer.due_at for timer in self._timers), default=math.inf)
                self._changed.wait(self._wakes_at - now if self._timers else None)


_clock = _Clock()
if hasattr(os, "register_at_fork"):  # Windows has none, and must get as far as being told why
    os.register_at_fork(after_in_child=_clock.reset)
