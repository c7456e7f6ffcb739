"""The checks behind `doctor` and `notify test`."""

from collections.abc import Iterator

from scrapline.domain.alerts.deliveries import channel_id, channel_json
from scrapline.domain.alerts.messages import Message
from scrapline.domain.checks import Check
from scrapline.domain.durations import relative
from scrapline.domain.errors import BadInputError, ScraplineError
from scrapline.domain.hashes import new_id
from scrapline.domain.ports import Secrets
from scrapline.domain.scheduling.scrap import Damaged, Scrap
from scrapline.domain.spec.channels import Channel, label
from scrapline.domain.spec.resolver import Resolver
from scrapline.engine.space import room
from scrapline.manage.status import ticks_stopped
from scrapline.store import channels, meta, outbox, schema, scraps
from scrapline.store.connection import Database
from scrapline.store.documents import FORMAT


def check_database(db: Database, secrets: Secrets, longest_run: float | None) -> Iterator[Check]:
    """`longest_run` is what the deployed function allows, in seconds."""
    try:
        missing = schema.missing_indexes(db)
    except ScraplineError as error:
        yield Check("database", False, str(error))
        return
    yield Check("database", True, db.label)
    try:
        schema.check_format(db, schema.stored_meta(db))
    except ScraplineError as error:
        yield Check("format", False, str(error))
        return
    yield Check("format", True, f"version {FORMAT}")
    try:
        db.has_indexes = False
        schema.make_indexes(db)
    except ScraplineError as error:
        yield Check(
            "indexes", False, f"Some are missing and cannot be made, so nothing will run. {error}"
        )
        return
    made = sum(map(len, missing.values()))
    yield Check("indexes", True, f"made the {made} that were missing" if made else "all present")
    space = room(db, meta.read(db).limits)
    yield Check("room", space.warning is None, space.warning or space.summary)
    if overdue := outbox.overdue(db, meta.read(db).now):
        cure = "`scrapline why NAME` has the cause. They go once the channel works or is corrected."
        yield Check("deliveries", False, f"Failing for over a day: {overdue:,}. {cure}")
    stored = list(scraps.every(db))
    sound = [scrap for scrap in stored if isinstance(scrap, Scrap)]
    yield _last_tick(db, sound)
    yield from (Check("scraps", False, s.message) for s in stored if isinstance(s, Damaged))
    yield from _secrets(sound, secrets)
    if longest_run is not None:
        problem = cut_short(db, longest_run)
        yield Check("timeouts", problem is None, problem or "all fit the function's")


def cut_short(db: Database, longest_run: float) -> str | None:
    """What to say of the scraps whose `timeout` is more than the function allows, if any."""
    if not (names := scraps.names_with_timeout_over(db, longest_run)):
        return None
    listed = ", ".join(names[:5]) + (" and more" if len(names) > 5 else "")
    return (
        f"The `timeout` of {listed} is over the {longest_run:g} s that the function allows. "
        "Raise the stack's ScrapeTimeout, or lower it."
    )


def check_channels(db: Database, scraps: list[Scrap], secrets: Secrets) -> Iterator[Check]:
    """Each channel once, however many of the scraps have it."""
    owners = {channel_json(one): (one, s) for s in reversed(scraps) for one in s.spec.channels}
    if not owners:
        raise BadInputError(
            f"{scraps[0].name!r} has no channels. Add `notify` to its file, and apply it."
        )
    for channel, scrap in owners.values():
        yield check_channel(db, channel, scrap.name, secrets)


def check_channel(db: Database, channel: Channel, scrap: str, secrets: Secrets) -> Check:
    """Send it a test message."""
    from scrapline.engine.delivery.channels import send

    now = meta.read(db).now
    try:
        content = Message(type="scrap.test", at=now, scrap=scrap).content_for(channel)
        send(channel, f"msg_{new_id()}", content, Resolver(secrets, now), now)
        channels.enable(db, own := channel_id(channel_json(channel)))
        outbox.wake(db, own, now, due_after=now)
    except ScraplineError as error:
        return Check(label(channel), False, str(error).removeprefix(f"{label(channel)}: "))
    return Check(label(channel), True, "sent")


def _last_tick(db: Database, sound: list[Scrap]) -> Check:
    found = meta.read(db)
    when = relative(found.last_tick_at - found.now) if found.last_tick_at else "never"
    if ticks_stopped(found) and any(scrap.due_at for scrap in sound):
        cure = "Start `scrapline up`, or check the stack's schedule and the tick's log."
        return Check("last tick", False, f"{when}, so nothing is running. {cure}")
    return Check("last tick", True, when)


def _secrets(sound: list[Scrap], secrets: Secrets) -> Iterator[Check]:
    names = sorted({name for scrap in sound for name in scrap.spec.secret_names})
    failures = []
    for name in names:
        try:
            secrets.get(name)
        except ScraplineError as error:
            failures.append(Check("secrets", False, str(error)))
    all_set = f"all {len(names)} that scraps name are set" if names else "none needed"
    yield from failures or [Check("secrets", True, all_set)]
