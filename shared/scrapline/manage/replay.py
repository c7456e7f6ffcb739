"""An edited scrap, run over the stored one's snapshots. Nothing is fetched, and nothing written."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from scrapline.domain.alerts.assessing import assess, filtered
from scrapline.domain.changes import references
from scrapline.domain.changes.baseline import Baseline, Memory
from scrapline.domain.changes.comparison import Change, Comparison
from scrapline.domain.changes.health import refuse_collapse
from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ScrapeError, UnavailableError
from scrapline.domain.items import Item
from scrapline.domain.scheduling.run import Run
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.snapshots import SCREENSHOT, Snapshot
from scrapline.domain.spec.repairs import after_edit
from scrapline.domain.spec.spec import Spec
from scrapline.engine.archive import Archive
from scrapline.engine.run.repair import MENDABLE, stored_memory
from scrapline.extract.replay import read_stored
from scrapline.results import Replayed
from scrapline.results.builders import change_infos
from scrapline.store import runs

_RECENT_CHANGES = 30


def replayed(
    archive: Archive, scrap: Scrap, spec: Spec, since: datetime | None = None
) -> Iterator[Replayed]:
    """One for each run whose snapshots are still kept, oldest first."""
    as_written, spec = spec, after_edit(scrap.spec, scrap.repairs, spec)[0]
    past = _Past(spec, stored_memory(archive, scrap) if spec.recipe.follow else Memory())
    for run in runs.find(archive.db, scrap.id, since=since, oldest_first=True):
        kept = [one for one in run.snapshots if one.headers.get("content-type") != SCREENSHOT]
        if not (run.outcome == "ok" or run.error_code in MENDABLE):
            continue
        if not kept:
            # It saw the same page again, which is what confirms a change.
            if (
                run.outcome == "ok"
                and (again := past.in_doubt)
                and any(result := past.take(again, run))
            ):
                yield _replayed(scrap, run, *result, None)
            continue
        try:
            snapshots = [archive.read(one, mark_lost=False) for one in kept]
        except UnavailableError:
            continue
        deadline = Deadline(spec.timeout.total_seconds())
        try:
            changes, met = past.take(_read(spec, as_written, snapshots, deadline), run)
        except ScrapeError as error:
            yield _replayed(scrap, run, (), (), error)
        else:
            yield _replayed(scrap, run, changes, met, None)


def recent_alerts(archive: Archive, scrap: Scrap, spec: Spec) -> list[Replayed]:
    """The rules of the last few runs, without their changes, for an answer while one waits."""
    changed = list(runs.with_changes(archive.db, [scrap.id], _RECENT_CHANGES, 1))
    since = changed[0][1].started_at if changed else None
    found = list(replayed(archive, scrap, spec, since))
    # Begun in the middle, the first is only a baseline for the others.
    return [replace(one, changes=[]) for one in (found[1:] if since else found)]


def _read(
    repaired: Spec, as_written: Spec, snapshots: list[Snapshot], deadline: Deadline
) -> Scraped:
    """With any repair that `apply` would keep; or, for a page from before it, as it is written."""
    if repaired.json != as_written.json:
        with suppress(ScrapeError):
            return read_stored(repaired.recipe, snapshots, deadline)
    return read_stored(as_written.recipe, snapshots, deadline)


class _Past:
    """The baseline as it would have gone, had the scrap always been as it is now."""

    def __init__(self, spec: Spec, followed: Memory) -> None:
        self._spec, self._comparison = spec, Comparison(spec.recipe)
        self._memory = Memory()
        self._history: dict[str, list[Item]] = {}
        self.in_doubt: Scraped | None = None  # the last result, if it has yet to be confirmed
        self._baseline: Baseline | None = None
        # The pages that it follows are not kept, so their values are today's throughout.
        self._followed = {self._comparison.history_key(item): item for item in followed.items}

    def take(self, scraped: Scraped, run: Run) -> tuple[tuple[Change, ...], tuple[Change, ...]]:
        """Its changes, and the thresholds that were met already. Raises ScrapeError."""
        recipe = self._spec.recipe
        names = [name for follow in recipe.follow for name in follow.field_types]
        stored = (self._followed.get(self._comparison.history_key(i), {}) for i in scraped.items)
        joined = [
            i | {n: its.get(n) for n in names if n not in i}
            for i, its in zip(scraped.items, stored, strict=True)
        ]
        scraped = filtered(recipe, replace(scraped, items=joined))
        if self._baseline is None:
            reference = references.silent(recipe, self._memory, scraped.items)
        else:
            reference = references.unedited(self._memory, self._baseline.coverage)
            if not run.accepted:
                refuse_collapse(recipe, self._memory.items, self._baseline.coverage, scraped)
        found = assess(
            self._spec,
            self._memory,
            reference,
            scraped,
            lambda _: self._history,
            run_id=run.id,
            at=run.started_at,
            accept=run.accepted,
        )
        assert found.memory
        self._memory, self._baseline = found.memory, found.baseline
        self.in_doubt = scraped if found.memory.doubted else None
        for entry in found.entries:
            self._history.setdefault(entry.history_key, []).append(entry.item)
        return found.changes, found.met


def _replayed(
    scrap: Scrap,
    run: Run,
    changes: tuple[Change, ...],
    met: tuple[Change, ...],
    error: ScrapeError | None,
) -> Replayed:
    return Replayed(
        scrap=scrap.name,
        at=run.started_at,
        outcome="failed" if error else "ok",
        error=str(error) if error else None,
        changes=[info for change in changes for info in change_infos(change)],
        rules=list(dict.fromkeys(rule for change in (*changes, *met) for rule in change.rules)),
        rules_then=run.rules_fired,
        alerts=sum(bool(change.rules) for change in (*changes, *met)),
        alerts_then=len(run.alerts),
    )
