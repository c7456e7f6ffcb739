"""A scrap's items, runs and changes."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any

from scrapline.domain.changes.comparison import Comparison
from scrapline.domain.items import Item, as_number, show
from scrapline.domain.scheduling.run import Run
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.store import baselines, runs
from scrapline.store.connection import Database

_RUNS_IN_A_CHART = 400


def items(db: Database, scrap: Scrap) -> list[Item]:
    return baselines.items(db, scrap.id) or []


def recent_runs(
    db: Database, scrap: Scrap | None, *, dead: bool = False, skip: int = 0, limit: int = 0
) -> Iterator[Run]:
    return runs.find(db, scrap.id if scrap else None, dead=dead, skip=skip, limit=limit)


def attempts(db: Database, run: Run) -> list[Run]:
    """Every run of the same fire, oldest first."""
    since = run.fire.at if run.fire.at <= run.started_at else None
    earlier = runs.find(db, run.scrap_id, since=since, oldest_first=True, limit=500)
    found = {other.id: other for other in earlier if other.fire.id == run.fire.id}
    return sorted((found | {run.id: run}).values(), key=lambda other: other.fence)


def changed_runs(
    db: Database,
    scrap: Scrap | None,
    *,
    key: str | None = None,
    since: datetime | None = None,
    oldest_first: bool = False,
    skip: int = 0,
    limit: int = 0,
) -> Iterator[Run]:
    """Runs that changed something. With `key`, each holds only that item's changes."""
    found = runs.find(
        db,
        scrap.id if scrap else None,
        changed=True,
        since=since,
        oldest_first=oldest_first,
        skip=skip,
        limit=limit,
    )
    for run in found:
        if key is None:
            yield run
        elif own := tuple(change for change in run.changes if show(change.key) == key):
            yield replace(run, changes=own)


def series(db: Database, scrap: Scrap, item: Item) -> dict[str, list[tuple[datetime | None, Any]]]:
    """For each number or price of an item, its values over time. The first has no known time."""
    key = show(Comparison(scrap.spec).key(item))
    found: dict[str, list[tuple[datetime | None, Any]]] = {}
    for run in reversed(list(changed_runs(db, scrap, key=key, limit=_RUNS_IN_A_CHART))):
        for change in run.history:
            for name, old in change.old.items():
                found.setdefault(name, [(None, old)]).append(
                    (run.started_at, change.item.get(name))
                )
    found = {
        name: found.get(name, [(None, value)])
        for name, value in item.items()
        if name not in scrap.spec.key
    }
    return {
        name: points
        for name, points in found.items()
        if any(as_number(v) is not None for _, v in points)
    }
