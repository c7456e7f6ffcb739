"""How the whole system is doing."""

import json
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import takewhile

from scrapline.domain.scheduling.scrap import Damaged, Scrap
from scrapline.domain.spec.schedule import Schedule
from scrapline.engine.absences import unserved
from scrapline.engine.space import room
from scrapline.manage.control import quota_use
from scrapline.manage.lookup import select
from scrapline.results import Status
from scrapline.store import meta, outbox, reports, scraps
from scrapline.store.connection import Database

# The slowest tick that the stack offers comes every five minutes.
TICKS_STOPPED_AFTER = timedelta(minutes=7)
FAILURES_SHOWN_FOR = timedelta(days=7)
TIMELINE_STEP = timedelta(minutes=15)


def now(db: Database) -> datetime:
    return meta.read(db).now


def list_scraps(db: Database) -> Iterator[Scrap | Damaged]:
    return scraps.every(db)


def search(db: Database, text: str, skip: int, limit: int) -> tuple[list[Scrap | Damaged], int]:
    return scraps.page(db, text, skip, limit)


def listed(
    db: Database, text: str, skip: int, limit: int, *, name: str | None, tag: str | None
) -> list[Scrap | Damaged]:
    """By name: those that the search finds, among those that a glob and a tag select."""
    among = [scrap.id for scrap in select(db, name, tag)] if name or tag else None
    return scraps.page_by_name(db, text, among, skip, limit)


def removed(db: Database, skip: int, limit: int) -> list[Scrap]:
    return scraps.removed_page(db, now(db), skip, limit)


def ticks_stopped(found: meta.Meta) -> bool:
    return found.last_tick_at is None or found.now - found.last_tick_at > TICKS_STOPPED_AFTER


def status(db: Database) -> Status:
    found = meta.read(db)
    counts = reports.scrap_counts(db, found.now)
    runs_last_hour, dead = reports.run_counts(db, found.now)
    unsent = Counter(d.state for d in outbox.unsent(db, found.now - FAILURES_SHOWN_FOR))

    def age(moment: datetime | None) -> int | None:
        return round((found.now - moment).total_seconds()) if moment else None

    oldest_due_at, space = counts.pop("oldest_due_at"), room(db, found.limits)
    return Status(
        database=db.label,
        database_mb=space.used_mb,
        database_limit_mb=space.limit_mb,
        database_warning=space.warning,
        **counts,
        dead=dead,
        oldest_due_seconds=age(oldest_due_at),
        last_tick_at=found.last_tick_at,
        last_tick_seconds=age(found.last_tick_at),
        ticks_stopped=ticks_stopped(found),
        runs_last_hour=runs_last_hour,
        concurrency=found.limits.concurrency,
        per_host=found.limits.per_host,
        deliveries_pending=unsent["pending"],
        deliveries_overdue=outbox.overdue(db, found.now),
        deliveries_failed=unsent["failed"],
        quotas=quota_use(db),
        unserved_places=[place.name for place in unserved(db, found.now)],
    )


def timeline(db: Database, start: datetime) -> list[int]:
    """How many fires fall due in each step of the 24 hours from `start`, to within a step."""
    steps = [0] * (timedelta(days=1) // TIMELINE_STEP)
    by_cadence: dict[str, list[tuple[int, int]]] = {}
    for cadence, offset, count in reports.cadences(db, TIMELINE_STEP):
        by_cadence.setdefault(cadence, []).append((offset, count))
    for cadence, groups in by_cadence.items():
        earliest = start - TIMELINE_STEP * max(offset for offset, _ in groups)
        fires = Schedule.from_keys(json.loads(cadence)).upcoming(earliest)
        within = takewhile(lambda fire: fire < start + timedelta(days=1), fires)
        for step, fires_in_step in Counter((f - start) // TIMELINE_STEP for f in within).items():
            for offset, count in groups:
                if 0 <= step + offset < len(steps):
                    steps[step + offset] += count * fires_in_step
    return steps


def is_ticking(db: Database) -> bool:
    return not ticks_stopped(meta.read(db))
