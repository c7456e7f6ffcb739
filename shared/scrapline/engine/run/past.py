"""A scrap's memory and its old pages. Each is loaded when it is first needed, and only once."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from scrapline.domain.changes.edit import Edit
from scrapline.domain.changes.memory import Memory, Remembered
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import UnavailableError
from scrapline.domain.items import Item, as_text
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.snapshots import KeptSnapshot, Snapshot, digest_of
from scrapline.domain.spec.recipe import Recipe
from scrapline.domain.spec.spec import Spec
from scrapline.engine.archive import Archive
from scrapline.extract.replay import read_one, read_rest
from scrapline.extract.site_notes import SiteNotes
from scrapline.store import memories
from scrapline.store.documents import MALFORMED

_DAMAGED = "Its stored baseline is missing or damaged, so this run took a new one."


class Past:
    def __init__(self, archive: Archive, scrap: Scrap) -> None:
        self.archive, self.baseline, self._scrap = archive, scrap.baseline, scrap
        self._pages: dict[str, Snapshot | None] = {}
        self.warnings: list[str] = []

    @cached_property
    def memory(self) -> Memory:
        with suppress(*MALFORMED):
            if memory := memories.memory(self.archive.db, self._scrap.id):
                return memory
        if self.baseline:
            self.baseline = None
            self.warnings.append(_DAMAGED)
        return Memory()

    def edit_to(self, spec: Spec) -> Edit | None:
        """From the spec that the memory was read with. None if nothing can be compared."""
        old = self.memory.spec_json
        if self.baseline and self.baseline.shape == spec.shape:
            return Edit(old=spec.recipe, new=spec.recipe)
        return (
            Edit(old=Spec.from_json(old).recipe, new=spec.recipe) if old and self.baseline else None
        )

    def page(self, kept: KeptSnapshot) -> Snapshot | None:
        if kept.file not in self._pages:
            try:
                self._pages[kept.file] = self.archive.read(kept)
            except UnavailableError as error:
                if None not in self._pages.values():
                    self.warnings.append(f"{error} So it was compared with the stored items alone.")
                self._pages[kept.file] = None
        page = self._pages[kept.file]
        return page and replace(page, url=kept.url)

    def first_page(self) -> Snapshot | None:
        return self.page(self.memory.snapshots[0]) if self.memory.snapshots else None

    def to_follow(self, spec: Spec) -> Sequence[Remembered]:
        """What a run that follows links knows beforehand, so that it fetches only what is new."""
        edit = self.edit_to(spec) if spec.recipe.follow and self.baseline else None
        if edit is None or edit.moves:
            return ()
        if not edit.rereads:
            return self.memory.remembered
        kept = edit.kept_fields(self.memory.in_sight, self.memory.in_sight)
        is_a_repair = self._scrap.revision.is_a_fix or spec.json != self._scrap.written.json
        unsure = () if is_a_repair else edit.refollowed_fields
        # An empty digest says that its own fields were read in another way, and cannot stand in.
        return [
            replace(
                one,
                item={name: one.item.get(name) for name in kept},
                unknown=one.unknown if any(one.details) else (*one.unknown, *unsure),
                trail=one.trail and replace(one.trail, own=""),
            )
            for one in self.memory.remembered
        ]


class Rereader:
    """The old pages, as one recipe and today's code read them."""

    def __init__(self, past: Past, recipe: Recipe, deadline: Deadline) -> None:
        self._past, self._recipe, self._deadline = past, recipe, deadline
        self._variant = SiteNotes.of(past.baseline.site if past.baseline else {}).variant
        self._rows: dict[tuple[str, str], list[Item]] = {}

    def rows(self, pages: Sequence[KeptSnapshot]) -> list[Item]:
        rows: list[Item] = []
        for kept in pages:
            if (page := self._past.page(kept)) is None:
                return []
            if (kept.file, kept.url) not in self._rows:
                found = read_one(self._recipe, page, self._deadline, self._variant)
                self._rows[kept.file, kept.url] = found
                if len(self._rows) > 1:
                    page.parsed.clear()  # only the first is looked at again, and a tree is large
            more = self._rows[kept.file, kept.url]
            # "Load more" keeps the earlier items on the page.
            rows = [*more] if more[: len(rows)] == rows else rows + more
        return rows

    def details(self, page: KeptSnapshot, step: int, item: Item) -> Item:
        from scrapline.extract.product.variants import mark_of  # slow to import

        follow, snapshot = self._recipe.follow[step], self._past.page(page)
        recipe = self._recipe.for_page(fields=follow.fields, product=follow.product)
        variant = mark_of(as_text(item["sku"])) if item.get("sku") else None
        return next(
            iter(read_one(recipe, snapshot, self._deadline, variant) if snapshot else ()), {}
        )

    def rest(self, page: KeptSnapshot) -> str | None:
        snapshot = self._past.page(page)
        return read_rest(self._recipe, snapshot, self._deadline) if snapshot else None

    def are_stale(self) -> bool:
        pages, baseline = map(self._past.page, self._past.memory.snapshots), self._past.baseline
        return not baseline or digest_of(list(filter(None, pages))) != baseline.pages_digest
