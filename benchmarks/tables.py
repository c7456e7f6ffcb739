"""The commands that print a great deal: whole processes, with their output thrown away."""

import json
import re
import subprocess
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from typing import Any

from benchmarks.rig import Rig, Row, insert, medians, seconds
from benchmarks.storage import real_history
from scrapline.domain.alerts.deliveries import channel_json
from scrapline.domain.hashes import new_id
from scrapline.domain.spec.spec import Spec
from scrapline.engine.delivery.notify import notify
from scrapline.manage.apply import apply
from scrapline.manage.lookup import find_scrap
from scrapline.runtime import Runtime
from scrapline.settings import Settings
from scrapline.store import meta
from scrapline.store.connection import Database, time_for
from tests.support import mail

_PAGES, _ON_A_PAGE = 10, 5000
_OFFER = """<html lang="en"><div itemscope itemtype="https://schema.org/Product">
<h1 itemprop="name">Mug</h1><p itemprop="offers" itemscope itemtype="https://schema.org/Offer">
<b itemprop="price" content="39.00">€39.00</b>
<meta itemprop="priceCurrency" content="EUR">In stock"""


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


def competitors(rig: Rig) -> Iterator[Row]:
    """A thousand products at three rivals, all of whom have just gone under our price."""
    with closing(rig.database()) as db, mail.receiving() as inbox:
        daily = {"digest": "0 7 * * *"}
        channels = [daily | {"to": inbox.url}, daily | {"webhook": f"{rig.site.url}/hook"}]
        rig.site["/hook"], rig.site["/mug"] = "", _OFFER
        own = {"sku": {"value": "SKU"}, "ours": {"value": "50", "type": "money"}}
        keys = {"url": f"{rig.site.url}/mug", "every": "6h", "product": True, "fields": own}
        keys |= {"alerts": ["price < ours and in_stock != false"], "notify": channels}
        apply(db, {"NAME": Spec.from_keys(keys)})
        runtime = Runtime(Settings.chosen())
        runtime.worker().run_now(scrap_id := find_scrap(db, "NAME").id, 120)
        _multiply(db, scrap_id)
        (took,) = medians(3, lambda: _command("compare", "prices/*", "--by", "sku")[0])
        yield Row("`compare` of 3,000 scraps", f"{took:.1f} s")
        for channel, kind in zip(channels, ("mail", "webhook"), strict=True):
            waiting = {"channel": channel_json(channel), "due_at": {"$exists": True}}
            with time_for(3000):
                db.outbox.update_many(waiting, {"$set": {"due_at": meta.read(db).now}})
            took = seconds(lambda: notify(db, runtime.secrets, 70))
            yield Row(f"A digest of 3,000 new undercuts, made and sent by {kind}", f"{took:.1f} s")
        assert [one["Subject"] for one in inbox] == ["Digest: 3,000 standing (3,000 new)"]
        assert len(json.loads(rig.site.hits("/hook")[-1].body)["data"]["standing"]) == 3000


def _multiply(db: Database, scrap_id: str) -> None:
    """Put 3,000 copies in the place of a scrap that has run once, and of all that it left."""
    (run_id,) = db.runs.distinct("_id")

    def copy(value: Any, n: int) -> Any:
        if isinstance(value, dict):
            return {name: copy(member, n) for name, member in value.items()}
        if isinstance(value, list):
            return [copy(member, n) for member in value]
        if isinstance(value, bytes):
            return zlib.compress(copy(zlib.decompress(value).decode(), n).encode())
        own = {scrap_id: f"s{n}", run_id: f"r{n}", "NAME": f"prices/{n}", "SKU": f"{n // 3:04}"}
        own['"url":"http://127.0.0.1'] = f'"url":"http://127.0.0.{n % 3 + 1}'
        for old, new in own.items() if isinstance(value, str) else ():
            value = value.replace(old, new)
        return value

    for collection in (db.scraps, db.latest, db.runs, db.outbox):
        originals = list(collection.find(query := {"reminded": {"$exists": False}}))
        collection.delete_many(query)
        with time_for(6000):
            insert(collection, (copy(one, n) for n in range(3000) for one in originals))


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
