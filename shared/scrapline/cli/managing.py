"""Commands that change what is stored."""

from collections import Counter
from dataclasses import asdict
from typing import Annotated, Literal

import typer

from scrapline.cli import output
from scrapline.cli.output import Json, Name, Paths, say, warn, wrote
from scrapline.domain.errors import BadInputError
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.local.runtime import Runtime
from scrapline.manage import apply as applying
from scrapline.manage import control, status
from scrapline.manage.health import too_long

_ROWS_SHOWN = 50


def apply(
    paths: Paths,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only show what would change.")
    ] = False,
    prune: Annotated[
        bool, typer.Option("--prune", help="Remove every stored scrap that is not in these files.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Store scraps from files. If any file is wrong, nothing is stored."""
    from scrapline.files.reader import read_paths

    with output.progress("Reading…"):
        scraps = read_paths(paths, for_pruning=prune)
    runtime = Runtime()
    db, specs = runtime.db, {scrap.name: scrap.spec for scrap in scraps}
    with output.progress("Applying…"):
        sources = {scrap.name: str(scrap.place) for scrap in scraps}
        report = applying.apply(db, specs, prune=prune, dry_run=dry_run, sources=sources)
    if as_json:
        output.json_lines(map(asdict, report))
    else:
        news = [entry for entry in report if entry.action != "unchanged"]
        shown = [
            e for i, e in enumerate(news) if i < _ROWS_SHOWN or dry_run or e.action == "removed"
        ]
        if shown:
            output.table(["", "", ""], [(e.action, e.name, _detail(e)) for e in shown])
        if len(shown) < len(news):
            say(f"… and {len(news) - len(shown):,} more.")
    summary = ", ".join(
        f"{n:,} {action}" for action, n in Counter(e.action for e in report).items()
    )
    if dry_run:
        (warn if as_json else say)(f"Dry run: {summary}. Nothing was written to {db.label}.")
    else:
        wrote(db.label, f"{summary}.", as_json=as_json)
    longest = runtime.longest_run
    if longest and (
        cut := [n for n, spec in specs.items() if spec.timeout.total_seconds() > longest]
    ):
        warn(too_long(cut, longest))
    if not (dry_run or as_json or runtime.stack) and not status.is_ticking(db):
        say(
            "Nothing is ticking. Run `scrapline up` to keep to the "
            "schedules, or `scrapline tick` once."
        )


def pause(name: Name, as_json: Json = False) -> None:
    """Stop a scrap's schedule. A run that has started finishes."""
    db = Runtime().db
    _done(db.label, control.pause(db, name), f"Paused {name}.", as_json=as_json)


def resume(name: Name, as_json: Json = False) -> None:
    """Put a paused or suspended scrap back on its schedule."""
    db = Runtime().db
    _done(db.label, control.resume(db, name), f"Resumed {name}.", as_json=as_json)


def rm(name: Name, as_json: Json = False) -> None:
    """Remove a scrap. Applying it again within its `keep` brings its history back."""
    db = Runtime().db
    control.remove(db, name)
    output.json_lines([{"name": name, "mode": "deleted"}] * as_json)
    wrote(db.label, f"Removed {name}.", as_json=as_json)


def redrive(name: Name, as_json: Json = False) -> None:
    """Try a scrap's last dead fire again, at the next tick."""
    db = Runtime().db
    _done(
        db.label, control.redrive(db, name), f"The next tick will redrive {name}.", as_json=as_json
    )


def accept(name: Name, as_json: Json = False) -> None:
    """Take a scrap's next result as its baseline, however much it has shrunk."""
    db = Runtime().db
    _done(
        db.label,
        control.accept(db, name),
        f"The next tick will take a new baseline for {name}.",
        as_json=as_json,
    )


def limits(
    concurrency: Annotated[int | None, typer.Option(help="Runs at once, in all.")] = None,
    per_host: Annotated[int | None, typer.Option(help="Runs at once, for one host.")] = None,
    database_mb: Annotated[
        int | None, typer.Option(help="What the database holds, to warn before it is full.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show or set the concurrency caps, and the database's size."""
    db = Runtime().db
    found = control.limits(db, concurrency, per_host, database_mb)
    answer = {"concurrency": found.concurrency, "per_host": found.per_host}
    text = f"At most {found.concurrency} runs at once, and {found.per_host} for one host."
    if found.database_mb:
        answer["database_mb"] = found.database_mb
        text += f" The database holds {found.database_mb:,} MB."
    if as_json:
        output.json_lines([answer])
    if concurrency or per_host or database_mb:
        wrote(db.label, text, as_json=as_json)
    elif not as_json:
        say(text)


def quota(
    account: Annotated[str, typer.Argument(help="Scraps without an `account` are in `default`.")],
    limit: Annotated[int | None, typer.Option(help="Fires allowed in each period.")] = None,
    per: Annotated[Literal["day", "month"] | None, typer.Option(help="The period, in UTC.")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Remove the quota.")] = False,
    as_json: Json = False,
) -> None:
    """Show or set an account's quota."""
    if (limit is None) != (per is None) or (remove and per):
        raise BadInputError("Give --limit and --per together, or --remove alone.")
    db = Runtime().db
    if per or remove:
        control.set_quota(db, account, limit, per or "day")
    found = next(
        (asdict(q) | {"used": n} for q, n in control.quota_use(db).items() if q.account == account),
        None,
    )
    output.json_lines(
        [found or {"account": account, "limit": None, "per": None, "used": None}] * as_json
    )
    text = f"{account} has no quota."
    if found:
        text = f"{account} has used {found['used']:,} of {found['limit']:,} fires a {found['per']}."
    if per or remove:
        wrote(db.label, text, as_json=as_json)
    elif not as_json:
        say(text)


def _detail(entry: applying.Applied) -> str:
    detail = "with its history back" if entry.restored else ", ".join(entry.keys)
    return f"{detail} (takes a new baseline)" if entry.new_baseline else detail


def _done(label: str, scrap: Scrap, text: str, *, as_json: bool) -> None:
    output.json_lines([scrap.to_json()] * as_json)
    wrote(label, text, as_json=as_json)
