"""Giving a scraped result its meaning, from the scrap's memory, and keeping its snapshots."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial

from scrapline.domain.alerts.assessing import assess
from scrapline.domain.changes import references
from scrapline.domain.changes.baseline import READER, Memory
from scrapline.domain.changes.coverage import Coverage
from scrapline.domain.changes.edit import Edit
from scrapline.domain.changes.health import refuse_collapse, size_of
from scrapline.domain.changes.held_back import HeldBack
from scrapline.domain.changes.references import Reference
from scrapline.domain.changes.review import Review, unchanged
from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.changes.translation import CrossReadings
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ErrorCode, ScrapeError, UnavailableError
from scrapline.domain.scheduling.conclusion import conclude
from scrapline.domain.scheduling.run import Record
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.snapshots import KeptSnapshot, Snapshot, digest_of
from scrapline.domain.spec.spec import Spec
from scrapline.engine.archive import Archive
from scrapline.extract.replay import replay
from scrapline.learn.repair.misreads import refuse_misreading
from scrapline.store import baselines, history
from scrapline.store.documents import MALFORMED
from scrapline.store.snapshots import Sighting

# Past the run's timeout, of the seconds that are kept back to record it in.
_GRACE_SECONDS = 3
_LONGEST_WRITE_SECONDS = 20


class Reviewer:
    """For one run. `scrap` holds its started lease."""

    def __init__(self, archive: Archive, scrap: Scrap, deadline: Deadline) -> None:
        assert scrap.lease and scrap.lease.started_at
        self._archive, self._scrap, self._spec = archive, scrap, scrap.spec
        self._run_id, self._started_at = scrap.lease.run_id, scrap.lease.started_at
        self._deadline = deadline.with_grace(_GRACE_SECONDS)
        self._warnings: list[str] = []
        self._held_back: str | None = None

    def record(self, scraped: Scraped, now: datetime) -> Record:
        found, kept = None, None
        if (
            scraped.error is None
            and self._scrap.fire
            and self._scrap.is_overtaken(self._scrap.fire)
        ):
            kept = self._keep(scraped.snapshots)
            self._warnings.append(
                "Its page is older than the baseline's, so it was kept and compared with nothing."
            )
        elif scraped.error is None:
            try:
                found = unchanged(self._spec, self._scrap.baseline, scraped)
                if found is None:
                    found, kept = self._review(scraped)
            except ScrapeError as error:
                scraped = replace(scraped, error=error)
            except UnavailableError as error:
                scraped = replace(scraped, error=ScrapeError(ErrorCode.UNAVAILABLE, str(error)))
        if scraped.error:
            kept = self._keep(scraped.snapshots, is_evidence=True)
        scraped = replace(scraped, warnings=(*scraped.warnings, *self._warnings))
        record = conclude(self._scrap, scraped, now, found, kept or ())
        return replace(record, run=replace(record.run, held_back=self._held_back))

    def _review(self, scraped: Scraped) -> tuple[Review, tuple[KeptSnapshot, ...]]:
        """Also gives the snapshots that this run keeps."""
        memory = self._memory()
        reference = self._reference(memory, scraped)
        memory = memory or Memory()
        size = size_of(self._spec.recipe, scraped.items)
        is_accepted = self._scrap.accept and size >= self._scrap.accepted_size
        assessed = partial(
            assess,
            self._spec,
            memory,
            reference,
            scraped,
            partial(history.values_of, self._archive.db, self._scrap.id),
            run_id=self._run_id,
            at=self._started_at,
        )
        if reference.coverage and not is_accepted:
            before = [one.item for one in reference.items if one.current]
            try:
                refuse_collapse(self._spec.recipe, before, reference.coverage, scraped)
                self._refuse_misreading(memory, reference.coverage, scraped)
            except ScrapeError:
                self._held_back = HeldBack.of(assessed(accept=True).changes, size).to_json()
                raise
        found = assessed(accept=is_accepted)
        assert found.memory
        kept: tuple[KeptSnapshot, ...] = ()
        if self._spec.keep.good_pages and self._has_the_same_pages(memory, found):
            behind_baseline = memory.snapshots
            # What is in doubt, or is left out, is a change to some edit that `replay` may try.
            if found.memory.doubted or memory.doubted or scraped.left_out:
                kept = self._keep(scraped.snapshots)
        else:
            kept = behind_baseline = self._keep(scraped.snapshots)
        found = replace(
            found,
            baseline=replace(found.baseline, has_snapshots=bool(behind_baseline)),
            memory=replace(found.memory, snapshots=behind_baseline),
        )
        return found, kept

    def _refuse_misreading(self, memory: Memory, earlier: Coverage, scraped: Scraped) -> None:
        known = self._scrap.baseline
        if not known or (known.shape, known.reader) != (self._spec.shape, READER):
            return  # other values are just what an edit or an upgrade should give

        def old_page() -> Snapshot | None:
            with suppress(UnavailableError):
                return self._archive.read(memory.snapshots[0]) if memory.snapshots else None
            return None

        try:
            refuse_misreading(self._spec, memory.items, earlier, scraped, old_page, self._deadline)
        except ScrapeError as error:
            if error.code == ErrorCode.COLLAPSED:  # and not merely out of time to look
                raise

    def _has_the_same_pages(self, memory: Memory, found: Review) -> bool:
        """Whether the baseline's snapshots still stand for it, as when only the order changed."""
        known = self._scrap.baseline
        if not (known and memory.snapshots and found.memory) or known.shape != self._spec.shape:
            return False
        before, after = ({r.entry for r in m.known if r.current} for m in (memory, found.memory))
        return before == after and known.coverage.reach == found.baseline.coverage.reach

    def _memory(self) -> Memory | None:
        memory = None
        with suppress(*MALFORMED):
            memory = baselines.memory(self._archive.db, self._scrap.id)
        if memory is None and self._scrap.baseline:
            self._warnings.append(
                "Its stored baseline is missing or damaged, so this run took a new one."
            )
        return memory

    def _reference(self, memory: Memory | None, scraped: Scraped) -> Reference:
        known, recipe = self._scrap.baseline, self._spec.recipe
        if known and memory and known.shape == self._spec.shape:
            return references.unedited(memory, known.coverage)
        if not (known and memory and memory.spec_json):
            return references.silent(recipe, memory or Memory(), scraped.items)
        edit = Edit(old=Spec.from_json(memory.spec_json).recipe, new=recipe)
        is_repaired = self._scrap.repairs.mends == known.shape
        if is_repaired and (
            same := references.repaired(memory, known.coverage, edit, scraped.items)
        ):
            return same
        readings = CrossReadings()
        if edit.rereads and not edit.moves:
            old_pages = self._snapshots_of(memory)
            readings = CrossReadings(
                old_pages_by_new=replay(edit.new, old_pages, self._deadline),
                new_pages_by_old=replay(edit.old, scraped.snapshots, self._deadline),
                old_pages_are_stale=digest_of(old_pages) != known.pages_digest,
            )
        reference = references.edited(memory, known.coverage, edit, scraped, readings)
        if reference.coverage is None and not edit.moves:
            self._warnings.append(
                "Since the edit its items are not the ones that it had, so this is a new baseline."
            )
        return reference

    def _snapshots_of(self, memory: Memory) -> list[Snapshot]:
        try:
            return [self._archive.read(kept) for kept in memory.snapshots]
        except UnavailableError as error:
            self._warnings.append(f"{error} So the edit was compared with the stored items alone.")
            return []

    def _keep(
        self, snapshots: tuple[Snapshot, ...], *, is_evidence: bool = False
    ) -> tuple[KeptSnapshot, ...]:
        """Whatever goes wrong here costs the snapshots, and never the run."""
        keep = self._spec.keep
        if not (keep.good_pages and snapshots):
            return ()
        try:
            seconds = min(self._deadline.remaining(), _LONGEST_WRITE_SECONDS)
            kept = self._archive.keep(
                self._scrap.id, snapshots, Sighting(self._started_at, keep, is_evidence), seconds
            )
        except (UnavailableError, ScrapeError) as error:
            self._warnings.append(f"Its snapshots were not kept. {error}")
            return ()
        self._archive.sweep(self._started_at, self._scrap.id)
        return kept
