"""Bytes that are too many for a run's own document. They are stored first, and it names them."""

from datetime import datetime

from scrapline.domain.hashes import new_id
from scrapline.domain.limits import MB
from scrapline.store.connection import Database, time_for

_INLINE_BYTES = 3 * MB  # a run has three such fields, and a document holds 16 MB
_PART_BYTES = 8 * MB
_AS_SLOW_AS_WRITES = 200

Stored = bytes | list[str]


def put(db: Database, content: bytes, expire_at: datetime) -> Stored:
    if len(content) <= _INLINE_BYTES:
        return content
    ids = []
    for start in range(0, len(content), _PART_BYTES):
        ids.append(new_id())
        part = {"_id": ids[-1], "bytes": content[start : start + _PART_BYTES]}
        with time_for(_AS_SLOW_AS_WRITES):
            db.parts.insert_one(part | {"expire_at": expire_at})
    return ids


def get(db: Database, stored: Stored) -> bytes | None:
    """None if its parts have been deleted."""
    if isinstance(stored, bytes):
        return stored
    with time_for(_AS_SLOW_AS_WRITES):
        found = {part["_id"]: part["bytes"] for part in db.parts.find({"_id": {"$in": stored}})}
    return b"".join(found[part] for part in stored) if len(found) == len(stored) else None


def delete(db: Database, stored: Stored) -> None:
    if isinstance(stored, list):
        db.parts.delete_many({"_id": {"$in": stored}})
