"""Commands that give out what was scraped."""

import sys
from itertools import groupby, islice
from typing import Annotated, Literal

import typer

from scrapline.cli import output, selection, session
from scrapline.cli.output import Json, local_time, say
from scrapline.cli.selection import Name, Tag
from scrapline.domain.alerts.sentences import account_of
from scrapline.domain.changes.comparison import Change
from scrapline.domain.errors import BadInputError
from scrapline.manage.export import Subject
from scrapline.results.as_json import to_json

Since = Annotated[
    str | None, typer.Option(help="An ISO 8601 time (UTC unless it says), or an age such as 7d.")
]

_CHANGES_SHOWN = 100


def items(name: Name = None, tag: Tag = None, as_json: Json = False) -> None:
    """Show a scrap's last good items."""
    client = session.client()
    if selection.is_several(name, tag) or name is None:
        rows = client.all_items(name, tag=tag)
        if as_json:
            output.json_lines(rows)
        else:
            output.items_table([{"scrap": row["scrap"]} | row["item"] for row in rows])
        return
    found = client.items(name)
    if as_json:
        output.json_lines(found)
    elif found:
        output.items_table(found)
    elif client.scrap(name).last_ok_at:
        say("Its last good result had no items.")
    else:
        say("It has no good result yet. See `scrapline why`.")


def changes(
    name: Name = None,
    tag: Tag = None,
    key: Annotated[
        str | None, typer.Option(help="Only the changes of the item with this key.")
    ] = None,
    since: Since = None,
    as_json: Json = False,
) -> None:
    """Show what changed, newest first."""
    is_several = selection.is_several(name, tag)
    found = session.client().changes(name, tag=tag, key=key, since=since)
    if as_json:
        output.json_lines(found)
        return
    by_item = groupby(found, lambda change: (change.run_id, change.kind, change.key, change.item))
    shown = [list(fields) for _, fields in islice(by_item, _CHANGES_SHOWN + 1)]
    for fields in shown[:_CHANGES_SHOWN]:
        first = fields[0]
        lines = account_of(Change.of_entries(to_json(fields)), first.scrap or "").lines()
        if is_several and not lines[0].startswith(f"{first.scrap}:"):
            lines[0] = f"{first.scrap}  {lines[0]}"
        say(f"{local_time(first.at) if first.at else ''}  " + "\n    ".join(lines))
    if len(shown) > _CHANGES_SHOWN:
        say("… and more. Narrow it with --key or --since, or use --json.")
    elif not shown:
        say("Nothing has changed.")


def export(
    name: Name = None,
    tag: Tag = None,
    form: Annotated[Literal["csv", "jsonl"], typer.Option("--format")] = "csv",
    of_changes: Annotated[
        bool, typer.Option("--changes", help="Changes, oldest first, instead of items.")
    ] = False,
    of_history: Annotated[
        bool, typer.Option("--history", help="Every observation that was new or different.")
    ] = False,
    since: Since = None,
) -> None:
    """Write items, changes or history to standard output, as CSV or JSON Lines."""
    if of_changes and of_history:
        raise BadInputError("Give --changes or --history, not both.")
    subject: Subject = "changes" if of_changes else "history" if of_history else "items"
    selection.require(name, tag)
    is_shown = sys.stdout.isatty()
    for line in session.client().export(name, form, tag=tag, of=subject, since=since):
        if is_shown:  # which would obey the escapes in it; a file gets the text whole
            line = output.printable(line.replace("\r\n", "\n"))
        sys.stdout.buffer.write(line.encode())
    sys.stdout.buffer.flush()
