"""Commands that show how things stand."""

from datetime import timedelta
from typing import Annotated

import typer

from scrapline.cli import output
from scrapline.cli.output import Json, Name, local_time, say
from scrapline.domain.durations import relative, roughly
from scrapline.domain.scrap import Scrap
from scrapline.engine.manage import history
from scrapline.engine.manage import status as overall
from scrapline.engine.manage.lookup import find_scrap
from scrapline.engine.manage.why import why as explain
from scrapline.local.runtime import Runtime

_RUNS_SHOWN = 20


def ls(as_json: Json = False) -> None:
    """List the stored scraps."""
    db = Runtime().db
    scraps = overall.list_scraps(db)
    if as_json:
        output.json_lines(scrap.to_json() for scrap in scraps)
        return
    now = overall.now(db)
    rows = [
        (
            s.name,
            s.state,
            s.baseline and s.baseline.headline,
            s.last and relative(s.last.at - now),
            s.due_at and ("due" if s.due_at <= now else relative(s.due_at - now)),
        )
        if isinstance(s, Scrap)
        else (s.name, "damaged", None, None, None)
        for s in scraps
    ]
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
    rows = [
        ("Database", found["database"]),
        (
            "Last tick",
            last_tick
            + ". Nothing runs without ticks: see `scrapline up`." * found["ticks_stopped"],
        ),
        (
            "Scraps",
            "{scraps} ({failing} failing, {paused} paused, {suspended} "
            "suspended, {damaged} damaged)".format(**found),
        ),
        (
            "Due",
            f"{found['due']}"
            + (f", the oldest for {roughly(timedelta(seconds=oldest))}" if oldest else ""),
        ),
        ("Running", "{running} of {concurrency} slots".format(**found)),
        ("Retrying", found["retrying"]),
        ("Stuck leases", found["stuck_leases"]),
        ("Dead fires", f"{found['dead']} in the last day"),
        ("Runs", f"{found['runs_last_hour']:,} in the last hour"),
        (
            "Deliveries",
            "{deliveries_pending} pending, {deliveries_failed} failed in the last week".format(
                **found
            ),
        ),
        *(
            (f"Quota {q['account']}", "{used:,} of {limit:,} a {per}".format(**q))
            for q in found["quotas"]
        ),
    ]
    output.table(["", ""], rows)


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
    rows = [
        (
            *(local_time(run.started_at), run.scrap, run.trigger, run.fire.attempt, run.outcome),
            f"{run.duration_ms:,} ms",
            run.error
            or f"{output.count(run.item_count, 'item')}, {len(run.history)} changed"
            + ", partial" * run.partial,
        )
        for run in found
    ]
    if rows:
        output.table(["Started", "Scrap", "Trigger", "Attempt", "Outcome", "Took", "Result"], rows)
    else:
        say("No fire has died." if dead else "There are no runs yet.")
