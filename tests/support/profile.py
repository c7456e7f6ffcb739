"""What MongoDB itself says that it was asked to do."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from scrapline.store.connection import Database, Document


@contextmanager
def operations(db: Database) -> Iterator[list[Document]]:
    """A list that holds the profiler's entries once the block has ended."""
    db.raw.system.profile.drop()
    db.raw.create_collection("system.profile", capped=True, size=2**26)
    db.raw.command("profile", 2)
    entries: list[Document] = []
    try:
        yield entries
    finally:
        db.raw.command("profile", 0)
    entries += db.raw.system.profile.find({"command.profile": {"$exists": False}})


@contextmanager
def documents_read(db: Database) -> Iterator[Counter[str]]:
    """How many documents and keys were examined, by collection."""
    read: Counter[str] = Counter()
    with operations(db) as entries:
        yield read
    for entry in entries:
        examined = max(entry.get("docsExamined", 0), entry.get("keysExamined", 0))
        read[entry["ns"].partition(".")[2]] += examined
