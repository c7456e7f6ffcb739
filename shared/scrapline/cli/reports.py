"""Commands that show how things stand."""

from datetime import datetime, timedelta
from typing import Annotated

import typer

from scrapline.cli import output, selection, session
from scrapline.cli.output import Json, local_time, say
from scrapline.cli.selection import Name, Tag
from scrapline.domain.durations import relative, roughly
from scrapline.domain.plurals import count
from scrapline.domain.scheduling.scrap import Damaged, Scrap
from scrapline.engine.space import Space
from scrapline.manage import status as overall
from scrapline.manage.lookup import select
from scrapline.manage.overlap import overlapped
from scrapline.results import RunInfo
from scrapline.results.as_json import to_json

_RUNS_SHOWN = 20


def ls(name: Name = None, tag: Tag = None, as_json: Json = False) -> None:
    """List the stored scraps."""
    if as_json:
        found = session.client().scraps(name, tag=tag)
        output.json_lines(to_json(scrap) | {"scrap": scrap.name} for scrap in found)
        return
    db = session.runtime().db
    now = overall.now(db)
    if rows := [_scrap_row(scrap, now) for scrap in select(db, name, tag)]:
        tags = ["Tags"] if any(row[-1] for row in rows) else []
        columns = ["Scrap", "State", "Latest", "Changed", "Last run", "Next run", *tags]
        output.table(columns, (row[: len(columns)] for row in rows))
    elif name or tag:
        say(f"No scrap in {db.label} matches.")
    else:
        say(f"There are no scraps in {db.label}. Store one with `scrapline apply FILE`.")


def status(as_json: Json = False) -> None:
    """Show the backlog, failures, ticks and quotas."""
    found = session.client().status()
    if as_json:
        output.json_lines([found])
        return
    oldest, ticked = found.oldest_due_seconds, found.last_tick_seconds
    last_tick = "never" if ticked is None else relative(timedelta(seconds=-ticked))
    if found.ticks_stopped:
        last_tick += ". Nothing runs without ticks: see `scrapline up`."
    waiting = f", the oldest for {roughly(timedelta(seconds=oldest))}" if oldest else ""
    states = (
        f"{found.failing} failing, {found.paused} paused, "
        f"{found.suspended} suspended, {found.damaged} damaged"
    )
    failed = f"{found.deliveries_failed} failed in the last week"
    if found.deliveries_overdue:
        failed = f"{found.deliveries_overdue} of them for over a day; {failed}"
    rows = [
        ("Database", found.database),
        ("Size", Space(found.database_mb, found.database_limit_mb).summary),
        ("Last tick", last_tick),
        ("Scraps", f"{found.scraps} ({states})"),
        ("Due", f"{found.due}{waiting}"),
        ("Running", f"{found.running} of {found.concurrency} slots"),
        ("Retrying", str(found.retrying)),
        ("Stuck leases", str(found.stuck_leases)),
        ("Dead fires", f"{found.dead} in the last day"),
        ("Runs", f"{found.runs_last_hour:,} in the last hour"),
        ("Deliveries", f"{found.deliveries_pending} pending, {failed}"),
        *((f"Quota {q.account}", f"{q.used:,} of {q.limit:,} a {q.per}") for q in found.quotas),
    ]
    output.table(["", ""], rows)
    for place in found.unserved_places:
        say(f"Scraps are waiting for the place {place}. Run `scrapline up --place {place}` there.")
    if found.database_warning:
        say(found.database_warning)


def why(name: Name = None, tag: Tag = None, as_json: Json = False) -> None:
    """Say why a scrap is or is not running, and what became of its last fire."""
    is_several = selection.is_several(name, tag)
    names = selection.names(name, tag)
    for one, lines in zip(names, overlapped(session.client().why, names), strict=True):
        if as_json:
            output.json_lines([{"scrap": one, "why": lines}])
        else:
            say("\n".join(f"{one}: {line}" if is_several else line for line in lines))


def runs(
    name: Name = None,
    tag: Tag = None,
    dead: Annotated[
        bool, typer.Option("--dead", help="Only the last run of each dead fire.")
    ] = False,
    limit: Annotated[
        int | None, typer.Option(min=1, max=10**9, help="How many (20; with --json, all).")
    ] = None,
    as_json: Json = False,
) -> None:
    """List runs, newest first."""
    found = session.client().runs(
        name, tag=tag, dead=dead, limit=limit or (0 if as_json else _RUNS_SHOWN)
    )
    if as_json:
        output.json_lines(found)
        return
    rows = [_run_row(run) for run in found]
    if rows:
        output.table(["Started", "Scrap", "Trigger", "Attempt", "Outcome", "Took", "Result"], rows)
    else:
        say("No fire has died." if dead else "There are no runs yet.")


def _scrap_row(scrap: Scrap | Damaged, now: datetime) -> tuple[object, ...]:
    if isinstance(scrap, Damaged):
        return scrap.name, "damaged", None, None, None, None, None
    latest = scrap.baseline and scrap.baseline.headline
    last_run = scrap.last and relative(scrap.last.at - now)
    next_run = scrap.due_at and ("due" if scrap.due_at <= now else relative(scrap.due_at - now))
    changed = scrap.last_changed_at and relative(scrap.last_changed_at - now)
    return scrap.name, scrap.state, latest, changed, last_run, next_run, ", ".join(scrap.spec.tags)


def _run_row(run: RunInfo) -> tuple[object, ...]:
    found = f"{count(run.item_count, 'item')}, {count(len(run.changes), 'change')}"
    result = run.error or (f"{found}, partial" if run.partial else found)
    started, took = local_time(run.started_at), f"{run.duration_ms:,} ms"
    return started, run.scrap, run.trigger, run.attempt, run.outcome, took, result
