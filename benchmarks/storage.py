"""History: comparing results, what it takes to store, and the dashboard over a lot of it."""

import random
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import partial

from benchmarks.rig import Rig, Row, insert, medians, seconds
from scrapline.domain.alerts.assessment import assess
from scrapline.domain.changes import references
from scrapline.domain.changes.comparison import key_digest
from scrapline.domain.changes.coverage import Coverage
from scrapline.domain.changes.formers import Former, Reference
from scrapline.domain.changes.history import Entry
from scrapline.domain.changes.memory import Memory
from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.hashes import new_id
from scrapline.domain.items import Item
from scrapline.domain.spec.spec import Spec
from scrapline.engine.delivery.notify import notify
from scrapline.manage.apply import apply
from scrapline.manage.lookup import find_scrap
from scrapline.manage.versions import difference, items_at
from scrapline.runtime import Runtime
from scrapline.settings import Settings
from scrapline.store import history, quiet_runs
from scrapline.store.connection import Database, Document

_PRODUCT = """<script type="application/ld+json">{"@type": "Product", "sku": "BES875BSS2EEU1",
"name": "Barista Express Espresso Machine with Grinder, Brushed Steel", "offers":
{"price": "%d.00", "priceCurrency": "EUR", "availability": "InStock"}}</script>"""


def comparing(_rig: Rig) -> Iterator[Row]:
    def items(count: int, step: int) -> list[Item]:
        prices = (
            {"amount": f"{n + step * (n % 10 == 0)}.50", "currency": "EUR"} for n in range(count)
        )
        return [
            {
                "id": n + step,
                "name": f"Item {n + step}",
                "link": f"https://a.example/{n + step}",
                "price": price,
            }
            for n, price in enumerate(prices)
        ]

    def compare(count: int) -> float:
        spec = Spec.from_keys({"url": "https://a.example", "items": "li", "key": ["id"]})
        before, after, now = items(count, 0), items(count, 1), datetime.now(UTC)
        random.Random(1).shuffle(after)
        nothing = references.silent(spec.recipe, Memory(), before)
        memory = assess(
            spec, Memory(), nothing, Scraped.of(before), lambda _: {}, run_id="a", at=now
        ).memory
        assert memory
        reference, scraped = (
            Reference([Former(one.item, one) for one in memory.remembered], Coverage()),
            Scraped.of(after),
        )
        return seconds(
            lambda: assess(spec, memory, reference, scraped, lambda _: {}, run_id="b", at=now)
        )

    small, large = medians(7, partial(compare, 1000), partial(compare, 10_000))
    yield Row(
        "Comparing 10,000 items, all changed",
        f"{large * 1000:.0f} ms",
        f"{large / small:.1f}× the time of 1,000",
    )


def real_history(rig: Rig, db: Database) -> tuple[Document, Document, Document]:
    """A product watch after real runs: its scrap, an unchanged run, and one that alerted."""
    url, runtime = (
        f"{rig.site.url}/products/barista-express-espresso-machine-brushed-steel",
        Runtime(Settings.chosen()),
    )
    keys = {
        "url": url,
        "every": "hourly",
        "product": True,
        "notify": [{"webhook": f"{rig.site.url}/hook"}],
    }
    apply(db, {"espresso/barista": Spec.from_keys(keys)})
    rig.site["/hook"] = ""
    for price in (449, 399, 399):
        rig.site[url.removeprefix(rig.site.url)] = _PRODUCT % price
        runtime.worker().run_now(find_scrap(runtime.db, "espresso/barista").id, 120)
    notify(db, runtime.secrets, 70)
    _, changed, plain = db.runs.find().sort("fence")
    scrap = db.scraps.find_one_and_delete({})
    db.runs.delete_many({})
    assert scrap and changed["changed"]
    return scrap, plain, changed


def copy_of(run: Document, scrap: Document, at: datetime, fence: int) -> Document:
    fire = run["fire"] | {"id": f"{scrap['_id']}.{fence}", "at": at}
    own = {
        "_id": new_id(),
        "scrap_id": scrap["_id"],
        "scrap": scrap["name"],
        "fence": fence,
        "fire": fire,
    }
    return run | own | {"started_at": at, "expire_at": at + timedelta(days=800)}


def footprint(rig: Rig) -> Iterator[Row]:
    with closing(rig.database()) as db:
        template, plain, changed = real_history(rig, db)
        scraps = [template | {"_id": new_id(), "name": f"espresso/model-{n}"} for n in range(100)]
        insert(db.scraps, scraps)
        # A year of one change a day, and 30 days of the hourly runs between them.
        hours = [hour for hour in range(365 * 24) if hour % 24 == 0 or hour < 30 * 24][::-1]
        insert(
            db.runs,
            (
                copy_of(
                    plain if hour % 24 else changed,
                    scrap,
                    plain["started_at"] - timedelta(hours=hour, seconds=n),
                    9000 - hour,
                )
                for hour in hours
                for n, scrap in enumerate(scraps)
            ),
        )
        for day in reversed(range(365)):  # as every 24th run would have
            for scrap in scraps if day < 30 or day % 150 == 0 or day == 364 else ():
                quiet_runs.fold(db, scrap["_id"], plain["started_at"] - timedelta(days=day))
        _add_what_changes_leave(db, scraps, plain["started_at"])
        # MongoDB would have used the room of what was deleted again, as the year went by.
        indexes = list(db.runs.list_indexes())[1:]
        db.runs.aggregate([{"$out": "copy"}])
        db.raw.copy.rename("runs", dropTarget=True)
        db.raw.command("createIndexes", "runs", indexes=indexes)
        db.raw.client.admin.command("fsync")
        stats = db.raw.command("dbStats")
    total = (stats["dataSize"] + stats["indexSize"]) / 2**20
    detail = f"{stats['objects']:,} documents, uncompressed, with their indexes"
    yield Row("100 hourly watches at full retention", f"{total:.0f} MB", detail)


def _add_what_changes_leave(db: Database, scraps: list[Document], now: datetime) -> None:
    """Beside its run, a daily change leaves copies of these, each for as long as it is kept."""
    entry, delivery, file, memory = (
        db.raw[name].find_one(sort=[("$natural", -1)]) or {}
        for name in ("history", "outbox", "snapshots", "latest")
    )

    def daily(days: int) -> Iterator[tuple[str, Document]]:
        for day in range(days):
            at = now - timedelta(days=day)
            for scrap in scraps:
                own = {"scrap_id": scrap["_id"], "at": at, "expire_at": at + timedelta(days=800)}
                yield new_id(), own

    def snapshot(new: str, scrap_id: str) -> Document:
        names = {"_id": f"snapshots/{scrap_id}/{new}.gz", "content": f"{scrap_id}:{new * 2}"}
        return file | names | {"scrap_id": scrap_id}

    insert(db.history, (entry | own | {"_id": f"{new}.0"} for new, own in daily(365)))
    insert(db.outbox, (delivery | own | {"_id": f"msg_{new}"} for new, own in daily(8)))
    insert(db.snapshots, (snapshot(new, own["scrap_id"]) for new, own in daily(365)))
    insert(db.latest, (memory | {"_id": scrap["_id"]} for scrap in scraps))


def item_history(rig: Rig) -> Iterator[Row]:
    with closing(rig.database()) as db:
        scrap, _, changed = real_history(rig, db)
        entry, now = db.history.find_one_and_delete({"kind": "changed"}), changed["started_at"]
        assert entry
        entries = (
            entry
            | {"_id": f"{day}.{item}", "key": key_digest(str(item)), "at": now - timedelta(day)}
            for day in range(100)
            for item in range(10_000)
        )
        insert(db.history, entries)

        def read() -> None:
            assert len(list(history.find(db, scrap["_id"], history_key=key_digest("77")))) == 100

        (took,) = medians(7, partial(seconds, read))
        db.raw.command("profile", 2)
        read()
        db.raw.command("profile", 0)
        queries = db.raw.system.profile.find({"ns": db.history.full_name})
        examined = sum(query["docsExamined"] for query in queries)
    yield Row(
        "One item's 100 entries, among a million",
        f"{took * 1000:.0f} ms",
        f"{examined} documents read",
    )


def the_past(rig: Rig) -> Iterator[Row]:
    """Of 100 listings, each with 100 items that changed on each of 100 days."""
    with closing(rig.database()) as db:
        spec = Spec.from_keys({"url": "https://a.example", "items": "$[*]", "key": ["id"]})
        apply(db, {f"list-{n}": spec for n in range(100)})
        ids, now = [scrap["_id"] for scrap in db.scraps.find()], datetime.now(UTC)

        def entry(day: int, item: int) -> Document:
            at, values = now - timedelta(day), {"id": item, "price": day}
            one = Entry(
                id="",
                at=at,
                kind="changed",
                key=item,
                history_key=key_digest(str(item)),
                item=values,
            )
            ended = {"ended_at": at + timedelta(1), "expire_at": at + timedelta(366)}
            return history.entry_document("", one, None) | (ended if day else {})

        days = (entry(day, item) for day in range(100) for item in range(100))
        insert(
            db.history, (one | {"_id": new_id(), "scrap_id": own} for one in days for own in ids)
        )
        scrap, then = find_scrap(db, "list-7"), now - timedelta(50)
        reads = partial(items_at, db, scrap, then), partial(difference, db, scrap, then, None)
        assert [len(read()) for read in reads] == [100, 100]
        items, diff = medians(7, *(partial(seconds, read) for read in reads))
    detail = f"`diff` takes {diff * 1000:.0f} ms; 10,000 entries are the scrap's"
    yield Row("`items --at`, among a million entries", f"{items * 1000:.0f} ms", detail)
