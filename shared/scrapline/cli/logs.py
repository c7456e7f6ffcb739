"""Log lines on standard error. One that cannot be written is dropped, and stops no work."""

import logging
import os
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from scrapline.cli.output import printable, warn

_MOST_WAITING = 1000
_FLUSH_SECONDS = 2


class _Lines(logging.Handler):
    write: Callable[[str], None] = staticmethod(warn)

    def emit(self, record: logging.LogRecord) -> None:
        line = self.format(record).strip()
        if record.name.startswith("scrapline.engine") or hasattr(record, "event"):
            line = f"{time.strftime('%H:%M:%S')}  {line}"
        with suppress(OSError, queue.Full):  # a closed pipe, a full disk, or a reader that is stuck
            self.write(line)


_lines = _Lines()


def show_logs() -> None:
    log = logging.getLogger("scrapline")
    log.addHandler(_lines)
    log.setLevel(logging.INFO)
    logging.getLogger("asyncio").disabled = True  # Playwright's last words after a Ctrl-C


@contextmanager
def logging_in_the_background() -> Iterator[None]:
    """For a command that runs for good: a pipe that nobody reads would block whoever logs."""
    waiting: queue.Queue[str | None] = queue.Queue(_MOST_WAITING)

    def write_lines() -> None:
        while (line := waiting.get()) is not None:
            # Not through sys.stderr, whose lock a blocked write would hold as Python exits.
            with suppress(OSError):
                text = f"{printable(line)}\n".encode(sys.stderr.encoding, "replace")
                os.write(sys.stderr.fileno(), text)

    writer = threading.Thread(target=write_lines, daemon=True)
    writer.start()
    _lines.write = waiting.put_nowait
    try:
        yield
    finally:
        with suppress(queue.Full):
            waiting.put_nowait(None)
        writer.join(_FLUSH_SECONDS)
