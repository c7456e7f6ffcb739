"""Noticing that nothing serves a place whose scraps are due, and saying so once."""

from datetime import datetime, timedelta

from scrapline.domain.durations import roughly
from scrapline.engine.delivery.notices import tell_channels
from scrapline.store import places
from scrapline.store.connection import Database
from scrapline.store.places import Place

ABSENT_AFTER = timedelta(minutes=10)  # longer than a restart, or than the slowest ticks are apart


def unserved(db: Database, now: datetime) -> list[Place]:
    overdue = (name for name, at in places.earliest_due(db).items() if now - at > ABSENT_AFTER)
    return [place for place in (places.read(db, name) for name in overdue) if is_absent(place, now)]


def is_absent(place: Place, now: datetime) -> bool:
    return place.served_at is None or now - place.served_at > ABSENT_AFTER


def in_words(place: Place, now: datetime) -> str:
    since = f"for {roughly(now - place.served_at)}" if place.served_at else "yet"
    return (
        f"No machine has served the place {place.name!r} {since}. "
        f"Its scraps run only while one has `scrapline up --place {place.name}` running."
    )


def tell_of_absences(db: Database, now: datetime) -> None:
    """Each channel of the scraps that wait gets one notice, until the place is served again."""
    for place in (place for place in unserved(db, now) if not place.told):
        waiting, occasion = places.waiting(db, place.name, now), f"{place.name} {place.served_at}"
        tell_channels(db, waiting, "place.unserved", in_words(place, now), now, occasion=occasion)
        places.mark_told(db, place)
