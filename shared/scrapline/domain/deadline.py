"""A run's time limit, on the monotonic clock so that a wrong wall clock cannot move it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.timers import Timer


class Deadline:
    def __init__(self, seconds: float, *, since: float | None = None) -> None:
        self.seconds = seconds
        self._end = (time.monotonic() if since is None else since) + seconds

    @property
    def passed(self) -> bool:
        return time.monotonic() >= self._end

    def with_grace(self, seconds: float) -> "Deadline":
        """For work that follows a run's own, and may take a little of the time to record it."""
        return Deadline(self.seconds + seconds, since=self._end - self.seconds)

    def share(self, part: float) -> "Deadline":
        """For work that has to end once that part of the run's time has passed."""
        return Deadline(self.seconds * part, since=self._end - self.seconds)

    def remaining(self) -> float:
        """The seconds left. Raises when there are none."""
        left = self._end - time.monotonic()
        if left <= 0:
            raise self.error()
        return left

    def error(self, doing: str = "") -> ScrapeError:
        return ScrapeError(
            ErrorCode.TIMEOUT,
            f"The run reached its timeout of {self.seconds:.3g} s{doing}. "
            "Raise `timeout` if the site is only slow.",
        )

    @contextmanager
    def enforced_by(self, interrupt: Callable[[], None], *, grace: float = 0) -> Iterator[None]:
        """Call `interrupt` from another thread if the block outlasts the deadline."""
        timer = Timer(self._end + grace - time.monotonic(), interrupt)
        try:
            yield
        finally:
            timer.cancel()
            timer.join()  # Lambda freezes the process on return; no work may be left half done
