"""Who is signed in to the dashboard, and which addresses have been guessing its token."""

from datetime import datetime

from scrapline.store.connection import Database, translated


@translated
def begin(db: Database, session_id: str, until: datetime) -> None:
    db.sessions.insert_one({"_id": session_id, "expire_at": until})


@translated
def is_open(db: Database, session_id: str, now: datetime) -> bool:
    # By its time too, since MongoDB deletes what has expired only when it gets round to it.
    return db.sessions.find_one({"_id": session_id, "expire_at": {"$gt": now}}) is not None


@translated
def end(db: Database, session_id: str) -> None:
    db.sessions.delete_one({"_id": session_id})


@translated
def end_all(db: Database) -> None:
    db.sessions.delete_many({})


@translated
def wrong_guesses(db: Database, address: str) -> tuple[int, datetime] | None:
    """How many there were, and when the last was."""
    found = db.guesses.find_one({"_id": address})
    return (found["count"], found["at"]) if found else None


@translated
def count_guess(db: Database, address: str, now: datetime, until: datetime) -> None:
    # $inc, so that guesses sent to several functions at once are all counted.
    update = {"$inc": {"count": 1}, "$max": {"at": now, "expire_at": until}}
    db.guesses.update_one({"_id": address}, update, upsert=True)
