"""Private links. Only a digest of each one's token is stored."""

from dataclasses import asdict, dataclass
from datetime import datetime

from scrapline.store.connection import Database, Document, translated
from scrapline.store.documents import readable


@dataclass(frozen=True, slots=True, kw_only=True)
class Share:
    id: str
    name: str | None  # or a glob
    tag: str | None
    scrap_id: str | None  # if it is of one scrap, so that no other can take its place by name
    created_at: datetime


@translated
def add(db: Database, digest: str, share: Share) -> None:
    db.shares.insert_one({"_id": digest, **asdict(share)})


@translated
def by_digest(db: Database, digest: str) -> Share | None:
    return next(readable(_read, db.shares.find({"_id": digest}), "link"), None)


@translated
def every(db: Database) -> list[Share]:
    return list(readable(_read, db.shares.find().sort("created_at"), "link"))


@translated
def delete(db: Database, share_id: str) -> Share | None:
    found = db.shares.find_one_and_delete({"id": share_id})
    return _read(found) if found else None


def _read(document: Document) -> Share:
    return Share(**{name: value for name, value in document.items() if name != "_id"})
