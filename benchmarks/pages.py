"""Reading pages: on a warm worker, as a whole process, and as they grow."""

import json
import os
import shutil
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime
from functools import partial

import psutil

from benchmarks import peers
from benchmarks.page_runner import ITEMS
from benchmarks.rig import Rig, Row, medians, seconds
from scrapline.domain.deadline import Deadline
from scrapline.files.reader import read_text
from scrapline.local.secrets import LocalSecrets
from scrapline.manage.apply import apply
from scrapline.scraping.job import Job
from scrapline.scraping.scrape import scrape
from scrapline.scraping.sources.chromium import LAMBDA_FLAGS, find_chromium

_SCRAP = (
    "name: page\nurl: URL\nitems: article.card\nkey: link\nfields: {name: h2, price: "
    "{from: .price, type: money}, link: a @href}\n"
)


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


def _serve(rig: Rig) -> None:
    rig.site["/static"] = rig.site["/cards"] = listing()
    rig.site["/rendered"] = (
        '<div id="app"></div><script>fetch("/cards").then(r => '
        "r.text()).then(t => app.innerHTML = t)</script>"
    )


def _runner(rig: Rig, how: str, path: str, times: int) -> "subprocess.Popen[bytes]":
    command = [sys.executable, "-m", "benchmarks.page_runner", how, rig.site.url + path, str(times)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, env=os.environ | {"SCRAPLINE_CHROMIUM_FLAGS": LAMBDA_FLAGS}
    )


def _time(rig: Rig, how: str, path: str, times: int) -> float:
    return float(_runner(rig, how, path, times).communicate()[0])


def _peak_mb(rig: Rig, how: str, path: str) -> float:
    """The proportional set size of the process, its driver and its browser together."""
    process, peak = _runner(rig, how, path, 4), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
            peak = max(peak, sum(member.memory_full_info().pss for member in family))
        time.sleep(0.02)
    return peak / 2**20


def warm(rig: Rig) -> Iterator[Row]:
    full, shell = shutil.which("chromium"), find_chromium()
    if not (full and shell):
        sys.exit("The baseline launches the full browser. Install `chromium`, and run this again.")
    _serve(rig)
    for path, label, times, least in (
        ("/static", "A static page", 50, 25),
        ("/rendered", "A script-rendered page", 6, 1.8),
    ):
        with closing(rig.database()) as db:
            apply(
                db, {"page": read_text(_SCRAP.replace("URL", rig.site.url + path), "page")[0].spec}
            )
        timed = partial(_time, rig)
        mine, theirs, lighter = medians(
            3,
            partial(timed, "scrapline", path, times),
            partial(timed, full, path, 6),
            partial(timed, shell, path, 6),
        )
        memory = _peak_mb(rig, "scrapline", path)
        yield Row(
            f"{label}, whole run",
            f"{mine * 1000:.0f} ms, {memory:.0f} MB",
            f"launching Chromium {theirs * 1000:.0f} ms, {_peak_mb(rig, full, path):.0f} "
            f"MB (its headless shell {lighter * 1000:.0f} ms)",
            theirs / mine,
            f"{least}×" + ", 450 MB" * (path == "/rendered"),
            theirs >= least * mine and memory <= 450,
        )


def whole_process(rig: Rig) -> Iterator[Row]:
    def run(*command: object) -> float:
        began = time.perf_counter()
        printed = subprocess.check_output([str(part) for part in command], cwd=rig.folder)
        assert len(json.loads(printed)["items"]) == ITEMS
        return time.perf_counter() - began

    _serve(rig)
    url, crawler = (
        f"{rig.site.url}/static",
        partial(run, peers.python(), peers.HERE / "crawlers.py"),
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
        "faster than both",
        mine < best,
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
    yield Row(
        "A page of 10,000 items (17 MB)",
        f"{large:.2f} s",
        more,
        None,
        "about 10×",
        large < 13 * small and peaks[1] < 13 * peaks[0],
    )
