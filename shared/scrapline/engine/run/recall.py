"""What a run that follows links knows beforehand, so that it fetches only what is new."""

from contextlib import suppress
from dataclasses import replace

from scrapline.domain.changes.baseline import Remembered
from scrapline.domain.changes.edit import Edit
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.spec.spec import Spec
from scrapline.store import baselines
from scrapline.store.connection import Database
from scrapline.store.documents import MALFORMED


def recall(db: Database, scrap: Scrap) -> tuple[Remembered, ...]:
    memory = None
    if scrap.spec.recipe.follow and scrap.baseline:
        with suppress(*MALFORMED):
            memory = baselines.memory(db, scrap.id)
    if not (memory and memory.spec_json):
        return ()
    edit = Edit(old=Spec.from_json(memory.spec_json).recipe, new=scrap.spec.recipe)
    if edit.moves:
        return ()
    if not edit.rereads:
        return memory.known
    kept = edit.kept_fields(memory.items, memory.items)
    # An empty digest says that its own fields were read in another way, and cannot stand in.
    return tuple(
        replace(
            one,
            item={name: one.item.get(name) for name in kept},
            trail=one.trail and replace(one.trail, own=""),
        )
        for one in memory.known
    )
