"""Ending a process's descendants. Chromium leaves its process group, so the tree is walked."""

from contextlib import suppress


def kill_descendants(pid: int) -> None:
    import psutil  # only a run that goes wrong pays for the import

    with suppress(psutil.Error):
        # Twice, for any child that was forked while the first list was being killed.
        for _ in range(2):
            for process in psutil.Process(pid).children(recursive=True):
                with suppress(psutil.Error):
                    process.kill()
