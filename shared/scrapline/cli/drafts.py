"""Commands for writing a scrap. None of them writes to a database."""

import json
from datetime import UTC, datetime
from itertools import islice
from typing import Annotated

import typer

from scrapline.cli import output, session
from scrapline.cli.output import Json, Paths, say, warn
from scrapline.domain.durations import relative, roughly
from scrapline.domain.errors import BadInputError
from scrapline.domain.plurals import count
from scrapline.domain.spec.schedule import Schedule, parse_every, parse_time
from scrapline.files.model import json_schema
from scrapline.files.reader import read_sources


def check(paths: Paths, as_json: Json = False) -> None:
    """Validate scrap files, and show when each would fire."""
    now, scraps = datetime.now(UTC), read_sources(paths)
    fires = {scrap.name: list(islice(scrap.spec.schedule.upcoming(now), 3)) for scrap in scraps}
    for scrap in scraps:
        if scrap.spec.schedule.at and not fires[scrap.name]:
            warn(
                f"{scrap.place}: `at` is in the past. "
                "`apply` refuses that, unless it is already stored."
            )
    if as_json:
        output.json_lines(
            {
                "name": s.name,
                "next": [_iso(fire, s.spec.schedule) for fire in fires[s.name]],
                "spec": s.spec.keys,
            }
            for s in scraps
        )
        return
    rows = []
    for scrap in scraps:
        schedule = scrap.spec.schedule
        offset = schedule.offset(scrap.name)
        times = ", ".join(
            f"{fire.astimezone(schedule.zone):%a %d %b %H:%M}" for fire in fires[scrap.name]
        )
        rows.append(
            (
                scrap.name,
                f"{times} {schedule.zone.key}" if times else "on request",
                f"+{roughly(offset)}" if offset else "",
            )
        )
    output.table(["Scrap", "Next fires", "Jitter"], rows)
    say(f"{count(len(scraps), 'scrap')}, no problems.")


def next_(
    name: Annotated[str | None, typer.Argument(help="A stored scrap's name, or a glob.")] = None,
    tag: Annotated[str | None, typer.Option(help="The stored scraps that have this tag.")] = None,
    cron: Annotated[str | None, typer.Option(help="A cron expression.")] = None,
    every: Annotated[str | None, typer.Option(help="A preset or a duration.")] = None,
    timezone: Annotated[str, typer.Option(help="An IANA zone.")] = "UTC",
    start: Annotated[
        str | None, typer.Option("--from", help="An ISO 8601 time; now by default.")
    ] = None,
    number: Annotated[
        int, typer.Option("--count", min=1, max=10_000, help="How many to show.")
    ] = 5,
    as_json: Json = False,
) -> None:
    """Show a schedule's next fires, before jitter."""
    if sum(given is not None for given in (name or tag, cron, every)) != 1:
        raise BadInputError("Give one of a scrap's name, --cron and --every.")
    schedules: dict[str | None, Schedule]
    if name or tag:
        from scrapline.manage.lookup import find_scraps, is_several

        db = session.runtime().db
        named = is_several(db, name, tag)
        schedules = {s.name if named else None: s.spec.schedule for s in find_scraps(db, name, tag)}
    else:
        keys = {"every": parse_every(every)} if every is not None else {"cron": cron or " "}
        schedules = {None: Schedule.from_keys(keys | {"timezone": timezone})}
    now = datetime.now(UTC)
    try:
        fires = [
            (scrap, fire.astimezone(one.zone))
            for scrap, one in schedules.items()
            for fire in islice(one.upcoming(parse_time(start, one.zone) if start else now), number)
        ]
    except OverflowError:
        raise BadInputError("Those fires run past the year 9999. Ask for fewer.") from None
    if as_json:
        output.json_lines(
            {"at": at.isoformat()} | ({"scrap": scrap} if scrap else {}) for scrap, at in fires
        )
    elif fires:
        rows = [
            (*filter(None, [scrap]), f"{at:%a}", at.isoformat(), relative(at - now))
            for scrap, at in fires
        ]
        output.table([""] * len(rows[0]), rows)
    else:
        say("It has no fires to come; it runs only on request.")


def schema() -> None:
    """Print the JSON Schema of a scrap file, for editors."""
    say(json.dumps(json_schema(), indent=2))


def _iso(fire: datetime, schedule: Schedule) -> str:
    return fire.astimezone(schedule.zone).isoformat()
