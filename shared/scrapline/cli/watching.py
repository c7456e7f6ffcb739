"""Commands that show how things stand."""

from datetime import datetime, timedelta
from typing import Annotated

import typer

from scrapline.cli import output
from scrapline.cli.output import Json, Name, local_time, say
from scrapline.domain.counting import count
from scrapline.domain.durations import relative, roughly
from scrapline.domain.scheduling.run import Run
from scrapline.domain.scheduling.scrap import Damaged, Scrap
from scrapline.engine.lookup import find_scrap
from scrapline.local.runtime import Runtime
from scrapline.manage import history
from scrapline.manage import status as overall
from scrapline.manage.room import Room
from scrapline.manage.why import why as explain

_RUNS_SHOWN = 20


def ls(as_json: Json = False) -> None:
    """List the stored scraps."""
    db = Runtime().db
    scraps = overall.list_scraps(db)
    if as_json:
        output.json_lines(scrap.to_json() for scrap in scraps)
        return
    now = overall.now(db)
    rows = [_scrap_row(scrap, now) for scrap in scraps]
    if rows:
        output.table(["Scrap", "State", "Latest", "Last run", "Next run"], rows)
    else:
        say(f"There are no scraps in {db.label}. Store one with `scrapline apply FILE`.")


def status(as_json: Json = False) -> None:
    """Show the backlog, failures, ticks and quotas."""
    found = overall.status(Runtime().db)
    if as_json:
        output.json_lines([found])
        return
    oldest, ticked = found["oldest_due_seconds"], found["last_tick_seconds"]
    last_tick = "never" if ticked is None else relative(timedelta(seconds=-ticked))
    if found["ticks_stopped"]:
        last_tick += ". Nothing runs without ticks: see `scrapline up`."
    waiting = f", the oldest for {roughly(timedelta(seconds=oldest))}" if oldest else ""
    states = "{failing} failing, {paused} paused, {suspended} suspended, {damaged} damaged"
    lines = {
        "Database": "{database}",
        "Size": Room(found["database_mb"], found["database_limit_mb"]).summary,
        "Last tick": last_tick,
        "Scraps": "{scraps} (" + states + ")",
        "Due": "{due}" + waiting,
        "Running": "{running} of {concurrency} slots",
        "Retrying": "{retrying}",
        "Stuck leases": "{stuck_leases}",
        "Dead fires": "{dead} in the last day",
        "Runs": "{runs_last_hour:,} in the last hour",
        "Deliveries": "{deliveries_pending} pending, {deliveries_failed} failed in the last week",
    }
    rows = [(label, line.format_map(found)) for label, line in lines.items()]
    for quota in found["quotas"]:
        rows.append(
            (f"Quota {quota['account']}", "{used:,} of {limit:,} a {per}".format_map(quota))
        )
    output.table(["", ""], rows)
    if found["database_warning"]:
        say(found["database_warning"])


def why(name: Name, as_json: Json = False) -> None:
    """Say why a scrap is or is not running, and what became of its last fire."""
    lines = explain(Runtime().db, name)
    if as_json:
        output.json_lines([{"scrap": name, "why": lines}])
    else:
        say("\n".join(lines))


def runs(
    name: Annotated[
        str | None, typer.Argument(help="A scrap's name; all scraps by default.")
    ] = None,
    dead: Annotated[
        bool, typer.Option("--dead", help="Only the last run of each dead fire.")
    ] = False,
    limit: Annotated[
        int | None, typer.Option(min=1, max=10**9, help="How many (20; with --json, all).")
    ] = None,
    as_json: Json = False,
) -> None:
    """List runs, newest first."""
    db = Runtime().db
    scrap = None if name is None else find_scrap(db, name)
    found = history.recent_runs(
        db, scrap, dead=dead, limit=limit or (0 if as_json else _RUNS_SHOWN)
    )
    if as_json:
        output.json_lines(run.to_json() for run in found)
        return
    rows = [_run_row(run) for run in found]
    if rows:
        output.table(["Started", "Scrap", "Trigger", "Attempt", "Outcome", "Took", "Result"], rows)
    else:
        say("No fire has died." if dead else "There are no runs yet.")


def _scrap_row(scrap: Scrap | Damaged, now: datetime) -> tuple[object, ...]:
    if isinstance(scrap, Damaged):
        return scrap.name, "damaged", None, None, None
    latest = scrap.baseline and scrap.baseline.headline
    last_run = scrap.last and relative(scrap.last.at - now)
    next_run = scrap.due_at and ("due" if scrap.due_at <= now else relative(scrap.due_at - now))
    return scrap.name, scrap.state, latest, last_run, next_run


def _run_row(run: Run) -> tuple[object, ...]:
    found = f"{count(run.item_count, 'item')}, {len(run.history)} changed"
    result = run.error or found + ", partial" * run.partial
    started, took = local_time(run.started_at), f"{run.duration_ms:,} ms"
    return started, run.scrap, run.trigger, run.fire.attempt, run.outcome, took, result
