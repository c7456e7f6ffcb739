"""Emptying a database while keeping its indexes, which are slow to make."""

from pymongo import DeleteMany

from tests.support.patience import patience


def empty(db, *, keep=()):
    deletions = [
        DeleteMany({}, namespace=f"{db.raw.name}.{name}")
        for name in db.raw.list_collection_names()
        if name not in keep and not name.startswith("system.")
    ]
    if deletions:
        with patience():
            db.raw.client.bulk_write(deletions)
