"""Real mongod processes on loopback: one alone, or a replica set of three."""

import secrets
import socket
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

from pymongo import MongoClient

from scrapline.local import install
from scrapline.store import lone_member
from scrapline.store.connection import Database


def free_port() -> int:
    """Below those that the system hands out, so that no connection takes it before it is used."""
    while True:
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", 11_000 + secrets.randbelow(16_000)))
            return int(probe.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Mongod:
    def __init__(self, folder: Path, *options: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.uri = f"mongodb://{self.address}"
        self._command = [str(install.mongod()), "--dbpath", str(folder), "--port", str(self.port)]
        self._command += ["--bind_ip", "127.0.0.1", "--nounixsocket", "--quiet", *options]
        self._command += ["--logpath", str(folder / "log"), "--wiredTigerCacheSizeGB", "1"]
        self._command += ["--setParameter", "diagnosticDataCollectionEnabled=false"]
        self.start()

    def start(self) -> None:
        self._process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)
        while self._process.poll() is None:
            if is_listening(self.port):
                return
            time.sleep(0.05)
        raise RuntimeError(f"mongod did not start: {' '.join(self._command)}")

    def close(self) -> None:
        self._process.kill()
        self._process.wait()


def durable_mongod(folder: Path) -> Mongod:
    """A replica set of one, as the embedded database is."""
    mongod = Mongod(folder, "--replSet", lone_member.SET_NAME)
    with closing(Database(f"{mongod.uri}/?directConnection=true")) as db:
        lone_member.elect(db, mongod.address)
    return mongod


class ReplicaSet:
    def __init__(self, folder: Path) -> None:
        self.nodes = [Mongod(folder / str(n), "--replSet", "rs") for n in range(3)]
        members = [{"_id": n, "host": node.address} for n, node in enumerate(self.nodes)]
        settings = {"electionTimeoutMillis": 3000, "heartbeatIntervalMillis": 500}
        first: MongoClient[dict[str, object]] = MongoClient(
            self.nodes[0].uri, directConnection=True
        )
        with first:
            first.admin.command(
                "replSetInitiate", {"_id": "rs", "members": members, "settings": settings}
            )
        self.uri = f"mongodb://{','.join(node.address for node in self.nodes)}"
        self.primary()

    def primary(self) -> Mongod:
        client: MongoClient[dict[str, object]] = MongoClient(
            self.uri, serverSelectionTimeoutMS=90_000
        )
        with client:
            address = client.admin.command("hello")["primary"]
        return next(node for node in self.nodes if node.address == address)

    def close(self) -> None:
        for node in self.nodes:
            node.close()
