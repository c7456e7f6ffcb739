"""Commands that put several scraps before a person, a feed reader or a spreadsheet."""

from typing import Annotated, Literal

import typer

from scrapline.cli import output, selection, session
from scrapline.cli.output import Json, local_time, say
from scrapline.cli.selection import Name, Tag
from scrapline.domain.durations import relative
from scrapline.domain.errors import BadInputError
from scrapline.manage import compare as comparing
from scrapline.manage.lookup import find_scraps
from scrapline.results import ComparedRow, ShareInfo


def compare(
    by: Annotated[str, typer.Option(help="The field that tells which thing it is, such as sku.")],
    name: Name = None,
    tag: Tag = None,
    field: Annotated[str, typer.Option(help="The field to compare.")] = "price",
    form: Annotated[Literal["table", "csv"], typer.Option("--format")] = "table",
    as_json: Json = False,
) -> None:
    """Show a row for each thing and a column for each site, with the lowest marked."""
    selection.require(name, tag)
    if as_json and form == "csv":
        raise BadInputError("Give --json or --format csv, not both.")
    db = session.runtime().db
    table = comparing.compare(db, find_scraps(db, name, tag), by, field)
    if as_json:
        output.json_lines(table.rows)
    elif form == "csv":
        output.file_lines(comparing.csv_lines(table))
    else:
        first = list(dict.fromkeys([by, "name", *table.shared]))
        output.table([*first, *table.columns], (_cells(table, row, first) for row in table.rows))
        say("* is the lowest." if table.rows else "These scraps have no items.")


def share(
    name: Name = None,
    tag: Tag = None,
    listing: Annotated[bool, typer.Option("--list", help="List the links.")] = False,
    revoke: Annotated[str | None, typer.Option(metavar="ID", help="End a link.")] = None,
    as_json: Json = False,
) -> None:
    """Make a private link to a feed of changes and a CSV of items."""
    if [(name, tag) != (None, None), listing, revoke is not None].count(True) != 1:
        raise BadInputError("Give one of these: a name, a glob or --tag; --list; or --revoke ID.")
    client = session.client()
    if listing:
        _list(client.shares(), as_json=as_json)
        return
    done = client.share(name, tag=tag) if revoke is None else client.revoke_share(revoke)
    if as_json:
        output.json_lines([done])
    elif done.feed:
        output.table(["", ""], [("Changes", done.feed), ("Items", done.csv)])
        say("Put the dashboard's address before them, such as http://127.0.0.1:8320.")
        say("Anyone who has one can read both, and they are not shown again.")
    said = f"To end it: scrapline share --revoke {done.id}." if done.feed else f"Revoked {done.id}."
    output.wrote(said, as_json=as_json)


def _list(links: list[ShareInfo], *, as_json: bool) -> None:
    if as_json:
        output.json_lines(links)
    elif links:
        rows = ((one.id, one.scraps, one.tag, local_time(one.created_at)) for one in links)
        output.table(["Id", "Scraps", "Tag", "Made"], rows)
    else:
        say("Nothing is shared.")


def _cells(table: comparing.Table, row: ComparedRow, first: list[str]) -> list[str]:
    values = (row["by"] if name == table.by else row.get(name) for name in first)
    return [*map(output.shown_cell, values), *(_offer(table, row, one) for one in table.columns)]


def _offer(table: comparing.Table, row: ComparedRow, column: str) -> str:
    if not (offer := row["values"].get(column)):
        return ""
    age = relative(offer["read_at"] - table.at) if offer["read_at"] else ""
    notes = filter(None, [offer["mark"], "" if offer["state"] == "ok" else offer["state"], age])
    value = output.shown_cell(offer["value"])
    return f"{'* ' * (row['lowest'] == column)}{value} ({', '.join(notes)})".strip()
