"""Many pages watched by Scrapline, webchanges and changedetection.io.

The peers call home, so each race is run by a process whose network has only loopback.
"""

import fcntl
import gzip
import json
import re
import socket
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from itertools import islice
from pathlib import Path

from benchmarks import peers, watchers
from benchmarks.accuracy.sets import is_held_out
from benchmarks.accuracy.wcxb import labelled
from benchmarks.rig import DATA, Rig, Row, lacks, medians
from benchmarks.webs import PRODUCTS, SavedPages, Shops

_TEXTS, _ROUNDS = 150, 3
_SIOCSIFFLAGS, _UP = 0x8914, 0x41
_REFRESHES = re.compile(rb"http-equiv\W+refresh", re.I)


def watching(_rig: Rig) -> Iterator[Row]:
    tick, webchanges, up, changedetection = _race("products", "webchanges", "changedetection")
    measure = f"{PRODUCTS} product pages, a tenth changed"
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


def texts(_rig: Rig) -> Iterator[Row]:
    measure = f"The text of {_TEXTS} real pages, each with other bytes, by one command"
    if skipped := lacks("wcxb", measure):
        yield skipped
        return
    tick, webchanges = _race("texts", "webchanges")
    yield Row(measure, f"{tick:.1f} s", f"webchanges {webchanges:.1f} s", webchanges / tick)


def real_pages() -> list[bytes]:
    """The first that are tuned on and hold prose, less those that would send a reader elsewhere."""
    cases = (c for c in labelled(DATA / "wcxb") if c["main_content"] and not is_held_out(c))
    pages = (gzip.decompress(case["file"].read_bytes()) for case in cases)
    return list(islice((page for page in pages if not _REFRESHES.search(page)), _TEXTS))


def _race(name: str, *against: str) -> list[float]:
    for peer in against:
        peers.programs(peer)  # while there is still a network
    command = ["unshare", "--net", "--map-root-user", sys.executable, "-m", "benchmarks.watching"]
    return list(json.loads(subprocess.check_output([*command, name])))


def bring_loopback_up() -> None:
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "this needs its own namespace"
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SIOCSIFFLAGS, struct.pack("16sH14x", b"lo", _UP))


def main(name: str) -> None:
    bring_loopback_up()
    contestants = [watchers.scrapline_tick, watchers.webchanges]
    if name == "products":
        contestants += [watchers.scrapline_up, watchers.changedetection]
    web = Shops if name == "products" else partial(SavedPages, pages=real_pages())
    with ExitStack() as running:
        rounds = [
            make(running, Path(running.enter_context(tempfile.TemporaryDirectory())), web(running))
            for make in contestants
        ]
        medians(1, *rounds)  # the baselines
        print(json.dumps(medians(_ROUNDS, *rounds)))


if __name__ == "__main__":
    main(sys.argv[1])
