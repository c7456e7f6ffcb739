"""Commands that change what is stored."""

import shlex
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal

import typer

from scrapline.cli import output, selection, session
from scrapline.cli.output import Json, Paths, remark, say, warn, wrote
from scrapline.cli.selection import Name, Tag
from scrapline.domain.errors import BadInputError
from scrapline.manage import control, status
from scrapline.manage.health import cut_short
from scrapline.manage.lookup import find_scraps
from scrapline.manage.overlap import overlapped
from scrapline.results import Applied, ScrapInfo
from scrapline.results.as_json import to_json

_ROWS_SHOWN = 50
_BASELINES = {
    "kept": "keeps its baseline",
    "kept_if_same": "keeps its baseline, if it still finds the same items",
    "new": "takes a new baseline",
}


def apply(
    paths: Paths,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only show what would change.")
    ] = False,
    prune: Annotated[
        bool, typer.Option("--prune", help="Remove the scraps that these paths no longer hold.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Replace a dashboard's edit, or another file's scrap.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Store scraps from files. If any file is wrong, nothing is stored."""
    with output.progress("Applying…"):
        report = session.client().apply(paths, prune=prune, dry_run=dry_run, force=force)
    if as_json:
        output.json_lines(report)
    else:
        _show_applied(report, everything=dry_run)
    if kept := [entry.name for entry in report if entry.repair == "kept"]:
        which = _first_of(kept)
        command = f"scrapline repair {shlex.quote(kept[0])} --write FILE"
        remark(f"The repair of {which} is kept. To put it in the file: {command}", as_json=as_json)
    if edited := [entry.name for entry in report if entry.edited]:
        which = _first_of(edited)
        remark(f"The dashboard's edit of {which} is kept. --force undoes it.", as_json=as_json)
    if waiting := [entry.name for entry in report if entry.baseline_waits]:
        command = f"scrapline run {shlex.quote(waiting[0])}" + ", and so on" * bool(waiting[1:])
        remark(
            f"The first run of {_first_of(waiting)} waits for its `cron`, and is a silent "
            f"baseline. To take it now: {command}",
            as_json=as_json,
        )
    if mute := [entry.name for entry in report if entry.tells_nobody]:
        news = (
            "have rules but no channel, so they tell"
            if mute[1:]
            else "has rules but no channel, so it tells"
        )
        remark(f"{_first_of(mute)} {news} nobody. Add `notify`.", as_json=as_json)
    counts = Counter(entry.action for entry in report)
    summary = ", ".join(f"{number:,} {action}" for action, number in counts.items())
    runtime = session.runtime()
    if dry_run:
        remark(f"Dry run: {summary}. Nothing was written to {runtime.db.label}.", as_json=as_json)
        return
    wrote(f"{summary}.", as_json=as_json)
    if runtime.longest_run and (problem := cut_short(runtime.db, runtime.longest_run)):
        warn(problem)
    if not (as_json or runtime.stack or status.is_ticking(runtime.db)):
        say(
            "Nothing is ticking. Run `scrapline up` to keep to the "
            "schedules, or `scrapline tick` once."
        )


def pause(name: Name = None, tag: Tag = None, as_json: Json = False) -> None:
    """Stop a scrap's schedule. A run that has started finishes."""
    _each(name, tag, session.client().pause, "Paused {}.", as_json=as_json)


def resume(name: Name = None, tag: Tag = None, as_json: Json = False) -> None:
    """Put a paused or suspended scrap back on its schedule."""
    _each(name, tag, session.client().resume, "Resumed {}.", as_json=as_json)


def rm(
    name: Name = None,
    tag: Tag = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask, even for several.")] = False,
    purge: Annotated[
        bool, typer.Option("--purge", help="Also delete their history, at once and for good.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Remove scraps. Applying one again within its `keep` brings its history back."""
    selected = (selection.names_to_purge if purge else selection.names)(name, tag)
    history = ", and all history" if purge else ""
    if len(selected) > 1 and not yes:
        warn("\n".join(selected))
        warn(f"Remove these {len(selected):,} scraps{history}? [y/N]")
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise BadInputError(
                "Nothing was removed. To remove them without being asked, add --yes."
            )
    with output.progress("Removing…"):
        list(overlapped(partial(session.client().remove, purge=purge), selected))
    if as_json:
        output.json_lines({"name": one, "scrap": one, "mode": "deleted"} for one in selected)
    wrote(f"Removed {selection.described(selected)}{history}.", as_json=as_json)


def redrive(name: Name = None, tag: Tag = None, as_json: Json = False) -> None:
    """Try a scrap's last dead fire again, at the next tick."""
    if selection.is_several(name, tag):
        dead = [s.name for s in find_scraps(session.runtime().db, name, tag) if s.dead_fire_at]
        _done(
            list(overlapped(session.client().redrive, dead)),
            "The next tick will redrive {}.",
            as_json=as_json,
        )
    else:
        _each(
            name, tag, session.client().redrive, "The next tick will redrive {}.", as_json=as_json
        )


def accept(name: Name = None, tag: Tag = None, as_json: Json = False) -> None:
    """Take a scrap's next result as its baseline, however much it has shrunk."""
    text = "The next tick will take a new baseline for {}."
    _each(name, tag, session.client().accept, text, as_json=as_json)


def limits(
    concurrency: Annotated[int | None, typer.Option(help="Runs at once, in all.")] = None,
    per_host: Annotated[int | None, typer.Option(help="Runs at once, for one host.")] = None,
    database_mb: Annotated[
        int | None, typer.Option(help="What the database holds, to warn before it is full.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show or set the concurrency caps, and the database's size."""
    db = session.runtime().db
    found = control.limits(db, concurrency, per_host, database_mb)
    answer = {"concurrency": found.concurrency, "per_host": found.per_host}
    text = f"At most {found.concurrency} runs at once, and {found.per_host} for one host."
    if found.database_mb:
        answer["database_mb"] = found.database_mb
        text += f" The database holds {found.database_mb:,} MB."
    if as_json:
        output.json_lines([answer])
    if concurrency or per_host or database_mb:
        wrote(text, as_json=as_json)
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
    db = session.runtime().db
    if per or remove:
        control.set_quota(db, account, limit, per or "day")
    found = next((use for use in control.quota_use(db) if use.account == account), None)
    text = f"{account} has no quota."
    if found:
        text = f"{account} has used {found.used:,} of {found.limit:,} fires a {found.per}."
    if as_json:
        output.json_lines([found or {"account": account, "limit": None, "per": None, "used": None}])
    if per or remove:
        wrote(text, as_json=as_json)
    elif not as_json:
        say(text)


def _show_applied(report: list[Applied], *, everything: bool) -> None:
    news = [entry for entry in report if entry.action != "unchanged"]
    shown = [
        entry
        for position, entry in enumerate(news)
        if everything or position < _ROWS_SHOWN or entry.action in ("removed", "rowless")
    ]
    if shown:
        output.table(["", "", ""], [(entry.action, entry.name, _detail(entry)) for entry in shown])
    if len(shown) < len(news):
        say(f"… and {len(news) - len(shown):,} more.")


def _first_of(names: list[str]) -> str:
    return names[0] + (f" and {len(names) - 1:,} more" if names[1:] else "")


def _detail(entry: Applied) -> str:
    if entry.action == "rowless":
        return "no longer has a row, and still runs; `scrapline rm` removes it"
    detail = "with its history back" if entry.restored else ", ".join(entry.keys)
    detail += ", in the place of its repair" if entry.repair == "replaced" else ""
    return f"{detail} ({_BASELINES[entry.baseline]})" if entry.baseline else detail


def _each(
    name: str | None,
    tag: str | None,
    action: Callable[[str], ScrapInfo],
    text: str,
    *,
    as_json: bool,
) -> None:
    with output.progress("Writing…"):
        changed = list(overlapped(action, selection.names(name, tag)))
    _done(changed, text, as_json=as_json)


def _done(scraps: list[ScrapInfo], text: str, *, as_json: bool) -> None:
    if as_json:
        output.json_lines(to_json(scrap) | {"scrap": scrap.name} for scrap in scraps)
    wrote(text.format(selection.described([scrap.name for scrap in scraps])), as_json=as_json)
