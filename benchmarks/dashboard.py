"""Every page of the dashboard, over a large database that is made of copies of real documents."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta
from functools import partial
from urllib.request import Request, urlopen

import pymongo

from benchmarks.rig import Rig, Row, insert, medians, seconds
from benchmarks.storage import copy_of, real_history
from scrapline.domain.hashes import new_id
from scrapline.domain.spec.spec import Spec
from scrapline.manage.apply import apply
from scrapline.manage.lookup import find_scrap
from scrapline.runtime import Runtime
from scrapline.settings import Settings
from scrapline.store.connection import Database

_SCRAPS, _RUNS_OF_EACH, _ENTRIES_OF_EACH = 10_000, 50, 100
_ITEMS = 2000  # in the one listing
_SECONDS_TO_FILL = 1800
_PAGES = """/ /?page=150 /?q=s99 /changes /changes?page=100 /changes?scraps=s0 /changes?scraps=s1*
/changes?tag=all /changes?tag=t7 /changes?kind=removed /tags /tags/all /tags/t7?sort=price
/scraps/s0 /scraps/s0/edit /scraps/s0/revisions /scraps/s0/repair /scraps/s0/remove /runs/RUN /add
/scraps/list /scraps/list?sort=price&page=9 /scraps/list?q=mug+19 /scraps/list?removed=1
/scraps/list?item=Mug+7 /scraps/list?sort=:by /scraps/list/versions /scraps/list/diff?to=MOVED
/scraps/list/diff?to=MOVED&view=sides /scraps/list/versions/MOVED/page /runs/MOVED?q=mug+19
/scraps/s0/versions /scraps/s0/restore?number=1 /changes?q=nothing /?q=cafe /tags/t7/compare
/removed /links /api/scraps?q=s9&tag=t7
/api/status /api/scraps /api/changes /api/runs /api/tags
/api/scraps/s0/runs /api/scraps/s0/changes /api/scraps/s0/history"""


def dashboard(rig: Rig) -> Iterator[Row]:
    with closing(rig.database()) as db:
        with pymongo.timeout(_SECONDS_TO_FILL):  # a busy disk may stall one write for long
            paths = _PAGES.replace("RUN", _fill(rig, db)).split()
            db.raw.client.admin.command("fsync")
        moved = _add_listing(rig, db)
        paths = [path.replace("MOVED", moved) for path in paths]
        command = [sys.executable, "-m", "scrapline", "ui", "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as ui:
            assert ui.stdout
            url = ui.stdout.readline().split()[-1]
            url, _, token = url.partition("/?token=")
            loads = [partial(seconds, partial(_load, url + path, token)) for path in paths]
            try:
                times = dict(zip(paths, medians(7, *loads), strict=True))
                db.raw.command("profile", 2)
                medians(1, *loads)
                db.raw.command("profile", 0)
            finally:
                ui.terminate()
        large = {"ns": {"$in": [db.runs.full_name, db.history.full_name]}}
        queries = list(db.raw.system.profile.find(large))
    for path, took in times.items():
        print(f"{took * 1000:5.0f} ms {path}", file=sys.stderr)
    scans = sum("COLLSCAN" in query.get("planSummary", "") for query in queries)
    slowest = max(times, key=times.__getitem__)
    yield Row(
        "Dashboard, 10,000 scraps, 500,000 runs and a million history entries",
        f"{times[slowest] * 1000:.0f} ms",
        f"slowest of {len(paths)} pages: {slowest}; {scans} scans of runs or history",
    )


def _fill(rig: Rig, db: Database) -> str:
    """Gives the id of a run that found a change."""
    template, plain, changed = real_history(rig, db)
    memory, entry = db.latest.find_one() or {}, db.history.find_one({"kind": "changed"}) or {}
    now = plain["started_at"]
    scraps = [
        template
        | {"_id": new_id(), "name": f"s{n}", "offset_s": n % 1200, "broken": n % 50 == 0}
        | {"tags": ["all", f"t{n % 30}"]}
        for n in range(_SCRAPS)
    ]
    insert(db.scraps, scraps)
    insert(db.latest, (memory | {"_id": scrap["_id"]} for scrap in scraps))
    runs = (
        copy_of(
            plain if (hour + n) % 10 else changed,
            scrap,
            now - timedelta(hours=hour, seconds=n % 3600),
            _RUNS_OF_EACH - hour,
        )
        for hour in reversed(range(_RUNS_OF_EACH))
        for n, scrap in enumerate(scraps)
    )
    insert(db.runs, runs)
    entries = (
        entry | {"_id": f"{new_id()}.0", "scrap_id": scrap["_id"], "at": now - timedelta(days=day)}
        for day in range(_ENTRIES_OF_EACH)
        for scrap in scraps
    )
    insert(db.history, entries)
    return str((db.runs.find_one({"scrap_id": scraps[0]["_id"], "changed": True}) or {})["_id"])


def _add_listing(rig: Rig, db: Database) -> str:
    """Gives the id of a run in which a quarter of its items went, and half of the others moved."""
    keys = {"url": f"{rig.site.url}/list", "items": "$[*]", "key": ["name"]}
    apply(db, {"list": Spec.from_keys(keys)})
    worker = Runtime(Settings.chosen()).worker()
    for gone in (0, 500):
        prices = {n: n % 90 + 0.5 + n % 2 * gone for n in range(gone, gone + _ITEMS)}
        rig.site["/list"] = [{"name": f"Mug {n}", "price": price} for n, price in prices.items()]
        run = worker.run_now(find_scrap(worker.db, "list").id, 120)
        assert run.outcome == "ok"
    return run.id


def _load(url: str, token: str) -> None:
    with urlopen(Request(url, headers={"Authorization": f"Bearer {token}"})) as answer:
        answer.read()
