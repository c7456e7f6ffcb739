"""A scrap as it was at some time. A version that is not kept is an error, never its neighbour."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import TypeVar

from scrapline.domain.changes.comparison import Change, Comparison
from scrapline.domain.changes.history import Entry
from scrapline.domain.errors import BadInputError, NotFoundError
from scrapline.domain.items import Item, clean
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.spec.recipe import REST, Recipe
from scrapline.manage.overlap import overlapped
from scrapline.results import ItemRow
from scrapline.store import history, memories, meta, retention, runs, snapshots
from scrapline.store.connection import Database

T = TypeVar("T")
OnMissing = Callable[[str], object]  # is told of each scrap whose version is not kept

_CLOCKS_DIFFER_BY = timedelta(days=1)


@dataclass(frozen=True, slots=True, kw_only=True)
class Version:
    at: datetime  # exact, so `items_at`, `difference` and `pages_at` take it
    run_id: str
    changes: int  # from the version before
    is_baseline: bool  # it was compared with nothing
    has_page: bool


def versions(
    db: Database,
    scrap: Scrap,
    *,
    skip: int = 0,
    limit: int = 100,
    since: datetime | None = None,
    until: datetime | None = None,
) -> list[Version]:
    """Each kept run that found the page other than it was. Newest first, but for `since`."""
    found = runs.find(
        db,
        scrap.id,
        versions=True,
        since=since,
        until=until,
        oldest_first=since is not None,
        skip=skip,
        limit=limit,
    )
    listed = [
        (
            run.started_at,
            run.id,
            len(run.changes),
            run.silent,
            [page.file for page in run.snapshots],
        )
        for run in found
    ]
    kept = snapshots.seen_at(db, [file for *_, files in listed for file in files[:1]])
    return [
        Version(
            at=at,
            run_id=run_id,
            changes=changes,
            is_baseline=is_silent,
            has_page=bool(files) and files[0] in kept,
        )
        for at, run_id, changes, is_silent, files in listed
    ]


def version_of(db: Database, scrap: Scrap, run_id: str) -> Version:
    run = runs.by_id(db, clean(run_id))
    found = versions(db, scrap, until=run.started_at, limit=1) if run else []
    if not found or found[0].run_id != run_id:
        raise NotFoundError(f"That version of {scrap.name!r} is not kept. Choose another.")
    return found[0]


def neighbours(
    db: Database, scrap: Scrap, version: Version
) -> tuple[Version | None, Version | None]:
    """The one before it, and the one after."""
    before = versions(db, scrap, until=version.at, skip=1, limit=1)
    after = versions(db, scrap, since=version.at, skip=1, limit=1)
    return next(iter(before), None), next(iter(after), None)


def items_at(db: Database, scrap: Scrap, moment: datetime) -> list[Item]:
    """In today's order, since history has none. Raises NotFoundError if they are not kept."""
    entries = _entries_at(db, scrap, moment)
    memory = memories.memories(db, [scrap.id]).get(scrap.id) if entries[1:] else None
    key = Comparison(scrap.spec.recipe).history_key
    places = {key(item): place for place, item in enumerate(memory.items if memory else ())}
    entries.sort(key=lambda entry: places.get(entry.history_key, float("inf")))
    return [entry.item for entry in entries]


def rows_at(db: Database, scrap: Scrap, moment: datetime) -> list[ItemRow]:
    """Their `read_at` is a time when that version was read, and never a later one."""
    read_at = scrap.last_ok_at
    if read_at and read_at > moment:
        read_at = history.last_time(db, scrap.id, moment)
    return [
        ItemRow(scrap=scrap.name, item=item, state=scrap.state, read_at=read_at)
        for item in items_at(db, scrap, moment)
    ]


def difference(db: Database, scrap: Scrap, start: datetime, end: datetime | None) -> list[Change]:
    """From one version to another, whatever came between. Raises as `items_at` does."""
    end = end or max(start, meta.read(db).now)
    if end < start:
        raise BadInputError(f"{_shown(start)} is after {_shown(end)}. Give the earlier time first.")
    before, after = _entries_at(db, scrap, start), _entries_at(db, scrap, end)
    same = {entry.id for entry in before} & {entry.id for entry in after}
    before, after = ([one for one in side if one.id not in same] for side in (before, after))
    recipe = scrap.spec.recipe
    found = (_change(recipe, old, new) for old, new in _pairs(recipe, before, after))
    changes = [change for change in (*found, _of_the_rest(db, scrap, start, end)) if change]
    if changes and changes[-1].key is None:  # only a run has the page's title and headings
        for run in runs.find(db, scrap.id, changed=True, since=start, until=end, limit=1):
            comparison = Comparison(recipe, run.started_at)
            changes[-1] = comparison.in_setting(changes[-1], run.changes[-1].setting)
    return changes


def of_each(
    scraps: Sequence[Scrap], read: Callable[[Scrap], Iterable[T]], on_missing: OnMissing | None
) -> Iterator[tuple[Scrap, T]]:
    """With `on_missing`, one scrap's version that is not kept does not cost the others'."""

    def attempt(scrap: Scrap) -> list[T] | NotFoundError:
        try:
            return list(read(scrap))
        except NotFoundError as error:
            return error

    for scrap, found in zip(scraps, overlapped(attempt, scraps), strict=True):
        if isinstance(found, list):
            yield from ((scrap, one) for one in found)
        elif on_missing:
            on_missing(str(found))
        elif scrap.baseline or len(scraps) == 1:  # among several, one never read has nothing to say
            raise found


def refuse_the_future(db: Database, moment: datetime) -> datetime:
    """Gives the database's time."""
    now = meta.read(db).now
    if moment > now + _CLOCKS_DIFFER_BY:
        raise BadInputError(f"{_shown(moment)} is in the future. Give a time that has passed.")
    return now


def not_kept(what: str, scrap: Scrap, moment: datetime, why: str) -> NotFoundError:
    return NotFoundError(f"The {what} of {scrap.name!r} at {_shown(moment)} is not kept. {why}")


def why_no_version(db: Database, scrap: Scrap, moment: datetime) -> str:
    first = next(history.find(db, scrap.id, limit=1), None)
    if first is None and scrap.last_ok_at is None:
        return "It has no good result yet."
    if first and first.at > moment and first.kind == "first":
        return f"Its history begins at {_shown(first.at)}."
    return "It had not run yet, or that has expired. `keep.changes` says for how long it is kept."


def _entries_at(db: Database, scrap: Scrap, moment: datetime) -> list[Entry]:
    now = refuse_the_future(db, moment)
    entries = history.true_at(db, scrap.id, moment)
    if scrap.spec.recipe.items is None:
        is_kept = bool(entries)
    else:
        # An item that has expired leaves no trace, so an older listing may be short of some.
        whole_since = retention.whole_since(db, scrap.id, scrap.spec.keep, now)
        is_kept = bool(entries) or _had_run(db, scrap, moment)
        if is_kept and moment < whole_since:
            why = f"Its history is whole only from {_shown(whole_since)}, as `keep.changes` says."
            raise not_kept("version", scrap, moment, why)
    if not is_kept:
        raise not_kept("version", scrap, moment, why_no_version(db, scrap, moment))
    return entries


def _had_run(db: Database, scrap: Scrap, moment: datetime) -> bool:
    return bool(
        history.last_time(db, scrap.id, moment)
        or any(runs.find(db, scrap.id, versions=True, until=moment, limit=1))
        or (scrap.last_ok_at and scrap.last_ok_at <= moment)
    )


def _pairs(
    recipe: Recipe, before: list[Entry], after: list[Entry]
) -> Iterator[tuple[Entry | None, Entry | None]]:
    """By their history, which follows an edit of `key`; and the others as a run would pair them."""
    old_times, new_times = (Counter(one.history_key for one in side) for side in (before, after))
    joined = {
        one.history_key: one
        for one in before
        if old_times[one.history_key] == new_times[one.history_key] == 1
    }
    yield from ((joined[one.history_key], one) for one in after if one.history_key in joined)
    gone, come = (
        [one for one in side if one.history_key not in joined] for side in (before, after)
    )
    for match in Comparison(recipe).matches([e.item for e in gone], [e.item for e in come]):
        yield (
            gone[match.before[0]] if match.before else None,
            come[match.after[0]] if match.after else None,
        )


def _change(recipe: Recipe, old: Entry | None, new: Entry | None) -> Change | None:
    if old is None or new is None:
        only = old or new
        return Change("removed" if old else "added", only.key, only.item) if only else None
    moved = Comparison(recipe, new.at).differences(old.item, new.item)
    if recipe.field_types is not None:  # a field that only one has came or went by an edit
        moved = {name: was for name, was in moved.items() if name in old.item and name in new.item}
    return Change("changed", new.key, new.item, moved) if moved else None


def _of_the_rest(db: Database, scrap: Scrap, start: datetime, end: datetime) -> Change | None:
    """What lies outside a listing's rows is no item, so only the runs have its changes."""
    if not (scrap.spec.recipe.items and scrap.spec.recipe.rest):
        return None

    def nearest(*, oldest_first: bool) -> Change | None:
        found = runs.find(
            db, scrap.id, changed=True, since=start, until=end, oldest_first=oldest_first
        )
        ends = (run.changes[-1] for run in found if run.started_at > start)
        return next((c for c in ends if c.key is None and c.old and [*c.item] == [REST]), None)

    first = nearest(oldest_first=True)
    last = first and nearest(oldest_first=False)
    if first and last and first.old != last.item:
        return replace(last, old=first.old, rules=())
    return None


def _shown(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")
