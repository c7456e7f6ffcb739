"""Commands for a scrap that has stopped working, or that alerts too much."""

import shlex
from collections import defaultdict
from pathlib import Path
from typing import Annotated

import typer

from scrapline.cli import output, selection, session
from scrapline.cli.output import Json, local_time, remark, say, wrote
from scrapline.cli.selection import Name, Tag
from scrapline.domain.errors import BadInputError
from scrapline.domain.plurals import count
from scrapline.domain.spec.repairs import in_words
from scrapline.results import RepairInfo, Replayed

_ITEMS_SHOWN, _SCRAPS_SHOWN, _RUNS_SHOWN = 10, 10, 30


def repair(
    name: Name = None,
    tag: Tag = None,
    accept: Annotated[bool, typer.Option("--accept", help="Put the repair into effect.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take a repair back, for good.")] = False,
    write: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Put the repair in the scrap's file.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Find new selectors for a scrap whose site has been redesigned."""
    if undo and (accept or write):
        raise BadInputError("--undo takes a repair back. Give it without --accept and --write.")
    selection.require(name, tag)
    client = session.client()
    if undo:
        undone = client.undo_repair(name, tag=tag)
        if as_json:
            output.json_lines(undone)
        wrote(f"Took back the repair of {count(len(undone), 'scrap')}.", as_json=as_json)
        return
    with output.progress("Looking for a repair…") as reword:
        found = client.repair(
            name,
            tag=tag,
            accept=accept,
            write=write,
            on_scrap=lambda one: reword(f"Looking at {one}…"),
        )
    if as_json:
        output.json_lines(found)
    else:
        _show_repairs(found)
    waiting = [one for one in found if one.spec and not one.in_effect]
    if accepted := [one for one in found if one.accepted]:
        wrote(f"Repaired {count(len(accepted), 'scrap')}, for the next tick.", as_json=as_json)
    elif waiting and not as_json:
        which = shlex.join([*filter(None, [name]), *(["--tag", tag] if tag else [])])
        say(f"To use it: scrapline repair {which} --accept")
    if write and any(one.spec for one in found):
        remark(f"{write} has the new selectors.", as_json=as_json)
    if (accept or write) and not any(one.spec for one in found):
        raise typer.Exit(1)


def replay(
    file: Annotated[
        Path, typer.Argument(help="A stored scrap's file, edited.", show_default=False)
    ],
    since: Annotated[
        str | None, typer.Option(help="An ISO 8601 time, or an age such as 7d.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Run an edited scrap over its snapshots, to see what it would have sent."""
    runs: list[Replayed] = []
    with output.progress("Replaying…") as reword:
        for run in session.client().replay(file, since=since):
            runs.append(run)
            reword(f"Replaying {run.scrap}, {local_time(run.at)}…")
    if as_json:
        output.json_lines(runs)
    elif runs:
        _show_replayed(runs)
    if not runs:
        remark(
            "There are no snapshots to replay. `keep.pages` says how long they stay.",
            as_json=as_json,
        )
        return
    now, then = sum(bool(run.rules) for run in runs), sum(bool(run.rules_then) for run in runs)
    failed = sum(run.outcome != "ok" for run in runs)
    over = count(len(runs), "snapshot") + (f", of which {failed:,} would fail" if failed else "")
    sent = f"{then:,} {'was' if then == 1 else 'were'} sent"
    remark(f"Over {over}: {count(now, 'alert')}, where {sent}.", as_json=as_json)


def _show_repairs(found: list[RepairInfo]) -> None:
    """Scraps that have the same repair are shown together."""
    alike: defaultdict[object, list[RepairInfo]] = defaultdict(list)
    for one in found:
        alike[str(one.new) if one.spec else one.reason].append(one)
    for first, *others in alike.values():
        say(f"{first.scrap}: {'repaired' if first.in_effect else first.verdict}. {first.reason}")
        if first.old and first.new:
            say()
            output.table(
                ["", "Was", "Is now" if first.in_effect else "Would be"],
                in_words(first.old, first.new),
            )
        if first.items:
            say()
            output.items_table(first.items, _ITEMS_SHOWN)
        if others:
            say(f"\nThe same for {count(len(others), 'other scrap')}:")
            rows = [(one.scrap, one.verdict, output.in_brief(one.items)) for one in others]
            output.table(["", "", ""], rows[:_SCRAPS_SHOWN])
        if len(others) > _SCRAPS_SHOWN:
            say(f"… and {len(others) - _SCRAPS_SHOWN:,} more. --json prints them all.")
        say()


def _show_replayed(runs: list[Replayed]) -> None:
    telling = [run for run in runs if run.rules or run.error] or runs
    rows = [
        (
            local_time(run.at),
            run.scrap,
            run.outcome,
            run.error or count(len(run.changes), "change"),
            ", ".join(run.rules),
        )
        for run in telling[-_RUNS_SHOWN:]
    ]
    output.table(["Snapshot", "Scrap", "Outcome", "Result", "Would alert"], rows)
    say()
