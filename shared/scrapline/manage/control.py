"""Changing how a scrap runs. Each of these is safe while a run is live."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Literal

from scrapline.domain.changes.held_back import HeldBack
from scrapline.domain.errors import BadInputError, NotFoundError
from scrapline.domain.ports import Artifacts
from scrapline.domain.scheduling import transitions
from scrapline.domain.scheduling.admission import Limits
from scrapline.domain.scheduling.scrap import Damaged, Quota, Scrap
from scrapline.manage.lookup import find_scrap, find_stored, is_taken, select_removed, stored_name
from scrapline.results import QuotaUse
from scrapline.store import charges, meta, scraps, snapshots
from scrapline.store.connection import Database, batches
from scrapline.store.failures import FullError

HIGHEST_CAP = 10_000


def pause(db: Database, name: str) -> Scrap:
    return _change(db, name, transitions.paused)


def resume(db: Database, name: str) -> Scrap:
    return _change(db, name, transitions.resumed)


def queue_run(db: Database, name: str) -> Scrap:
    now = meta.read(db).now
    return _change(db, name, lambda scrap: transitions.requested(scrap, now))


def accept(db: Database, name: str, reviewed: HeldBack | None = None) -> Scrap:
    """A result that is not the one that was `reviewed` is held back all the same."""
    now = meta.read(db).now
    return _change(db, name, lambda scrap: transitions.accepted(scrap, now, reviewed))


def redrive(db: Database, name: str) -> Scrap:
    now = meta.read(db).now
    return _change(db, name, lambda scrap: transitions.redriven(scrap, now))


def remove(db: Database, name: str) -> None:
    remove_stored(db, find_stored(db, name), meta.read(db).now)


def purge(db: Database, artifacts: Artifacts, name: str) -> None:
    """Remove a scrap, or one that was removed before, with all that is stored of it."""
    found: list[Scrap | Damaged] = [
        s for s in select_removed(db, name, None) if s.name == stored_name(name)
    ]
    if is_taken(db, stored_name(name)) or not found:
        found.append(find_stored(db, name))
    now = meta.read(db).now
    for scrap in found:
        current = scrap if isinstance(scrap, Scrap) else None
        # So that no run starts meanwhile, and a tick finishes this if it is stopped. A full
        # database refuses the write, but it starts no run either.
        with suppress(FullError):
            current = current and scraps.change(db, current, lambda s: transitions.purged(s, now))
        scraps.delete_belongings(db, scrap.id)
        for keys in batches(snapshots.keys_of(db, scrap.id), 100):
            for key in keys:
                artifacts.delete(key)
            snapshots.forget(db, keys)
        # A live run has yet to be recorded, and a tick then purges that too.
        if not (current and current.lease and current.purge_at):
            scraps.delete(db, scrap.id)


def remove_stored(db: Database, scrap: Scrap | Damaged, now: datetime) -> None:
    if isinstance(scrap, Damaged):
        scraps.purge(db, scrap.id)
    else:
        scraps.change(db, scrap, lambda current: transitions.deleted(current, now))


def limits(
    db: Database,
    concurrency: int | None = None,
    per_host: int | None = None,
    database_mb: int | None = None,
) -> Limits:
    """Set the limits that are given, and return all of them."""
    if not all(cap is None or 1 <= cap <= HIGHEST_CAP for cap in (concurrency, per_host)):
        raise BadInputError(f"A cap must be from 1 to {HIGHEST_CAP:,}. To stop a scrap, pause it.")
    if database_mb is not None and not 1 <= database_mb <= 10**9:
        raise BadInputError("The database's size must be from 1 MB to a billion.")
    wanted = {"concurrency": concurrency, "per_host": per_host, "database_mb": database_mb}
    if given := {name: limit for name, limit in wanted.items() if limit is not None}:
        meta.set_caps(db, **given)
    return meta.read(db).limits


def set_quota(db: Database, account: str, limit: int | None, per: Literal["day", "month"]) -> None:
    """A limit of None removes the quota."""
    if limit is not None and not 0 <= limit <= 10**12:
        raise BadInputError("A quota's limit must be 0 or more, and under a trillion.")
    meta.set_quota(db, account, None if limit is None else Quota(account, limit, per))


def quota_use(db: Database) -> list[QuotaUse]:
    found = meta.read(db)
    return [
        QuotaUse(account=q.account, limit=q.limit, per=q.per, used=charges.used(db, q, found.now))
        for q in found.limits.quotas.values()
    ]


def _change(db: Database, name: str, transition: Callable[[Scrap], Scrap]) -> Scrap:
    def unless_removed(scrap: Scrap) -> Scrap:
        # A resume that races with a removal must not bring the tombstone back to life.
        return scrap if scrap.mode == "deleted" else transition(scrap)

    changed = scraps.change(db, find_scrap(db, name), unless_removed)
    if changed is None or changed.mode == "deleted":
        raise NotFoundError(f"{name!r} has just been removed. Apply its file to bring it back.")
    return changed
