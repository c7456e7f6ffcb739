"""Commands that give out what was scraped."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import groupby, islice
from pathlib import Path
from typing import Annotated, Literal

import typer

from scrapline.cli import output, selection, session
from scrapline.cli.output import Json, local_time, say
from scrapline.cli.selection import Name, Tag
from scrapline.domain.alerts.sentences import account_of
from scrapline.domain.changes.comparison import Change
from scrapline.domain.errors import BadInputError, NotFoundError
from scrapline.domain.spec.schedule import parse_since
from scrapline.manage.export import Subject
from scrapline.manage.versions import OnMissing
from scrapline.results import ChangeInfo
from scrapline.results.as_json import to_json

_TIME = "An ISO 8601 time (UTC unless it says), or an age such as 7d."
Since = Annotated[str | None, typer.Option(help=_TIME)]
At = Annotated[str | None, typer.Option(help=f"As it was then. {_TIME}")]

_CHANGES_SHOWN = 100


def items(name: Name = None, tag: Tag = None, at: At = None, as_json: Json = False) -> None:
    """Show a scrap's last good items, or those that it had at some time."""
    client = session.client()
    if selection.is_several(name, tag) or name is None:
        with _missing_told() as on_missing:
            rows = client.all_items(name, tag=tag, at=at, on_missing=on_missing)
            if as_json:
                output.json_lines(rows)
            else:
                output.rows_table(rows)
        return
    found = client.items(name, at=at)
    if as_json:
        output.json_lines(found)
    elif found:
        output.items_table(found)
    elif at:
        say("It had no items then.")
    elif client.scrap(name).last_ok_at:
        say("Its last good result had no items.")
    else:
        say("It has no good result yet. See `scrapline why`.")


def diff(
    name: Name = None,
    start: Annotated[str | None, typer.Argument(metavar="FROM", help=_TIME)] = None,
    end: Annotated[str | None, typer.Argument(metavar="[TO]", help="Now, unless given.")] = None,
    tag: Tag = None,
    as_json: Json = False,
) -> None:
    """Show what differs between two times."""
    if tag is not None and end is None and _is_a_time(name):
        name, start, end = None, name, start
    is_several = selection.is_several(name, tag)
    with _missing_told() as on_missing:
        found = session.client().diff(
            name, start, end, tag=tag, on_missing=on_missing if is_several else None
        )
        if as_json:
            output.json_lines(found)
        else:
            _show(found, is_several=is_several, most=None)
    if not (found or as_json):
        say("Nothing differs.")


def snapshot(
    to: Annotated[Path, typer.Option(help="A file; or, for several scraps, a folder.")],
    name: Name = None,
    tag: Tag = None,
    at: At = None,
    as_json: Json = False,
) -> None:
    """Write the page that was kept to a file, and show its time, address and SHA-256."""
    is_several = selection.is_several(name, tag)
    with _missing_told() as on_missing:
        found = session.client().snapshot(
            name, to=to, at=at, tag=tag, on_missing=on_missing if is_several else None
        )
        if as_json:
            output.json_lines(found)
            return
        for one in found:
            say(f"Wrote {one.file}\n  Fetched  {one.at.isoformat(timespec='seconds')}")
            say(f"  From     {one.url}\n  SHA-256  {one.sha256}")


def changes(
    name: Name = None,
    tag: Tag = None,
    key: Annotated[
        str | None, typer.Option(help="Only the changes of the item with this key.")
    ] = None,
    since: Since = None,
    after: Annotated[
        str | None,
        typer.Option(help="Oldest first, those after the change with this id. 0 is the beginning."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Show what changed, newest first."""
    is_several = selection.is_several(name, tag)
    found = session.client().changes(name, tag=tag, key=key, since=since, after=after)
    if as_json:
        output.json_lines(found)
    elif not (shown := _show(found, is_several=is_several, most=_CHANGES_SHOWN)):
        say("Nothing has changed.")
    elif shown > _CHANGES_SHOWN:
        say("… and more. Narrow it with --key or --since, or use --json.")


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
    as_json: Json = False,
) -> None:
    """Write items, changes or history to standard output, as CSV or JSON Lines."""
    if of_changes and of_history:
        raise BadInputError("Give --changes or --history, not both.")
    subject: Subject = "changes" if of_changes else "history" if of_history else "items"
    selection.require(name, tag)
    form = "jsonl" if as_json else form
    output.file_lines(session.client().export(name, form, tag=tag, of=subject, since=since))


def _show(found: Iterable[ChangeInfo], *, is_several: bool, most: int | None) -> int:
    """Gives how many items there were, up to one more than `most`."""
    by_item = groupby(found, lambda one: (one.scrap, one.run_id, one.kind, one.key, one.item))
    shown = [list(fields) for _, fields in islice(by_item, most and most + 1)]
    for fields in shown[:most]:
        first = fields[0]
        lines = account_of(Change.of_entries(to_json(fields)), first.scrap or "").lines()
        if is_several and not lines[0].startswith(f"{first.scrap}:"):
            lines[0] = f"{first.scrap}  {lines[0]}"
        say((f"{local_time(first.at)}  " if first.at else "") + "\n    ".join(lines))
    return len(shown)


@contextmanager
def _missing_told() -> Iterator[OnMissing]:
    """The scraps whose version is kept are shown, and then the others fail the command."""
    missing: list[str] = []
    yield missing.append
    if missing:
        raise NotFoundError("\n".join(missing))


def _is_a_time(text: str | None) -> bool:
    with suppress(BadInputError):
        return bool(text and parse_since(text))
    return False
