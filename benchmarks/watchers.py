"""The contestants in watching. Each sets itself up in a folder, and gives a way to time a round."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import urllib3

from benchmarks import peers
from benchmarks.rig import emptied
from benchmarks.webs import Web
from scrapline.domain.spec.spec import Spec
from scrapline.manage import control
from scrapline.manage.apply import apply
from tests.support.mongod import durable_mongod, free_port, is_listening

_AT_ONCE = 6
_SCRAPLINE = (sys.executable, "-m", "scrapline")


class _Watches:
    """Scrapline's: a database of its own, and a scrap for each page."""

    def __init__(self, running: ExitStack, home: Path, web: Web) -> None:
        mongod = running.enter_context(closing(durable_mongod(home / "db")))
        uri, self._count = f"{mongod.uri}/bench", len(web.urls)
        self._db = running.enter_context(closing(emptied(uri, _AT_ONCE)))
        keys = web.keys | {"notify": [{"webhook": web.hook}]}
        urls = enumerate(web.urls)
        apply(self._db, {f"s{n}": Spec.from_keys({"url": url} | keys) for n, url in urls})
        self.env = os.environ | {"SCRAPLINE_MONGODB_URI": uri, "SCRAPLINE_HOME": str(home)}

    def make_due(self) -> None:
        for n in range(self._count):
            control.queue_run(self._db, f"s{n}")

    def check(self) -> None:
        """A run that fails may be quick, and must not count."""
        assert not (failed := self._db.runs.find_one({"outcome": {"$ne": "ok"}})), failed


def scrapline_tick(running: ExitStack, folder: Path, web: Web) -> Callable[[], float]:
    watches = _Watches(running, folder, web)

    def one_round() -> float:
        watches.make_due()
        took = web.timed(lambda: _run(watches.env, *_SCRAPLINE, "tick"))
        watches.check()
        return took

    return one_round


def scrapline_up(running: ExitStack, folder: Path, web: Web) -> Callable[[], float]:
    watches = _Watches(running, folder, web)
    command = [*_SCRAPLINE, "up", "--no-ui", "--interval", "200ms"]
    up = subprocess.Popen(
        command, env=watches.env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    running.enter_context(up)
    running.callback(up.kill)
    assert up.stdout and up.stdout.readline()

    def one_round() -> float:
        # It is frozen outside its turn, so that all are due at once and it takes no one's CPU.
        up.send_signal(signal.SIGSTOP)
        watches.make_due()
        took = web.timed(lambda: up.send_signal(signal.SIGCONT))
        time.sleep(2)  # as for changedetection.io
        up.send_signal(signal.SIGSTOP)
        return took

    return one_round


def webchanges(_running: ExitStack, folder: Path, web: Web) -> Callable[[], float]:
    jobs = ({"url": url, "filters": web.filters} for url in web.urls)
    (folder / "jobs.yaml").write_text("\n---\n".join(map(json.dumps, jobs)))
    webhook = {"enabled": True, "webhook_url": web.hook, "max_message_length": 1_000_000}
    config = {
        "display": {"new": False},
        "report": {"stdout": {"enabled": False}, "webhook": webhook},
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    command = [peers.programs("webchanges") / "webchanges", "--max-workers", _AT_ONCE]
    command += ["--jobs", folder / "jobs.yaml", "--config", folder / "config.yaml"]
    env = os.environ | {"HOME": str(folder)}
    return lambda: web.timed(lambda: _run(env, *command, "--database", folder / "cache.db"))


def changedetection(running: ExitStack, folder: Path, web: Web) -> Callable[[], float]:
    port, data = free_port(), folder / "changedetection"
    env = os.environ | {
        "HOME": str(folder),
        "FETCH_WORKERS": str(_AT_ONCE),
        "LOGGER_LEVEL": "ERROR",
    }
    env |= {"ALLOW_IANA_RESTRICTED_ADDRESSES": "true", "DISABLE_VERSION_CHECK": "true"}
    data.mkdir()
    command = [peers.programs("changedetection") / "changedetection.io", "-d", data]
    server = subprocess.Popen(
        [*map(str, command), "-h", "127.0.0.1", "-p", str(port)],
        env=env,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    running.enter_context(server)
    running.callback(server.kill)
    while not is_listening(port):
        assert server.poll() is None, "changedetection.io did not start"
        time.sleep(0.2)
    settings = json.loads((data / "changedetection.json").read_text())["settings"]
    headers = {"x-api-key": settings["application"]["api_access_token"]}

    def ask(method: str, path: str, body: Any = None) -> Any:
        url = f"http://127.0.0.1:{port}/api/v1/{path}"
        answer = urllib3.request(method, url, json=body, headers=headers, timeout=60)
        assert answer.status < 300, answer.data
        return answer.json() if answer.data else None

    def add_all() -> None:
        for sample in ask("GET", "watch"):
            ask("DELETE", f"watch/{sample}")
        told = {"notification_urls": [web.hook.replace("http", "json")]}
        for url in web.urls:
            ask("POST", "watch", {"url": url, "processor": "restock_diff"} | told)

    starts = iter([add_all])

    def one_round() -> float:
        took = web.timed(next(starts, lambda: ask("GET", "watch?recheck_all=1")))
        time.sleep(2)  # for it to store the last few, before another's turn
        return took

    return one_round


def _run(env: dict[str, str], *command: object) -> None:
    subprocess.run([str(part) for part in command], env=env, check=True, capture_output=True)
