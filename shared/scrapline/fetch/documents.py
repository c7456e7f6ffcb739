"""A response is parsed once, however many parts of a run look at it."""

from scrapline.domain.deadline import Deadline
from scrapline.domain.snapshots import Snapshot
from scrapline.page.documents.document import Document
from scrapline.page.documents.formats import read_document


def parsed(snapshot: Snapshot, deadline: Deadline) -> Document:
    # A copy of a snapshot shares its list, so the document is kept with what it was made from.
    source = snapshot.body, snapshot.url, snapshot.content_type
    if snapshot.parsed[:1] != [source]:
        snapshot.parsed[:] = source, read_document(snapshot, deadline)
    document: Document = snapshot.parsed[1]
    return document
