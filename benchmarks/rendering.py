"""A page that needs the browser, beside a plain Playwright script on the same binary."""

import json
import random
import re
import statistics
import subprocess
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial

from benchmarks import peers
from benchmarks.page_runner import ITEMS
from benchmarks.pages import as_on_lambda, listing, store, warm_seconds
from benchmarks.rig import Rig, Row, medians, seconds
from scrapline.fetch.chromium import LAMBDA_FLAGS, find_chromium
from tests.support.site import Reply, Site

_SCRAPS = 8
_SHOP = """<style>@font-face { font-family: shop; src: url(/font) }
body { font-family: shop }</style>
<script async src="THIRD/analytics.js"></script><script async src="THIRD/chat.js"></script>
<video src="/video" autoplay muted></video><div id="app"></div>
<script>fetch("/shop-cards").then(r => r.text()).then(t => app.innerHTML = t)</script>"""


def rendered(rig: Rig) -> Iterator[Row]:
    browser, fetched = _browser(), dict[str, int]()

    def timed(measure: Callable[[], float], who: str) -> float:
        rig.site.log.clear()
        took = measure()
        looks = sum(request.path in ("/picture", "/font", "/video") for request in rig.site.log)
        fetched[who] = round(looks / 7)
        return took

    with shop(rig):
        store(rig, "/shop")
        mine, theirs = medians(
            5,
            partial(timed, partial(warm_seconds, 6), "ours"),
            partial(timed, lambda: statistics.median(by_script(rig, browser, 7)[1:]), "theirs"),
        )
    yield Row(
        "A rendered shop page, whole run",
        f"{mine * 1000:.0f} ms, {fetched['ours']} images, fonts and videos",
        f"Playwright {theirs * 1000:.0f} ms, {fetched['theirs']}",
        theirs / mine,
    )


def rendered_by_command(rig: Rig) -> Iterator[Row]:
    def ours() -> None:
        command = [sys.executable, "-m", "scrapline", "run", "page*", "--json"]
        printed = subprocess.check_output(command, env=as_on_lambda(), stderr=subprocess.DEVNULL)
        counts = [json.loads(line)["item_count"] for line in printed.splitlines()]
        assert counts == [ITEMS] * _SCRAPS

    script = partial(by_script, rig, _browser(), _SCRAPS)
    with shop(rig):
        store(rig, "/shop", [f"page{n}" for n in range(_SCRAPS)])
        ours()  # the baselines
        mine, theirs = medians(5, partial(seconds, ours), partial(seconds, script))
    yield Row(
        "Eight scraps of that page, one at a time, by one command",
        f"{mine:.1f} s",
        f"Playwright {theirs:.1f} s",
        theirs / mine,
    )


def by_script(rig: Rig, browser: str, times: int) -> list[float]:
    """The seconds of each scrape."""
    arguments = [browser, LAMBDA_FLAGS, f"{rig.site.url}/shop", str(times)]
    command = [sys.executable, "-P", str(peers.HERE / "browsing.py"), *arguments]
    return list(json.loads(subprocess.check_output(command)))


def _browser() -> str:
    if not (browser := find_chromium()):
        sys.exit("Both sides need one browser. Run `scrapline setup`, or set SCRAPLINE_CHROMIUM.")
    return browser


@contextmanager
def shop(rig: Rig) -> Iterator[None]:
    rig.site["/picture"] = Reply(_png(400), 200, {"Content-Type": "image/png"})
    rig.site["/font"], rig.site["/video"] = Reply(bytes(80_000)), Reply(bytes(3_000_000))
    rig.site["/shop-cards"] = re.sub(
        r'<a href="/p/(\d+)">', r'<img src="/picture?\1" width="200" height="200">\g<0>', listing()
    )
    with closing(Site()) as third_party:
        third_party["/analytics.js"] = third_party["/chat.js"] = _slow_script
        rig.site["/shop"] = _SHOP.replace("THIRD", third_party.url)
        yield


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
