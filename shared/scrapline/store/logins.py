"""Saved logins, already encrypted, and whose turn it is to log in."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from pymongo.errors import DuplicateKeyError

from scrapline.store.connection import Database, translated

_KEPT_UNUSED = timedelta(days=400)


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredLogin:
    number: int = 0  # of the login that made `sealed`
    sealed: bytes | None = None
    turn: int = 0  # goes up with every attempt
    tries: int = 0  # attempts since a page was last read
    credentials: str = ""  # a keyed digest of those that were tried
    busy_until: datetime | None = None  # a run is logging in
    not_before: datetime | None = None
    error: str | None = None


@translated
def read(db: Database, account: str) -> StoredLogin:
    return StoredLogin(**db.logins.find_one({"_id": account}, {"_id": 0, "expire_at": 0}) or {})


@translated
def take_turn(db: Database, account: str, attempt: StoredLogin, now: datetime) -> bool:
    """The attempt is counted first, so that one that kills its worker counts too."""
    names = ("turn", "tries", "credentials", "busy_until", "not_before", "error")
    update = {name: getattr(attempt, name) for name in names} | {"expire_at": now + _KEPT_UNUSED}
    # Two runs may both find the login lapsed. Only one finds the turn still as it read it.
    with suppress(DuplicateKeyError):
        as_read = {"_id": account, "turn": attempt.turn - 1}
        db.logins.update_one(as_read, {"$set": update}, upsert=True)
        return True
    return False


@translated
def end_turn(db: Database, account: str, turn: int, **outcome: object) -> None:
    # By its turn, so that a run that wakes late cannot undo a later one's.
    db.logins.update_one({"_id": account, "turn": turn}, {"$set": outcome | {"busy_until": None}})


@translated
def update(db: Database, account: str, number: int, sealed: bytes, *, is_proven: bool) -> None:
    no_wait = {"tries": 0, "not_before": None, "error": None} if is_proven else {}
    # By its turn, so that old cookies cannot replace a newer login's, or end a later wait.
    db.logins.update_one({"_id": account, "turn": number}, {"$set": {"sealed": sealed, **no_wait}})
