"""Inserting documents in a way that can be repeated."""

from collections.abc import Sequence

from pymongo.collection import Collection
from pymongo.errors import BulkWriteError

from scrapline.store.connection import Document, batches, time_for

DUPLICATE_KEY = 11000


def insert_missing(collection: Collection[Document], documents: Sequence[Document]) -> None:
    """A worker and a reaper may both project one run; the ids make the second one's no-ops."""
    for batch in batches(documents):
        try:
            with time_for(len(batch)):
                collection.insert_many(batch, ordered=False)
        except BulkWriteError as error:
            if not only_duplicates(error):
                raise


def only_duplicates(error: BulkWriteError) -> bool:
    problems = error.details["writeErrors"]
    all_duplicates = all(problem["code"] == DUPLICATE_KEY for problem in problems)
    return all_duplicates and not error.details["writeConcernErrors"]
