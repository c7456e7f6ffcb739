"""Reading pages: on a warm worker, as a whole process, and as they grow."""

import json
import os
import random
import re
import subprocess
import sys
import time
import tracemalloc
import zlib
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from functools import partial

from benchmarks import peers
from benchmarks.page_runner import ITEMS
from benchmarks.rig import Rig, Row, medians, seconds
from scrapline.domain.deadline import Deadline
from scrapline.extract.job import Job
from scrapline.extract.scrape import scrape
from scrapline.fetch.chromium import LAMBDA_FLAGS, find_chromium
from scrapline.files.reader import read_text
from scrapline.local.secrets import LocalSecrets
from scrapline.manage.apply import apply
from tests.support.site import Reply, Site

_SCRAP = (
    "name: page\nurl: URL\nitems: article.card\nkey: link\nfields: {name: h2, price: "
    "{from: .price, type: money}, link: a @href}\n"
)
_SHOP = """<style>@font-face { font-family: shop; src: url(/font) }
body { font-family: shop }</style>
<script async src="THIRD/analytics.js"></script><script async src="THIRD/chat.js"></script>
<video src="/video" autoplay muted></video><div id="app"></div>
<script>fetch("/shop-cards").then(r => r.text()).then(t => app.innerHTML = t)</script>"""


def listing(count: int = ITEMS) -> str:
    """About 1.7 KB an item, so 100 KB for 60."""
    filler = "".join(
        f'<li class="feature"><span>Feature {n}</span> of a fine thing</li>' for n in range(23)
    )
    return "".join(
        f'<article class="card"><h2>Item {n}</h2><a href="/p/{n}">See</a><p '
        f'class="price">€{n}.50</p><ul>{filler}</ul></article>'
        for n in range(count)
    )


def _serve_shop(rig: Rig, third_party: str) -> None:
    rig.site["/picture"] = Reply(_png(400), 200, {"Content-Type": "image/png"})
    rig.site["/font"], rig.site["/video"] = Reply(bytes(80_000)), Reply(bytes(3_000_000))
    rig.site["/shop-cards"] = re.sub(
        r'<a href="/p/(\d+)">', r'<img src="/picture?\1" width="200" height="200">\g<0>', listing()
    )
    rig.site["/shop"] = _SHOP.replace("THIRD", third_party)


def _png(side: int) -> bytes:
    """Of noise, which is about as large as a photograph."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        return len(data).to_bytes(4) + kind + data + zlib.crc32(kind + data).to_bytes(4)

    noise = random.Random(1)
    rows = b"".join(b"\0" + noise.randbytes(side) for _ in range(side))
    header = chunk(b"IHDR", side.to_bytes(4) * 2 + bytes([8, 0, 0, 0, 0]))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def _slow_script(_request: object) -> Reply:
    time.sleep(0.3)
    return Reply("", 200, {"Content-Type": "text/javascript"})


def _runner(rig: Rig, how: str, path: str, times: int) -> "subprocess.Popen[bytes]":
    command = [sys.executable, "-m", "benchmarks.page_runner", how, rig.site.url + path, str(times)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, env=os.environ | {"SCRAPLINE_CHROMIUM_FLAGS": LAMBDA_FLAGS}
    )


def _time(rig: Rig, how: str, path: str, times: int) -> float:
    return float(_runner(rig, how, path, times).communicate()[0])


def _store(rig: Rig, path: str) -> None:
    with closing(rig.database()) as db:
        apply(db, {"page": read_text(_SCRAP.replace("URL", rig.site.url + path), "page")[0].spec})


def static(rig: Rig) -> Iterator[Row]:
    page = listing()
    rig.site["/static"], rig.site["/stamped"] = page, lambda _: f"{page}<!-- {time.time()} -->"
    for path, what in (
        ("/static", "the same bytes as before"),
        ("/stamped", "other bytes each time"),
    ):
        _store(rig, path)
        script = partial(peers.script, "static", rig.site.url + path, rig.mongod.uri, 50)
        mine, theirs = medians(5, partial(_time, rig, "scrapline", path, 50), script)
        yield Row(
            f"A static page of 60 items, with {what}",
            f"{mine * 1000:.1f} ms",
            f"httpx and parsel {theirs * 1000:.1f} ms",
            theirs / mine,
        )


def rendered(rig: Rig) -> Iterator[Row]:
    if not (browser := find_chromium()):
        sys.exit("Both sides need one browser. Run `scrapline setup`, or set SCRAPLINE_CHROMIUM.")
    fetched: dict[str, int] = {}

    def timed(how: str) -> float:
        rig.site.log.clear()
        took = _time(rig, how, "/shop", 6)
        looks = sum(request.path in ("/picture", "/font", "/video") for request in rig.site.log)
        fetched[how] = round(looks / 7)
        return took

    with closing(Site()) as third_party:
        third_party["/analytics.js"] = third_party["/chat.js"] = _slow_script
        _serve_shop(rig, third_party.url)
        _store(rig, "/shop")
        mine, theirs = medians(5, partial(timed, "scrapline"), partial(timed, browser))
    yield Row(
        "A rendered shop page, whole run",
        f"{mine * 1000:.0f} ms, {fetched['scrapline']} images, fonts and videos",
        f"Playwright {theirs * 1000:.0f} ms, {fetched[browser]}",
        theirs / mine,
    )


def whole_process(rig: Rig) -> Iterator[Row]:
    def run(*command: object) -> float:
        began = time.perf_counter()
        printed = subprocess.check_output([str(part) for part in command], cwd=rig.folder)
        assert len(json.loads(printed)["items"]) == ITEMS
        return time.perf_counter() - began

    rig.site["/static"] = listing()
    url, crawler = (
        f"{rig.site.url}/static",
        partial(run, peers.programs("crawlers") / "python", peers.HERE / "crawlers.py"),
    )
    (rig.folder / "page.yaml").write_text(_SCRAP.replace("URL", url))
    ours = partial(run, sys.executable, "-m", "scrapline", "try", "page.yaml", "--json")
    mine, crawlee, scrapy = medians(
        9, ours, partial(crawler, "crawlee", url), partial(crawler, "scrapy", url)
    )
    best = min(crawlee, scrapy)
    yield Row(
        "`scrapline try`, whole process",
        f"{mine * 1000:.0f} ms",
        f"Crawlee {crawlee * 1000:.0f} ms, Scrapy {scrapy * 1000:.0f} ms",
        best / mine,
    )


def growth(rig: Rig) -> Iterator[Row]:
    def read(count: int) -> None:
        spec = read_text(_SCRAP.replace("URL", f"{rig.site.url}/{count}"), "page")[0].spec
        secrets, now = LocalSecrets(rig.folder), datetime.now(UTC)
        job = Job(spec=spec, secrets=secrets, fire_at=now, deadline=Deadline(60))
        assert len(scrape(job).items) == count

    peaks = []
    for count in (1000, 10_000):
        rig.site[f"/{count}"] = listing(count).encode()
        read(count)
        tracemalloc.start()
        read(count)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    small, large = medians(
        5, partial(seconds, partial(read, 1000)), partial(seconds, partial(read, 10_000))
    )
    more = f"{large / small:.1f}× the time and {peaks[1] / peaks[0]:.1f}× the memory of 1,000"
    yield Row("A page of 10,000 items (17 MB)", f"{large:.2f} s", more)
