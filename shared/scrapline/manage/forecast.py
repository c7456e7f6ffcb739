"""Telling beforehand whether an edit will keep a scrap's baseline."""

from typing import Literal

from scrapline.domain.changes.edit import Edit
from scrapline.domain.changes.memory import Memory
from scrapline.domain.deadline import Deadline
from scrapline.domain.errors import ScraplineError
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.spec.spec import Spec
from scrapline.engine.archive import Archive
from scrapline.store import memories
from scrapline.store.connection import Database
from scrapline.store.documents import MALFORMED

_REPLAY_SECONDS = 10


def baseline_after(
    db: Database, archive: Archive | None, scrap: Scrap, spec: Spec
) -> Literal["kept", "kept_if_same", "new"] | None:
    """None if there is no baseline, or the edit has no bearing on it."""
    if scrap.baseline is None or spec.shape == scrap.spec.shape:
        return None
    if spec.shape == scrap.baseline.shape:
        return "kept"
    try:
        memory = memories.memory(db, scrap.id)
    except MALFORMED:
        return "new"
    if not (memory and memory.spec_json):
        return "new"
    edit = Edit(old=Spec.from_json(memory.spec_json).recipe, new=spec.recipe)
    if edit.moves:
        return "kept_if_same" if scrap.last and scrap.last.error else "new"
    if edit.rereads and archive and _reads_its_snapshots(archive, edit, memory):
        return "kept"
    kept_fields = edit.kept_fields(memory.in_sight, memory.in_sight)
    return "new" if edit.identifying(kept_fields) is None else "kept_if_same"


def _reads_its_snapshots(archive: Archive, edit: Edit, memory: Memory) -> bool:
    from scrapline.extract.replay import replay  # slow to import, and few edits need it

    try:
        snapshots = [archive.read(kept) for kept in memory.snapshots]
    except ScraplineError:
        return False
    return bool(replay(edit.new, snapshots, Deadline(_REPLAY_SECONDS)))
