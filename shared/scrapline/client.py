"""The Python API. The command line and the dashboard go through it too."""

import json
import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import UTC, date, datetime, time
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from scrapline.domain.changes.change_ids import Bookmark
from scrapline.domain.errors import BadInputError
from scrapline.domain.hints import Hints, Kind
from scrapline.domain.items import Item, show
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.spec.applied import Location
from scrapline.domain.spec.credentials import masked
from scrapline.domain.spec.schedule import parse_since
from scrapline.domain.spec.spec import Spec
from scrapline.engine.archive import Archive
from scrapline.manage import control, history, repairs, shares, status, versions
from scrapline.manage.apply import apply
from scrapline.manage.change_feed import changes_after
from scrapline.manage.compare import compare
from scrapline.manage.export import export
from scrapline.manage.kept_pages import save_pages
from scrapline.manage.lookup import find_run, find_scrap, find_scraps, is_several, select
from scrapline.manage.ownership import names_of_rows
from scrapline.manage.versions import OnMissing
from scrapline.manage.why import why
from scrapline.results import (
    Applied,
    ChangeInfo,
    ComparedRow,
    HistoryRow,
    ItemRow,
    RepairInfo,
    Replayed,
    RevisionInfo,
    RunInfo,
    ScrapeResult,
    ScrapInfo,
    ShareInfo,
    SnapshotInfo,
    Status,
)
from scrapline.results.builders import change_infos, run_info, scrap_info
from scrapline.runtime import Runtime
from scrapline.settings import Settings
from scrapline.store import revisions

if TYPE_CHECKING:
    from scrapline.files.reader import Loaded

Source = Mapping[str, Any] | str | os.PathLike[str]  # a scrap's keys, or a file or folder
When = date | str | None  # a time, a day, ISO 8601 text, or an age such as "7d"

logging.getLogger("scrapline").addHandler(logging.NullHandler())


def scrape(source: Source) -> ScrapeResult:
    """Scrape once, with no database. A page that cannot be read is a result, not an exception."""
    with Client() as client:
        return client.scrape(source)


class Client:
    """Scraps in one database: the embedded one, one at `uri`, or that of a deployed `stack`.

    With no argument it chooses as the command line does, by the SCRAPLINE_ variables.
    """

    def __init__(
        self,
        *,
        uri: str | None = None,
        stack: str | None = None,
        home: str | os.PathLike[str] | None = None,
    ) -> None:
        self._runtime = Runtime(Settings.chosen(uri=uri, stack=stack, home=home))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def close(self) -> None:
        """End its worker processes and its connection."""
        self._runtime.close()

    def scrape(self, source: Source, *, remote: bool = False) -> ScrapeResult:
        """Scrape once and store nothing. `remote` does it in the stack's function."""
        first, *others = _read([source], for_storing=False)
        if others:
            raise BadInputError(
                f"That is {len(others) + 1} scraps, and `scrape` takes one. Give one at a time."
            )
        return self._runtime.dry_run(first.name, first.spec, where="stack" if remote else "here")

    def discover(
        self,
        url: str,
        *,
        kind: Kind | None = None,
        want: Mapping[str, str] | None = None,
        remote: bool = False,
        save: str | os.PathLike[str] | None = None,
    ) -> ScrapeResult:
        """Choose a scrap for an address, as `try URL` does. Its keys are the result's `spec`.

        `save` is a file or a folder to write them to.
        """
        from scrapline.files.starters import Destination

        destination = Destination(save) if save else None
        (loaded,) = _read([{"url": url}], for_storing=False)
        hints = Hints.checked(kind, want or {})
        found = self._runtime.dry_run(
            loaded.spec.host, loaded.spec, hints=hints, where="stack" if remote else "here"
        )
        file = destination.file_for(loaded.spec.url) if destination else None
        if destination and file and not file.exists() and found.spec and found.outcome == "ok":
            destination.save(file, found.spec)
        return found

    def apply(
        self,
        source: Source | Iterable[Source],
        *,
        prune: bool = False,
        dry_run: bool = False,
        force: bool = False,
    ) -> list[Applied]:
        """Store scraps. If any is wrong, none is stored.

        `prune` removes those that came from these paths and are no longer there. `force` replaces
        an edit that was made in the dashboard, or another file's scrap of the same name.
        """
        from scrapline.files.locations import Locator

        is_many = isinstance(source, Iterable) and not isinstance(source, Mapping | str)
        sources: list[Any] = list(source) if is_many else [source]  # type: ignore[arg-type]
        loaded, locator = _read(sources, for_pruning=prune), Locator()
        rows = {scrap.name: scrap.sheet_row for scrap in loaded if scrap.sheet_row}
        kept = names_of_rows(self._runtime.db, rows, {scrap.name: scrap.file for scrap in loaded})
        loaded = [replace(scrap, name=kept.get(scrap.name, scrap.name)) for scrap in loaded]
        return apply(
            self._runtime.db,
            {scrap.name: scrap.spec for scrap in loaded},
            artifacts=self._runtime.artifacts,
            secrets=self._runtime.secrets,
            files={scrap.name: scrap.file for scrap in loaded},
            paths=[
                Location() if isinstance(s, Mapping) else locator.locate(Path(s)) for s in sources
            ],
            force=force,
            prune=prune,
            dry_run=dry_run,
            sources={scrap.name: str(scrap.place) for scrap in loaded},
            families={scrap.rows_of for scrap in loaded if scrap.rows_of},
        )

    def run(self, name: str, *, remote: bool = False) -> RunInfo:
        """Run a stored scrap now, and send its alerts."""
        done = self._runtime.run_now(name, "stack" if remote else "here")
        if remote or not done.deliveries:
            return done
        self._runtime.send_alerts()
        return replace(done, deliveries=self.find_run(done.run_id).deliveries)

    def run_all(
        self, name: str | None = None, *, tag: str | None = None, remote: bool = False
    ) -> Iterator[RunInfo]:
        """Run each scrap that a glob or a tag selects, as many at once as the caps allow."""
        return iter(list(self._runtime.run_each(name, tag, remote=remote)))

    def tick(self) -> int:
        """Start what is due, and return how many runs that was.

        Without a stack it also waits for them, and sends their alerts.
        """
        from scrapline.scheduler import tick_once

        return tick_once(self._runtime).claimed

    def queue(self, name: str) -> ScrapInfo:
        """Ask the next tick to run it."""
        return scrap_info(control.queue_run(self._runtime.db, name))

    def pause(self, name: str) -> ScrapInfo:
        return scrap_info(control.pause(self._runtime.db, name))

    def resume(self, name: str) -> ScrapInfo:
        return scrap_info(control.resume(self._runtime.db, name))

    def redrive(self, name: str) -> ScrapInfo:
        """Queue its last dead fire again."""
        return scrap_info(control.redrive(self._runtime.db, name))

    def accept(self, name: str) -> ScrapInfo:
        """Queue a run whose result is let through, however much it has shrunk."""
        return scrap_info(control.accept(self._runtime.db, name))

    def repair(
        self,
        name: str | None = None,
        *,
        tag: str | None = None,
        accept: bool = False,
        write: str | os.PathLike[str] | None = None,
        on_scrap: Callable[[str], object] | None = None,
    ) -> list[RepairInfo]:
        """Look for new selectors for a scrap, and for the others of its `each`.

        Nothing is stored without `accept`. `write` puts them in that scrap file.
        """
        db, found = self._runtime.db, list[tuple[Scrap, RepairInfo]]()
        for scrap in repairs.family(db, name, tag):
            if on_scrap:
                on_scrap(scrap.name)
            like = next((info.new for _, info in found if info.new), None)
            found.append((scrap, self._runtime.examine(scrap, like)))
        specs = {info.scrap: Spec.from_keys(info.spec) for _, info in found if info.spec}
        if write and specs:
            from scrapline.files.patch import write_selectors

            write_selectors(Path(write), specs, {scrap.name: scrap for scrap, _ in found})
        return [repairs.accept(db, *pair) if accept else pair[1] for pair in found]

    def undo_repair(self, name: str | None = None, *, tag: str | None = None) -> list[ScrapInfo]:
        """Give a scrap, and the others of its `each`, their selectors as they were written."""
        db = self._runtime.db
        repaired = [scrap for scrap in repairs.family(db, name, tag) if scrap.repairs.written]
        if not repaired:
            raise BadInputError(
                f"{name or tag!r} has no repair in effect, so there is none to undo."
            )
        return [scrap_info(repairs.undo(db, scrap)) for scrap in repaired]

    def replay(self, source: Source, *, since: When = None) -> Iterator[Replayed]:
        """Run an edited scrap over the stored one's snapshots, with no network and no writes."""
        from scrapline.manage.replay import replayed

        archive, start = Archive(self._runtime.db, self._runtime.artifacts), _moment(since)
        pairs = [(find_scrap(archive.db, one.name), one.spec) for one in _read([source])]
        return (run for scrap, spec in pairs for run in replayed(archive, scrap, spec, start))

    def remove(self, name: str, *, purge: bool = False) -> None:
        """`purge` also deletes its history, at once. That works on a full database too."""
        if purge:
            control.purge(self._runtime.db, self._runtime.artifacts, name)
        else:
            control.remove(self._runtime.db, name)

    def scraps(self, name: str | None = None, *, tag: str | None = None) -> list[ScrapInfo]:
        """By name: all of them, or those that a glob or a tag selects."""
        return [scrap_info(scrap) for scrap in select(self._runtime.db, name, tag)]

    def scrap(self, name: str) -> ScrapInfo:
        """One scrap, with its `spec` and `why` it is or is not running."""
        found = find_scrap(self._runtime.db, name)
        return replace(scrap_info(found), spec=found.spec.shown, why=self.why(name))

    def why(self, name: str) -> list[str]:
        return why(self._runtime.db, name)

    def status(self) -> Status:
        return status.status(self._runtime.db)

    def items(self, name: str, *, at: When = None) -> list[Item]:
        """Its last good items, or those that it had `at` a time."""
        return self._items(_instant(at), find_scrap(self._runtime.db, name))

    def all_items(
        self,
        name: str | None = None,
        *,
        tag: str | None = None,
        at: When = None,
        on_missing: OnMissing | None = None,
    ) -> Iterator[ItemRow]:
        """As `items`, for each scrap that a glob or a tag selects.

        A version that is not kept raises NotFoundError, unless `on_missing` takes the message.
        """
        scraps = find_scraps(self._runtime.db, name, tag)
        if (moment := _instant(at)) is None:
            return history.items_of(self._runtime.db, scraps)
        rows_at = partial(versions.rows_at, self._runtime.db, moment=moment)
        return (row for _, row in versions.of_each(scraps, rows_at, on_missing))

    def _items(self, at: datetime | None, scrap: Scrap) -> list[Item]:
        db = self._runtime.db
        return versions.items_at(db, scrap, at) if at else history.items(db, scrap)

    def diff(
        self,
        name: str | None = None,
        start: When = None,
        end: When = None,
        *,
        tag: str | None = None,
        on_missing: OnMissing | None = None,
    ) -> list[ChangeInfo]:
        """What differs between two times. `end` is now, and `on_missing` is as for `all_items`."""
        if (since := _instant(start)) is None:
            raise BadInputError("Say from which time, such as 2027-03-04 or 7d.")
        db = self._runtime.db
        between = partial(versions.difference, db, start=since, end=_instant(end))
        found = versions.of_each(find_scraps(db, name, tag), between, on_missing)
        return [info for scrap, one in found for info in change_infos(one, scrap=scrap.name)]

    def snapshot(
        self,
        name: str | None = None,
        *,
        to: str | os.PathLike[str],
        at: When = None,
        tag: str | None = None,
        on_missing: OnMissing | None = None,
    ) -> list[SnapshotInfo]:
        """Write the page that was kept to a file; for a glob or a tag, each to a folder."""
        archive, path = Archive(self._runtime.db, self._runtime.artifacts), Path(to)
        is_a_folder = is_several(archive.db, name, tag) or path.is_dir()
        save = partial(save_pages, archive, moment=_instant(at), to=path, is_a_folder=is_a_folder)
        scraps = find_scraps(archive.db, name, tag)
        return [info for _, info in versions.of_each(scraps, save, on_missing)]

    def compare(
        self, name: str | None = None, *, by: str, field: str = "price", tag: str | None = None
    ) -> list[ComparedRow]:
        """A row for each value of the field `by`, with what each site has for `field`."""
        db = self._runtime.db
        return compare(db, find_scraps(db, name, tag), by, field).rows

    def share(self, name: str | None = None, *, tag: str | None = None) -> ShareInfo:
        """Make a private link. Its paths on the dashboard are given only this once."""
        return shares.create(self._runtime.db, name, tag)

    def shares(self) -> list[ShareInfo]:
        return shares.listed(self._runtime.db)

    def revoke_share(self, share_id: str) -> ShareInfo:
        return shares.revoke(self._runtime.db, share_id)

    def runs(
        self,
        name: str | None = None,
        *,
        tag: str | None = None,
        dead: bool = False,
        limit: int = 0,
        offset: int = 0,
    ) -> Iterator[RunInfo]:
        """Newest first, of one scrap or of all. A `limit` of 0 is none."""
        if not all(isinstance(number, int) and number >= 0 for number in (limit, offset)):
            raise BadInputError("`limit` and `offset` are whole numbers, from 0.")
        db = self._runtime.db
        if (name or tag) is not None and is_several(db, name, tag):
            found = history.runs_of(db, find_scraps(db, name, tag), dead=dead)
            return map(run_info, islice(found, offset, offset + limit if limit else None))
        scrap = None if name is None else find_scrap(db, name)
        return map(run_info, history.recent_runs(db, scrap, dead=dead, skip=offset, limit=limit))

    def find_run(self, run_id: str) -> RunInfo:
        return run_info(find_run(self._runtime.db, run_id))

    def changes(
        self,
        name: str | None = None,
        *,
        tag: str | None = None,
        key: Any = None,
        since: When = None,
        after: str | None = None,
    ) -> Iterator[ChangeInfo]:
        """Newest first: of one item, of one scrap or of all.

        With `after`, the `id` of a change or "0", they are those that follow it, oldest first.
        """
        if key is not None and name is None and tag is None:
            raise BadInputError("A key belongs to one scrap. Give its name too.")
        start, db = _moment(since), self._runtime.db
        found = None if name is None and tag is None else find_scraps(db, name, tag)
        if after is not None:
            return changes_after(db, found, Bookmark.of(str(after)), key=_shown(key), since=start)
        return history.changes(db, found, key=_shown(key), since=start)

    def history(
        self,
        name: str | None = None,
        *,
        tag: str | None = None,
        key: Any = None,
        since: When = None,
    ) -> list[HistoryRow]:
        """Every observation that was new or different, oldest first. `name` may be a glob."""
        start, db = _moment(since), self._runtime.db
        return list(
            history.rows(db, find_scraps(db, name and str(name), tag), key=_shown(key), since=start)
        )

    def revisions(self, name: str) -> list[RevisionInfo]:
        """The versions of its spec, oldest first."""
        db = self._runtime.db
        return [
            RevisionInfo(
                number=one.number, origin=one.origin, at=one.at, spec=masked(json.loads(spec))
            )
            for one, spec in revisions.of_scrap(db, find_scrap(db, name))
        ]

    def export(
        self,
        name: str | None = None,
        form: Literal["csv", "jsonl"] = "csv",
        *,
        tag: str | None = None,
        of: Literal["items", "changes", "history"] = "items",
        since: When = None,
    ) -> Iterator[str]:
        """The lines of a file, each with its line end."""
        if form not in ("csv", "jsonl") or of not in ("items", "changes", "history"):
            raise BadInputError("Export items, changes or history, as csv or jsonl.")
        start, db = _moment(since), self._runtime.db
        named = is_several(db, name, tag)
        return export(db, find_scraps(db, name, tag), form, of=of, since=start, named=named)


def client_on(runtime: Runtime) -> Client:
    """For the command line and the dashboard, which need the runtime's parts as well."""
    client = Client.__new__(Client)
    client._runtime = runtime
    return client


def _read(sources: list[Source], **purpose: Any) -> "list[Loaded]":
    from scrapline.files.reader import read_sources  # slow to import, and most calls read no file

    for source in sources:
        if not isinstance(source, Mapping | str | os.PathLike):
            raise BadInputError(
                f"A scrap is a dict of keys or a path, not a {type(source).__name__}."
            )
        if isinstance(source, str) and "://" in source:
            raise BadInputError('That is an address, not a file. Write {"url": ADDRESS}.')
    return read_sources([s if isinstance(s, Mapping) else Path(s) for s in sources], **purpose)


def _moment(when: When) -> datetime | None:
    if isinstance(when, datetime):
        return when if when.tzinfo else when.replace(tzinfo=UTC)
    if isinstance(when, date):
        return datetime.combine(when, time(), UTC)
    return parse_since(None if when is None else str(when))


def _instant(when: When) -> datetime | None:
    """Times are printed in whole seconds, so such a time takes in what began within its second."""
    if (moment := _moment(when)) is None:
        return None
    if isinstance(when, str) and (fraction := re.search(r":[0-9]{2}[.,]([0-9]{1,6})", when)):
        return moment.replace(microsecond=int(fraction[1].ljust(6, "0")))
    return moment if moment.microsecond else moment.replace(microsecond=999_000)


def _shown(key: Any) -> str | None:
    return None if key is None else show(key)
