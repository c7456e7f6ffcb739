"""The embedded database: a real mongod, started on demand, which outlives the command.

It listens only on a Unix socket in a folder that only this user can enter.
"""

import json
import logging
import os
import socket
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import quote

from scrapline.disk import write_whole
from scrapline.domain.errors import UnavailableError
from scrapline.domain.hashes import fingerprint
from scrapline.local import folders, install
from scrapline.store import lone_member
from scrapline.store.connection import Database

_START_SECONDS = 60

_log = logging.getLogger(__name__)


class EmbeddedDatabase:
    def __init__(self, home: Path) -> None:
        self._folder = home / "db"
        # Not under the home: a socket's path may have only about 100 characters.
        self._socket = Path(f"/tmp/scrapline-db-{os.getuid()}") / f"{fingerprint(str(home))}.sock"
        self.label = f"the local database in {self._folder}"

    def start(self) -> str:
        """Returns its URI."""
        folders.private(self._socket.parent)
        uri = f"mongodb://{quote(str(self._socket), safe='')}/scrapline?directConnection=true"
        # Two commands that start at once: the second waits here, then finds it running.
        with folders.locked(folders.private(self._folder) / "start.lock"):
            if not self._listening():
                self.stop()  # one that lost its socket to a cleaner of /tmp
                self._launch()
            # Every time, since the command that launched it may have been interrupted.
            with closing(Database(uri, label=self.label)) as db:
                lone_member.elect(db, str(self._socket))
        return uri

    def stop(self) -> bool:
        """False if it was not running."""
        import psutil

        with suppress(OSError, ValueError, psutil.Error):
            process = psutil.Process(int((self._folder / "data" / "mongod.lock").read_text()))
            # After a crash, the number in the lock file may belong to somebody else.
            if str(self._folder / "data") in process.cmdline():
                process.terminate()
                deadline = time.monotonic() + _START_SECONDS
                with suppress(psutil.NoSuchProcess):
                    while process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                        time.sleep(0.05)
                return True
        return False

    def _listening(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self._socket)) == 0

    def _program(self) -> Path:
        """The one that made the data, or another of its series."""
        noted = self._folder / "mongod.json"
        if noted.exists():
            path, series = json.loads(noted.read_text())
            is_there = Path(path).exists() and install.series_of(Path(path)) == series
            return Path(path) if is_there else install.mongod(series)
        # Data with no note was made when 8.0 was the only series.
        program = install.mongod("8.0" if (self._folder / "data" / "WiredTiger").exists() else None)
        write_whole(noted, json.dumps([str(program), install.series_of(program)]).encode())
        return program

    def _launch(self) -> None:
        program, log = self._program(), self._folder / "mongod.log"
        _log.info("Starting %s…", self.label)
        (self._folder / "data").mkdir(exist_ok=True)
        command = [str(program), "--dbpath", str(self._folder / "data"), "--quiet"]
        command += ["--bind_ip", str(self._socket), "--nounixsocket"]
        command += ["--wiredTigerCacheSizeGB", "0.25"]
        command += ["--replSet", lone_member.SET_NAME, "--oplogSize", "64"]
        command += ["--setParameter", "diagnosticDataCollectionEnabled=false"]
        command += ["--setParameter", "shutdownTimeoutMillisForSignaledShutdown=0"]
        with log.open("wb") as output:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                cwd="/",
            )
        deadline = time.monotonic() + _START_SECONDS
        while not self._listening():
            if process.poll() is not None or time.monotonic() > deadline:
                raise UnavailableError(
                    f"The local MongoDB did not start. See {log}, or set SCRAPLINE_MONGODB_URI."
                )
            time.sleep(0.05)
        process.returncode = 0  # it is meant to outlive this process; do not warn of that
