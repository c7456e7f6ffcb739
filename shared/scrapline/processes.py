"""Ending a process's descendants. Chromium leaves its process group, so the tree is walked."""

import os
from contextlib import suppress


def kill_descendants(pid: int) -> None:
    import psutil  # which a run by HTTP that goes well never needs

    with suppress(psutil.Error):
        # Twice, for any child that was forked while the first list was being killed.
        for _ in range(2):
            for process in psutil.Process(pid).children(recursive=True):
                with suppress(psutil.Error):
                    process.kill()


def end_descendants() -> None:
    """This process's own, such as a warm Playwright driver, leaving no zombies."""
    with suppress(ChildProcessError):  # there are none, or none are left
        os.waitpid(-1, os.WNOHANG)
        kill_descendants(os.getpid())
        while True:
            os.wait()
