"""Reading pages: on a warm worker, as a whole process, and as they grow."""

import json
import os
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime
from functools import partial

from benchmarks import peers
from benchmarks.page_runner import ITEMS
from benchmarks.rig import Rig, Row, medians, seconds
from scrapline.domain.deadline import Deadline
from scrapline.extract.job import Job
from scrapline.extract.scrape import scrape
from scrapline.fetch.chromium import LAMBDA_FLAGS
from scrapline.files.reader import read_text
from scrapline.local.secrets import LocalSecrets
from scrapline.manage.apply import apply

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


def warm_seconds(times: int) -> float:
    command = [sys.executable, "-m", "benchmarks.page_runner", str(times)]
    return float(subprocess.check_output(command, env=as_on_lambda()))


def as_on_lambda() -> dict[str, str]:
    return os.environ | {"SCRAPLINE_CHROMIUM_FLAGS": LAMBDA_FLAGS}


def store(rig: Rig, path: str, names: Sequence[str] = ("page",)) -> None:
    """Scraps of that listing, to be run one at a time."""
    spec = read_text(_SCRAP.replace("URL", rig.site.url + path), "page")[0].spec
    with closing(rig.database(cap=1)) as db:
        apply(db, dict.fromkeys(names, spec))


def static(rig: Rig) -> Iterator[Row]:
    page = listing()
    rig.site["/static"], rig.site["/stamped"] = page, lambda _: f"{page}<!-- {time.time()} -->"
    for path, what in (
        ("/static", "the same bytes as before"),
        ("/stamped", "other bytes each time"),
    ):
        store(rig, path)
        script = partial(peers.script, "static", rig.site.url + path, rig.mongod.uri, 50)
        mine, theirs = medians(5, partial(warm_seconds, 50), script)
        yield Row(
            f"A static page of 60 items, with {what}",
            f"{mine * 1000:.1f} ms",
            f"httpx and parsel {theirs * 1000:.1f} ms",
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
