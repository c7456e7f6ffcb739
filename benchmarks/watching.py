"""300 product pages watched by Scrapline, webchanges and changedetection.io.

The peers call home, so the race is run by a process whose network has only loopback.
"""

import fcntl
import json
import os
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import urllib3

from benchmarks import peers
from benchmarks.rig import Rig, Row, emptied, medians
from scrapline.domain.spec.spec import Spec
from scrapline.manage import control
from scrapline.manage.apply import apply
from tests.support.mongod import durable_mongod, free_port, is_listening
from tests.support.site import Site

_PAGES, _AT_ONCE, _LATENCY, _ROUNDS = 300, 6, 0.05, 3
_PAGE = """<html lang="en"><title>Mug {n}</title><script type="application/ld+json">{data}</script>
<h1>Mug {n}</h1><p class="price">€{price}.00</p><p>In stock</p>{filler}</html>"""
_FILLER = "<p>A fine mug, fired twice and glazed by hand, that holds a third of a litre.</p>" * 400
_SCRAPLINE = (sys.executable, "-m", "scrapline")
_SIOCSIFFLAGS, _UP = 0x8914, 0x41


def watching(_rig: Rig) -> Iterator[Row]:
    for name in ("webchanges", "changedetection"):
        peers.programs(name)  # while there is still a network
    command = ["unshare", "--net", "--map-root-user", sys.executable, "-m", "benchmarks.watching"]
    tick, webchanges, up, changedetection = json.loads(subprocess.check_output(command))
    measure = "300 product pages, a tenth changed"
    yield Row(
        f"{measure}, by one command",
        f"{tick:.1f} s",
        f"webchanges {webchanges:.1f} s",
        webchanges / tick,
    )
    yield Row(
        f"{measure}, by a running server",
        f"{up:.1f} s",
        f"changedetection.io {changedetection:.1f} s",
        changedetection / up,
    )


class _Shops:
    """Three hosts, and a receiver of alerts. Each contestant has its own."""

    def __init__(self, running: ExitStack) -> None:
        self._sites = [running.enter_context(closing(Site(f"127.0.0.{n}"))) for n in (1, 2, 3)]
        self._round = 0
        for site in self._sites:
            site["/mug"], site["/hook"] = self._page, ""
        self.urls = [f"{self._sites[n % 3].url}/mug?n={n}" for n in range(_PAGES)]
        self.hook = f"{self._sites[0].url}/hook"

    def timed(self, start: Callable[[], object]) -> float:
        """Until every page has been fetched, and every change has been told."""
        changed = range(0, _PAGES, 10) if self._round else ()
        for site in self._sites:
            site.log.clear()
        began = time.perf_counter()
        start()
        while not self._is_done(changed):
            assert time.perf_counter() - began < 300, "a contestant missed a page or a change"
            time.sleep(0.05)
        self._round += 1
        return time.perf_counter() - began

    def _is_done(self, changed: Any) -> bool:
        fetched = {hit.target for site in self._sites for hit in site.hits("/mug")}
        told = b"".join(hit.body for hit in self._sites[0].hits("/hook"))
        return len(fetched) == _PAGES and all(b"n=%d" % n in told for n in changed)

    def _page(self, request: Any) -> str:
        time.sleep(_LATENCY)
        n = int(request.query["n"])
        price = 100 - self._round * (n % 10 == 0)
        offer = {
            "@type": "Offer",
            "price": price,
            "priceCurrency": "EUR",
            "availability": "InStock",
        }
        data = {"@context": "https://schema.org", "@type": "Product", "name": f"Mug {n}"}
        return _PAGE.format(
            n=n, price=price, data=json.dumps(data | {"offers": offer}), filler=_FILLER
        )


class _Watches:
    """Scrapline's: the shops, a database of its own, and a scrap for each page."""

    def __init__(self, running: ExitStack, home: Path) -> None:
        home.mkdir()
        mongod = running.enter_context(closing(durable_mongod(home / "db")))
        uri, self.shops = f"{mongod.uri}/bench", _Shops(running)
        self._db = running.enter_context(closing(emptied(uri, _AT_ONCE)))
        keys = {"product": True, "notify": [{"webhook": self.shops.hook}]}
        urls = enumerate(self.shops.urls)
        apply(self._db, {f"s{n}": Spec.from_keys({"url": url} | keys) for n, url in urls})
        self.env = os.environ | {"SCRAPLINE_MONGODB_URI": uri, "SCRAPLINE_HOME": str(home)}

    def make_due(self) -> None:
        for n in range(_PAGES):
            control.queue_run(self._db, f"s{n}")


def _scrapline_tick(running: ExitStack, folder: Path) -> Callable[[], float]:
    watches = _Watches(running, folder / "tick")

    def one_round() -> float:
        watches.make_due()
        return watches.shops.timed(lambda: _run(watches.env, *_SCRAPLINE, "tick"))

    return one_round


def _scrapline_up(running: ExitStack, folder: Path) -> Callable[[], float]:
    watches = _Watches(running, folder / "up")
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
        took = watches.shops.timed(lambda: up.send_signal(signal.SIGCONT))
        time.sleep(2)  # as for changedetection.io
        up.send_signal(signal.SIGSTOP)
        return took

    return one_round


def _webchanges(running: ExitStack, folder: Path) -> Callable[[], float]:
    shops = _Shops(running)
    jobs = (
        {"url": url, "filters": [{"css": ".price"}, {"html2text": "strip_tags"}]}
        for url in shops.urls
    )
    (folder / "jobs.yaml").write_text("\n---\n".join(map(json.dumps, jobs)))
    webhook = {"enabled": True, "webhook_url": shops.hook, "max_message_length": 1_000_000}
    config = {
        "display": {"new": False},
        "report": {"stdout": {"enabled": False}, "webhook": webhook},
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    command = [peers.programs("webchanges") / "webchanges", "--max-workers", _AT_ONCE]
    command += ["--jobs", folder / "jobs.yaml", "--config", folder / "config.yaml"]
    env = os.environ | {"HOME": str(folder)}
    return lambda: shops.timed(lambda: _run(env, *command, "--database", folder / "cache.db"))


def _changedetection(running: ExitStack, folder: Path) -> Callable[[], float]:
    shops, port, data = _Shops(running), free_port(), folder / "changedetection"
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
        told = {"notification_urls": [shops.hook.replace("http", "json")]}
        for url in shops.urls:
            ask("POST", "watch", {"url": url, "processor": "restock_diff"} | told)

    starts = iter([add_all])

    def one_round() -> float:
        took = shops.timed(next(starts, lambda: ask("GET", "watch?recheck_all=1")))
        time.sleep(2)  # for it to store the last few, before another's turn
        return took

    return one_round


def _run(env: dict[str, str], *command: object) -> None:
    subprocess.run([str(part) for part in command], env=env, check=True, capture_output=True)


def main() -> None:
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "this needs its own namespace"
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SIOCSIFFLAGS, struct.pack("16sH14x", b"lo", _UP))
    with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
        contestants = _scrapline_tick, _webchanges, _scrapline_up, _changedetection
        rounds = [make(running, Path(folder)) for make in contestants]
        medians(1, *rounds)  # the baselines
        print(json.dumps(medians(_ROUNDS, *rounds)))


if __name__ == "__main__":
    main()
