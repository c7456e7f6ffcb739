"""The commands that print a great deal: whole processes, with their output thrown away."""

import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from benchmarks.rig import Rig, Row, insert, medians
from benchmarks.storage import real_history
from scrapline.domain.hashes import new_id
from scrapline.domain.spec.spec import Spec
from scrapline.manage.apply import apply
from scrapline.manage.lookup import find_scrap
from scrapline.runtime import Runtime
from scrapline.settings import Settings

_PAGES, _ON_A_PAGE = 10, 5000


def listing(rig: Rig) -> Iterator[Row]:
    with closing(rig.database()) as db:
        scrap, _, _ = real_history(rig, db)
        insert(db.scraps, (scrap | {"_id": new_id(), "name": f"s/{n}"} for n in range(20_000)))
        (ls,) = medians(3, lambda: _command("ls")[0])
        yield Row("`ls` of 20,000 scraps", f"{ls:.1f} s")

        for page in range(_PAGES):
            numbers = range(page * _ON_A_PAGE, (page + 1) * _ON_A_PAGE)
            rows = (f"<li><a href=/p/{n}>Item {n}</a><b>€{n % 900}.50</b>" for n in numbers)
            rig.site[f"/many/{page}"] = f"{''.join(rows)}<a rel=next href={page + 1}>Next</a>"
        fields = {
            "name": {"from": ["a"]},
            "link": {"from": ["a @href"]},
            "price": {"from": ["b"], "type": "money"},
        }
        keys = {"url": f"{rig.site.url}/many/0", "items": "li", "key": ["link"], "fields": fields}
        keys |= {"pages": {"next": "a[rel=next]", "max": _PAGES}, "timeout": "5m"}
        apply(db, {"many": Spec.from_keys(keys)})
        worker = Runtime(Settings.chosen()).worker()
        run = worker.run_now(find_scrap(worker.db, "many").id, 600)
        assert run.item_count == _PAGES * _ON_A_PAGE, run.error
        (items,) = medians(3, lambda: _command("items", "many")[0])
    yield Row("`items` with 50,000", f"{items:.1f} s")


def exporting(rig: Rig) -> Iterator[Row]:
    with closing(rig.database()) as db:
        scrap, _, changed = real_history(rig, db)
        entry = db.history.find_one_and_delete({"kind": "changed"})
        assert entry
        scraps = [scrap | {"_id": new_id(), "name": f"prices/{n}"} for n in range(1000)]
        insert(db.scraps, scraps)
        times = [changed["started_at"] - timedelta(hours=hour) for hour in range(1000)]
        entries = (
            entry | {"_id": f"{new_id()}.0", "scrap_id": one["_id"], "at": at}
            for at in times
            for one in scraps
        )
        insert(db.history, entries)
        took, megabytes = _command("export", "prices/*", "--history")
    yield Row(
        "Exporting a million observations of 1,000 scraps", f"{megabytes:.0f} MB, {took:.0f} s"
    )


def _command(*arguments: str) -> tuple[float, float]:
    """Its seconds, and the most megabytes that it held."""
    began = time.perf_counter()
    command = [sys.executable, "-m", "scrapline", *arguments]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        # From /proc, since the peak that a parent is told of starts at the parent's own size.
        status, kilobytes = Path(f"/proc/{process.pid}/status"), 0
        while process.poll() is None:
            if peak := re.search(r"VmHWM:\s+(\d+)", status.read_text()):
                kilobytes = int(peak[1])
            time.sleep(0.02)
    assert process.returncode == 0
    return time.perf_counter() - began, kilobytes / 1024
