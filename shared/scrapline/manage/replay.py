"""An edited scrap, run over the stored one's snapshots. Nothing is fetched, and nothing written."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise

from scrapline.domain.alerts.assessment import assess, filtered
from scrapline.domain.alerts.sentences import account_of, subject
from scrapline.domain.changes.baseline import Baseline
from scrapline.domain.changes.comparison import Change, Comparison
from scrapline.domain.changes.edit import Edit
from scrapline.domain.changes.formers import Former, Reference
from scrapline.domain.changes.health import refuse_collapse
from scrapline.domain.changes.memory import Memory
from scrapline.domain.changes.references import silent
from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.changes.translation import repaired
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ScrapeError, UnavailableError
from scrapline.domain.items import Item, abridged, encode
from scrapline.domain.scheduling.run import Run
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.snapshots import SCREENSHOT, Snapshot
from scrapline.domain.spec.recipe import REST
from scrapline.domain.spec.repairs import after_edit, with_selectors
from scrapline.domain.spec.spec import Spec
from scrapline.engine.archive import Archive
from scrapline.engine.run.past import Past
from scrapline.engine.run.repair import REPAIRABLE
from scrapline.extract.replay import read_stored
from scrapline.results import Replayed
from scrapline.results.builders import change_infos
from scrapline.store import revisions, runs

_RECENT_CHANGES = 30
_ALERTS_IN_WORDS, _LONGEST_WORDS = 20, 1000  # for each run; characters for each


def replayed(
    archive: Archive, scrap: Scrap, spec: Spec, since: datetime | None = None
) -> Iterator[Replayed]:
    """One for each run whose snapshots are still kept, oldest first."""
    spec = after_edit(scrap.spec, scrap.repairs, spec)[0]
    earlier = _before_each_repair(archive, scrap, spec)
    past = _Rerun(spec, Past(archive, scrap).memory if spec.recipe.follow else Memory())
    for run in runs.find(archive.db, scrap.id, since=since, oldest_first=True):
        kept = [one for one in run.snapshots if one.headers.get("content-type") != SCREENSHOT]
        if not (run.outcome == "ok" or run.error_code in REPAIRABLE):
            continue
        if not kept:
            # It saw the same page again, which is what confirms a change.
            if (
                run.outcome == "ok"
                and (again := past.in_doubt)
                and any(result := past.take(again[0], again[1], run))
            ):
                yield _replayed(scrap, run, *result, None)
            continue
        try:
            snapshots = [archive.read(one, mark_lost=False) for one in kept]
        except UnavailableError:
            continue
        deadline = Deadline(spec.timeout.total_seconds())
        try:
            ended_at = run.started_at + timedelta(milliseconds=run.duration_ms + 1)
            its_specs = [*(then for until, then in earlier if ended_at < until), spec]
            changes, met = past.take(*_read(its_specs, snapshots, deadline), run)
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


def _before_each_repair(archive: Archive, scrap: Scrap, spec: Spec) -> list[tuple[datetime, Spec]]:
    """When each repair was made, oldest first, and `spec` with the selectors that it replaced."""
    found: list[tuple[datetime, Spec]] = []
    for (_, old), (revision, new) in reversed(
        list(pairwise(revisions.of_scrap(archive.db, scrap)))
    ):
        if revision.origin == "repair" and revision.at:
            spec = with_selectors(spec, Spec.from_json(new), Spec.from_json(old)) or spec
            found.insert(0, (revision.at, spec))
    return found


def _read(specs: list[Spec], snapshots: list[Snapshot], deadline: Deadline) -> tuple[Spec, Scraped]:
    """With the selectors of its time; or, for a page that broke them, with their repair."""
    for spec in specs[:-1]:
        with suppress(ScrapeError):
            return spec, read_stored(spec.recipe, snapshots, deadline)
    return specs[-1], read_stored(specs[-1].recipe, snapshots, deadline)


class _Rerun:
    """The baseline as it would have gone, had the scrap always been as it is now."""

    def __init__(self, spec: Spec, followed: Memory) -> None:
        self._spec, self._comparison = spec, Comparison(spec.recipe)
        self._memory = Memory()
        self._history: dict[str, list[Item]] = {}
        self.in_doubt: tuple[Spec, Scraped] | None = None  # the last result, if it awaits `confirm`
        self._baseline: Baseline | None = None
        # Only an item's latest own pages are known, so their values are today's throughout.
        self._followed = {self._comparison.history_key(item): item for item in followed.in_sight}

    def take(
        self, spec: Spec, scraped: Scraped, run: Run
    ) -> tuple[tuple[Change, ...], tuple[Change, ...]]:
        """Its changes, and the thresholds that were met already. Raises ScrapeError."""
        sightings = [replace(one, item=self._joined(one.item)) for one in scraped.sightings]
        scraped = filtered(spec.recipe, replace(scraped, sightings=sightings), run.started_at)
        reference = self._reference(spec, scraped)
        if reference.coverage and not run.accepted:
            refuse_collapse(spec.recipe, reference.in_sight, reference.coverage, scraped)
        found = assess(
            spec,
            self._memory,
            reference,
            scraped,
            lambda _: self._history,
            run_id=run.id,
            at=run.started_at,
            accept=run.accepted,
        )
        assert found.memory
        self._spec, self._memory, self._baseline = spec, found.memory, found.baseline
        self.in_doubt = (spec, scraped) if found.baseline.has_doubts else None
        for entry in found.entries:
            self._history.setdefault(entry.history_key, []).append(entry.item)
        return found.changes, found.met

    def _joined(self, item: Item) -> Item:
        names = [name for follow in self._spec.recipe.follow for name in follow.field_types]
        stored = self._followed.get(self._comparison.history_key(item), {}) if names else {}
        return item | {name: stored.get(name) for name in names if name not in item}

    def _reference(self, spec: Spec, scraped: Scraped) -> Reference:
        formers: list[Former] | None = [Former(one.item, one) for one in self._memory.remembered]
        if spec.json != self._spec.json:
            edit = Edit(old=self._spec.recipe, new=spec.recipe)
            formers = repaired(edit, self._memory, scraped.items)
        if self._baseline is None or formers is None:
            return silent(spec.recipe, self._memory, scraped.items)
        rest = self._memory.rest if spec.json == self._spec.json else None
        return Reference(formers, self._baseline.coverage, rest=rest.item[REST] if rest else None)


def _replayed(
    scrap: Scrap,
    run: Run,
    changes: tuple[Change, ...],
    met: tuple[Change, ...],
    error: ScrapeError | None,
) -> Replayed:
    alerts = [change for change in (*changes, *met) if change.rules]
    return Replayed(
        scrap=scrap.name,
        at=run.started_at,
        outcome="failed" if error else "ok",
        error=str(error) if error else None,
        changes=[info for change in changes for info in change_infos(change)],
        rules=list(dict.fromkeys(rule for change in alerts for rule in change.rules)),
        rules_then=run.rules_fired,
        alerts=len(alerts),
        alerts_then=len(run.alerts),
        lost=_only_in(run.alerts, alerts, scrap.name),
        gained=_only_in(alerts, run.alerts, scrap.name),
    )


def _only_in(alerts: Sequence[Change], others: Sequence[Change], scrap: str) -> list[str]:
    """In words. An edit may give an item another key, so its name also tells which it is."""
    keys = {encode(one.key) for one in others}
    has_same_keys = any(one.key is not None and encode(one.key) in keys for one in alerts)

    def identity(change: Change) -> tuple[str, str]:
        is_the_page = change.key is None and change.kind == "changed"
        by_key = is_the_page or has_same_keys
        return change.kind, encode(change.key) if by_key else subject(change, scrap)

    known = set(map(identity, others))
    own = [change for change in alerts if identity(change) not in known]
    words = ("\n".join(account_of(change, scrap).lines()) for change in own[:_ALERTS_IN_WORDS])
    more = len(own) - _ALERTS_IN_WORDS
    return [abridged(text, _LONGEST_WORDS) for text in words] + [f"and {more:,} more"] * (more > 0)
