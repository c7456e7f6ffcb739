"""Commands that give out what was scraped."""

import sys
from typing import Annotated, Literal

import typer

from scrapline.cli import output
from scrapline.cli.output import Json, Name, local_time, say
from scrapline.domain.alerts.wording import describe
from scrapline.domain.spec.schedule import parse_since
from scrapline.engine.lookup import find_scrap
from scrapline.local.runtime import Runtime
from scrapline.manage import export as exporting
from scrapline.manage import history

Since = Annotated[
    str | None, typer.Option(help="An ISO 8601 time (UTC unless it says), or an age such as 7d.")
]

_LINES_SHOWN = 100


def items(name: Name, as_json: Json = False) -> None:
    """Show a scrap's last good items."""
    db = Runtime().db
    scrap = find_scrap(db, name)
    found = history.items(db, scrap)
    if as_json:
        output.json_lines(found)
    elif found:
        output.items_table(found)
    else:
        say(
            "Its last good result had no items."
            if scrap.baseline
            else "It has no good result yet. See `scrapline why`."
        )


def changes(
    name: Name,
    key: Annotated[
        str | None, typer.Option(help="Only the history of the item with this key.")
    ] = None,
    since: Since = None,
    as_json: Json = False,
) -> None:
    """Show what changed, newest first."""
    start, db = parse_since(since), Runtime().db
    runs = history.changed_runs(db, find_scrap(db, name), key=key, since=start)
    if as_json:
        output.json_lines(entry for run in runs for entry in run.changes_json())
        return
    shown = 0
    for run in runs:
        for change in run.history:
            if shown == _LINES_SHOWN:
                say("… and more. Narrow it with --key or --since, or use --json.")
                return
            shown += 1
            say(f"{local_time(run.started_at)}  " + "\n    ".join(describe(change, name)))
    if not shown:
        say("Nothing has changed.")


def export(
    name: Name,
    form: Annotated[Literal["csv", "jsonl"], typer.Option("--format")] = "csv",
    of_changes: Annotated[
        bool, typer.Option("--changes", help="Changes, oldest first, instead of items.")
    ] = False,
    since: Since = None,
) -> None:
    """Write items or changes to standard output, as CSV or JSON Lines."""
    start, db = parse_since(since), Runtime().db
    for line in exporting.export(db, find_scrap(db, name), form, changes=of_changes, since=start):
        # A file gets the text whole. A terminal would obey the escapes in it.
        sys.stdout.buffer.write((_escaped(line) if sys.stdout.isatty() else line).encode())
    sys.stdout.buffer.flush()


def _escaped(line: str) -> str:
    return output.printable(line.replace("\r\n", "\n"))
