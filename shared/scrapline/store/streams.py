"""One stream, in order of time, of the documents of many scraps."""

import heapq
from collections.abc import Iterator, Sequence
from operator import itemgetter

from pymongo.collection import Collection

from scrapline.store.connection import Database, Document, batches, streamed

# MongoDB merges up to this many ranges of an index. With more it sorts them all in memory.
RANGES = 200


def merged(
    db: Database,
    collection: Collection[Document],
    scrap_ids: Sequence[str],
    query: Document,
    *,
    index: str,
    order: tuple[str, int],
    projection: Document | None = None,
    batch_size: int = 200,
) -> Iterator[Document]:
    def of_some(ids: Sequence[str]) -> Iterator[Document]:
        own = query | {"scrap_id": {"$in": list(ids)}}
        return streamed(
            db, collection.find(own, projection, hint=index, batch_size=batch_size).sort(*order)
        )

    streams = map(of_some, batches(scrap_ids, RANGES))
    return heapq.merge(*streams, key=itemgetter(order[0]), reverse=order[1] < 0)
