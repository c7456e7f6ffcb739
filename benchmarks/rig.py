"""What every benchmark shares: one mongod, one site, and a fair way to take turns."""

import os
import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from scrapline.domain.alerts.assessment import assess
from scrapline.domain.changes import references
from scrapline.domain.changes.memory import Memory
from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.hashes import new_id
from scrapline.domain.scheduling import transitions
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.spec.spec import Spec
from scrapline.manage import control
from scrapline.store import meta, schema
from scrapline.store.connection import Database, Document
from scrapline.store.documents import scrap_document
from tests.support.mongod import Mongod
from tests.support.site import Site

DATA = Path(os.environ.get("DATA", "../shared/data"))  # the public test sets


@dataclass(frozen=True)
class Row:
    measure: str
    ours: str
    peer: str = ""
    ratio: float | None = None  # above 1, Scrapline is ahead


@dataclass(frozen=True)
class Rig:
    mongod: Mongod
    site: Site
    folder: Path

    @property
    def uri(self) -> str:
        return f"{self.mongod.uri}/bench"

    def database(self, cap: int = 5) -> Database:
        return emptied(self.uri, cap)


def lacks(test_set: str, measure: str) -> Row | None:
    """The row to give, if that set is not on this machine."""
    return None if (DATA / test_set).is_dir() else Row(measure, f"skipped: no {DATA / test_set}")


def emptied(uri: str, cap: int) -> Database:
    db = Database(uri)
    db.raw.command("dropDatabase")
    schema.prepare(db)
    control.limits(db, cap, cap)
    return db


def medians(rounds: int, *measures: Callable[[], float]) -> list[float]:
    """Each in turn, round after round, so that a slow spell of the machine falls on all alike."""
    results = [[measure() for measure in measures] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*results, strict=True)]


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def insert(collection: Any, documents: Iterable[Document]) -> None:
    remaining = iter(documents)
    while batch := list(islice(remaining, 10_000)):
        collection.insert_many(batch, ordered=False)


def seed_due(db: Database, count: int, url: str = "http://127.0.0.1/") -> None:
    """Scraps that are due now, each with an empty baseline, so that an empty run is unchanged."""
    spec, now = Spec.from_keys({"url": url, "every": "weekly"}), meta.read(db).now
    nothing = references.silent(spec.recipe, Memory(), [])
    baseline = assess(spec, Memory(), nothing, Scraped(), lambda _: {}, run_id="", at=now).baseline

    def scrap(number: int) -> Scrap:
        fresh = transitions.created(new_id(), f"s{number}", spec, now - timedelta(days=7))
        return replace(fresh, fire=None, due_at=now - timedelta(seconds=1), baseline=baseline)

    insert(db.scraps, (scrap_document(scrap(number)) for number in range(count)))


def idle_scrap(now: datetime) -> Document:
    spec = Spec.from_keys(
        {"url": "http://127.0.0.1/", "cron": f"0 0 1 {(now.month + 5) % 12 + 1} *"}
    )
    return scrap_document(transitions.created("", "", spec, now))
