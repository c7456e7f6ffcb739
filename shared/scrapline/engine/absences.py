"""Noticing that nothing serves a place whose scraps are due, and saying so once."""

from datetime import datetime, timedelta

from scrapline.domain.alerts.deliveries import Delivery, channel_json
from scrapline.domain.alerts.messages import Message
from scrapline.domain.durations import roughly
from scrapline.domain.hashing import fingerprint
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.spec.channels import Channel
from scrapline.store import leases, outbox, places
from scrapline.store.connection import Database
from scrapline.store.documents import read_scrap
from scrapline.store.places import Place

ABSENT_AFTER = timedelta(minutes=10)  # longer than a restart, or than the slowest ticks are apart
_SCRAPS_LOOKED_AT = 200  # in each lane, for their channels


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
        due = leases.due(
            db, now, _SCRAPS_LOOKED_AT, skip_hosts=(), partition=(0, 1), places=[place.name]
        )
        waiting = [scrap for scrap in map(read_scrap, due) if isinstance(scrap, Scrap)]
        by_channel = {
            channel_json(one): (one, scrap)
            for scrap in waiting[::-1]
            for one in scrap.spec.channels
        }
        for channel, scrap in by_channel.values():
            _queue_notice(db, place, channel, scrap, now)
        places.mark_told(db, place)


def _queue_notice(
    db: Database, place: Place, channel: Channel, scrap: Scrap, now: datetime
) -> None:
    # The id is the absence's own, so two ticks at once, or one that is killed, queue it only once.
    absence = fingerprint(f"{place.name} {place.served_at} {channel_json(channel)}")[:24]
    message = Message(type="place.unserved", at=now, scrap=scrap.name, error=in_words(place, now))
    delivery = Delivery(f"msg_{absence}", message.type, channel_json(channel))
    outbox.add_without_a_run(db, delivery, scrap, message.content_for(channel), now)
