"""A scrap's items, runs, changes and history."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from scrapline.domain.changes.comparison import Change, key_digest
from scrapline.domain.changes.history import Entry
from scrapline.domain.diff.passages import is_prose
from scrapline.domain.errors import UnavailableError
from scrapline.domain.items import Item
from scrapline.domain.scheduling.run import Run
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.results import ChangeInfo, HistoryRow, ItemRow
from scrapline.results.builders import reported_infos
from scrapline.store import history, memories, runs
from scrapline.store.connection import Database
from scrapline.store.documents import MALFORMED


def items(db: Database, scrap: Scrap) -> list[Item]:
    try:
        memory = memories.memory(db, scrap.id)
    except MALFORMED:
        raise UnavailableError(
            f"The stored items of {scrap.name!r} are damaged. Its next change replaces them."
        ) from None
    return memory.items if memory else []


def recent_runs(
    db: Database, scrap: Scrap | None, *, dead: bool = False, skip: int = 0, limit: int = 0
) -> Iterator[Run]:
    return runs.find(db, scrap.id if scrap else None, dead=dead, skip=skip, limit=limit)


def runs_of(db: Database, scraps: Sequence[Scrap], *, dead: bool = False) -> Iterator[Run]:
    return runs.of_scraps(db, [scrap.id for scrap in scraps], dead=dead)


def items_of(db: Database, scraps: Sequence[Scrap]) -> Iterator[ItemRow]:
    for scrap, memory in memories.in_turn(db, scraps):
        # Without a memory it was never read; or it is damaged, which `items` tells.
        found = memory.items if memory else (scrap.baseline and items(db, scrap)) or [{}]
        yield from (item_row(scrap, item) for item in found)


def item_row(scrap: Scrap, item: Item) -> ItemRow:
    return ItemRow(scrap=scrap.name, item=item, state=scrap.state, read_at=scrap.last_ok_at)


def attempts(db: Database, run: Run) -> list[Run]:
    """Every run of the same fire, oldest first."""
    since = run.fire.at if run.fire.at <= run.started_at else None
    earlier = runs.find(db, run.scrap_id, since=since, oldest_first=True, limit=500)
    found = {other.id: other for other in earlier if other.fire.id == run.fire.id}
    return sorted((found | {run.id: run}).values(), key=lambda other: other.fence)


def changes(
    db: Database,
    scraps: Sequence[Scrap] | None,  # None for all
    *,
    key: str | None = None,
    since: datetime | None = None,
    oldest_first: bool = False,
) -> Iterator[ChangeInfo]:
    if scraps and key is not None:
        each = (
            _changes_of_item(db, scrap, key, since, oldest_first=oldest_first) for scrap in scraps
        )
        yield from heapq.merge(*each, key=lambda change: change.at or 0, reverse=not oldest_first)
        return
    if scraps is None:
        found = runs.find(db, changed=True, since=since, oldest_first=oldest_first)
    else:
        ids = [scrap.id for scrap in scraps]
        found = runs.of_scraps(db, ids, changed=True, since=since, oldest_first=oldest_first)
    for run in found:
        yield from infos_of(run, run.changes)


def infos_of(run: Run, own: Iterable[Change]) -> Iterator[ChangeInfo]:
    return (info for one in own for info in _infos(one, run.scrap, run.id, run.started_at))


def _infos(change: Change, scrap: str, run_id: str, at: datetime) -> list[ChangeInfo]:
    return reported_infos(change, at, run_id, scrap=scrap, run_id=run_id, at=at)


def change_of(db: Database, entry: Entry, *, with_rules: bool = False) -> Change:
    """With what only its run may know: a text's headings, and an older entry's rules."""
    change = entry.as_change
    is_a_text = change.key is None and any(
        is_prose(name, old, change.item.get(name)) for name, old in change.old.items()
    )
    is_needed = is_a_text or (with_rules and entry.rules is None)
    run = runs.by_id(db, entry.run_id) if entry.run_id and is_needed else None
    told = next((one for one in (run.changes if run else ()) if one.item == entry.item), change)
    return replace(change, rules=entry.rules or told.rules, setting=told.setting)


def _changes_of_item(
    db: Database, scrap: Scrap, key: str, since: datetime | None, *, oldest_first: bool
) -> Iterator[ChangeInfo]:
    entries = history.find(
        db, scrap.id, history_key=key_digest(key), since=since, oldest_first=oldest_first
    )
    for entry in entries:
        if entry.run_id and entry.kind != "first":
            change = change_of(db, entry, with_rules=True)
            yield from _infos(change, scrap.name, entry.run_id, entry.at)


def rows(
    db: Database, scraps: Sequence[Scrap], *, key: str | None = None, since: datetime | None = None
) -> Iterator[HistoryRow]:
    """Every observation that was new or different, oldest first."""
    history_key = None if key is None else key_digest(key)

    names = {scrap.id: scrap.name for scrap in scraps}
    return (
        {"scrap": names[scrap_id], "at": at, "key": its_key, "kind": kind, "item": item}
        for scrap_id, at, kind, its_key, item in history.observations(
            db, list(names), history_key, since
        )
    )
