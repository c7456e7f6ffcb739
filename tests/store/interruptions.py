"""Upgrades that are killed, or that race. Each must end as one that is left alone does."""

import itertools
import multiprocessing
import os
import signal

from pymongo import monitoring

from scrapline.store import migrations
from scrapline.store.connection import Database

PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload([__name__])


class _Killer(monitoring.CommandListener):
    def __init__(self, writes):
        self.left = writes

    def succeeded(self, event):
        self.left -= event.command_name in ("insert", "update", "findAndModify", "delete")
        if not self.left:
            os.kill(os.getpid(), signal.SIGKILL)

    started = failed = lambda self, event: None


def _upgrade(uri, writes=-1, barrier=None):
    monitoring.register(_Killer(writes))
    if barrier:
        barrier.wait()
    migrations.prepare(Database(uri))


def stored(db):
    """But for the one time that depends on when the upgrade ran."""
    names = ("meta", "scraps", "runs", "latest", "history", "outbox")
    unstable = {"outbox": {"expire_at": 0}}
    return {name: list(db.raw[name].find({}, unstable.get(name)).sort("_id")) for name in names}


def _uninterrupted(db, load):
    load()
    migrations.prepare(db)
    return stored(db)


def writes_killed_after(db, load):
    expected, uri = _uninterrupted(db, load), os.environ["SCRAPLINE_MONGODB_URI"]
    for writes in itertools.count(1):
        load()
        process = PROCESSES.Process(target=_upgrade, args=(uri, writes))
        process.start()
        process.join()
        migrations.prepare(db)
        assert stored(db) == expected, f"killed after write {writes}"
        if process.exitcode != -signal.SIGKILL:
            break
    assert process.exitcode == 0
    return writes


def assert_three_at_once_agree(db, load):
    expected = _uninterrupted(db, load)
    for _ in range(5):
        load()
        arguments = (os.environ["SCRAPLINE_MONGODB_URI"], -1, PROCESSES.Barrier(3))
        processes = [PROCESSES.Process(target=_upgrade, args=arguments) for _ in range(3)]
        for process in processes:
            process.start()
        for process in processes:
            process.join()
        assert [process.exitcode for process in processes] == [0, 0, 0]
        assert stored(db) == expected
